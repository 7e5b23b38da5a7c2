import re
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.report import latex
from benchmarks.studies.summary import Figure, Summary


@given(st.text("\\{}$&#^_%~<>|[*-\n ab"))
def test_no_special_character_survives_escaping(text):
    known = r"\\[&%$#_{}]|\\text[a-z]+\{\}|\{[\[*]?\}"
    assert re.fullmatch(r"[-ab ]*", re.sub(known, "", latex.escaped(text)))


def test_a_table_has_ours_its_spread_the_clean_score_and_the_published_one():
    about = {"train": "a_b", "test": "a_b", "measure": "top1", "title": "top-1", "share": True}
    figures = (
        Figure("R&D 50%", **about, ours=0.9, spread=0.012, without_leaks=0.85, published=0.9528),
        Figure(r"[1] \input{x}", **about, ours=None, published=0.5, quoted=True),
    )
    lines = latex.of_summary("mine", Summary("Table #1", figures, ("It differs.",))).splitlines()
    assert r"R\&D 50\% & a\_b & 90.00 $\pm$ 1.20 [85.00] (95.28) \\" in lines
    assert r"{[}1] \textbackslash{}input\{x\} & a\_b & -- (50.00) \\" in lines
    assert r"\begin{tabular}{llr}" in lines
    assert r"after Table \#1" in lines[2] and "It differs." in lines[2]


def test_latex_typesets_any_name(tmp_path):
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not on PATH")
    name = r"[*] \undefined{ & % $ # _ ^ ~ <|> Škoda"
    figures = [Figure(name + n, name, name, "top1", "top-1", True, 0.5, spread=0.1) for n in "12"]
    table = latex.of_summary(name, Summary(name, tuple(figures), (name,)))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "paper.tex").write_text(start + table + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-draftmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stdout[-1000:]
