PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint speed

demo: .venv/.installed
	$(BIN)/motorpool demo demo

test: lint
	$(BIN)/pytest

lint: .venv/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# `make speed PARTS=training` runs one part of tests/speed/.
PARTS ?= commands build training duplicates
speed: .venv/.installed
	$(BIN)/pip install --quiet --editable '.[speed]'
	for part in $(PARTS); do $(BIN)/python -m tests.speed.$$part || exit; done

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
