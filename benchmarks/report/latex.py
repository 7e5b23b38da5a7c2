"""Tables to `\\input` into a paper. They need the packages booktabs and graphicx."""

import re

from benchmarks.metrics.cells import Cell
from benchmarks.report.boards import Board
from benchmarks.report.layout import layout, number
from benchmarks.studies.summary import Figure, Summary

_SPECIAL = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    # After the `\\` that ends a row, LaTeX would read either as an option.
    **{mark: "{" + mark + "}" for mark in "[*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


def escaped(text: str) -> str:
    plain = re.sub(r"[\s\x00-\x1f\x7f]+", " ", text).translate(str.maketrans(_SPECIAL))
    return re.sub(r"-(?=-)", "-{}", plain)


def of_summary(study: str, summary: Summary) -> str:
    table, figures = layout(summary), summary.figures
    named = any(line.variant for line in table.lines)
    left = ["Method"] * named + ["Trained on"]
    spans = [
        rf"\multicolumn{{{len(titles)}}}{{c}}{{{escaped(test)}}}"
        for test, titles in table.columns.items()
    ]
    titles = [escaped(title) for each in table.columns.values() for title in each]
    rows = [
        [*[escaped(line.variant)] * named, escaped(line.train), *map(_figure, line.figures)]
        for line in table.lines
    ]
    caption = [
        f"The study {study}{f', after {summary.paper}' if summary.paper else ''}.",
        "Shares are in percent.",
        "Published figures are in parentheses." * any(f.published is not None for f in figures),
        "Ours are the mean and standard deviation over seeds."
        * any(f.spread is not None for f in figures),
        "Ours include leaked test pictures; the score without them is in square brackets."
        * any(f.without_leaks is not None for f in figures),
        *summary.differences,
    ]
    return _table(caption, len(left), [[""] * len(left) + spans, left + titles], rows)


def of_board(board: Board) -> str:
    measure = board.task.cell.headline()[1]
    cells = [entry.cell for entry in board.entries]
    labels = [row.label or ("" if board.model else row.model) for row in board.rows]
    left = ["Model"] * any(labels) + ["Trained on"]
    rows = [
        [
            *[escaped(label)] * any(labels),
            escaped(row.part.name + " (partial)" * bool(row.part.header.partial)),
            *(_cell(entry.cell) if entry else "" for entry in row.entries),
        ]
        for label, row in zip(labels, board.rows, strict=True)
    ]
    tests = [
        escaped(test.name + " (partial)" * bool(test.header.partial))
        + r"$^\dagger$" * board.is_uneven(test)
        for test in board.tests
    ]
    parts = [*board.tests, *(row.part for row in board.rows)]
    caption = [
        f"Each model's {measure.title}{' in percent' * measure.share} on each test set.",
        f"Model: {board.model}." * bool(board.model),
        "Leaked test pictures are left out." * any(cell.leaked for cell in cells),
        "The score with them is in parentheses."
        * any(cell.leaked and cell.score(with_leaks=True) is not None for cell in cells),
        "A dagger marks a column whose cells score different pictures."
        * any(map(board.is_uneven, board.tests)),
        "Some test labels were changed at a model's prompting."
        * any(cell.edits is not None and cell.edits.prompted > 0 for cell in cells),
        "Some of the cars are synthetic."
        * any(credit.synthetic for part in parts for credit in part.header.credits.values()),
    ]
    return _table(caption, len(left), [left + tests], rows)


def _figure(figure: Figure | None) -> str:
    if figure is None:
        return ""
    forms = {"ours": "{}", "spread": r"$\pm$ {}", "without_leaks": "[{}]", "published": "({})"}
    return "-- " * (figure.ours is None) + " ".join(
        form.format(number(figure, field))
        for field, form in forms.items()
        if getattr(figure, field) is not None
    )


def _cell(cell: Cell) -> str:
    measure, score, leaky = cell.headline()[1], cell.score(), cell.score(with_leaks=True)
    if score is None:
        return "failed" if cell.state == "failed" else "--"
    beside = f" ({measure.number(leaky)})" if cell.leaked and leaky is not None else ""
    return measure.number(score) + beside


def _table(caption: list[str], left: int, heading: list[list[str]], rows: list[list[str]]) -> str:
    def lines(each: list[list[str]]) -> list[str]:
        return [" & ".join(cells) + r" \\" for cells in each]

    return "\n".join(
        [
            r"\begin{table}",
            r"\centering\small",
            rf"\caption{{{escaped(' '.join(filter(None, caption)))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{'l' * left}{'r' * (len(heading[-1]) - left)}}}",
            r"\toprule",
            *lines(heading),
            r"\midrule",
            *lines(rows),
            r"\bottomrule",
            r"\end{tabular}}",
            "\\end{table}\n",
        ]
    )
