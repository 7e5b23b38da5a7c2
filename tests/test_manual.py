"""The manual's commands and links."""

import re
import shlex
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from motorpool.cli import main

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def commands(script):
    lines = (shlex.split(line, comments=True) for line in script.replace("\\\n", "").splitlines())
    return [words[1:] for words in lines if words[:1] == ["motorpool"]]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_guide_runs_as_it_stands(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for language, script in BLOCK.findall((CHECKOUT / "docs/guide.md").read_text()):
        if language == "python":
            exec(script, {})
            continue
        for words in commands(script):
            result = CliRunner().invoke(main, words, catch_exceptions=False)
            assert result.exit_code == 0, (words, result.output)
    assert (tmp_path / "theirs/manifests/fusion-makers.parquet").exists()


@each_page
def test_each_command_shown_has_those_options_and_arguments(page):
    for language, script in BLOCK.findall(page.read_text()):
        for words in commands(script) if language == "sh" else ():
            command, rest = main, words[2:] if words[0] == "-w" else words
            while isinstance(command, click.Group):
                command, rest = command.commands[rest[0]], rest[1:]
            assert not command.make_context(command.name, rest).args


@each_page
def test_each_link_leads_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_reference_lists_every_command():
    reference = (CHECKOUT / "docs/commands.md").read_text()
    assert [name for name in main.commands if f"| `{name}" not in reference] == []
