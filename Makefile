PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint speed

demo: .venv/.installed
	$(BIN)/motorpool demo demo

test: lint
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# `make speed PARTS=training` runs one part of tests/speed/.
PARTS ?= commands build edits training poses video keypoints review wrong_labels publishing duplicates
speed: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[speed]'
	for part in $(PARTS); do $(BIN)/python -m tests.speed.$$part || exit; done

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
