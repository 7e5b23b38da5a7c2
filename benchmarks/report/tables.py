"""The page's tables in full, for CSV and LaTeX files."""

from collections import defaultdict
from dataclasses import asdict, fields
from typing import Any

import pandas as pd

from benchmarks.metrics.cells import Cell
from benchmarks.metrics.edits import Edited
from benchmarks.report import latex
from benchmarks.report.boards import Board
from benchmarks.report.findings import Findings
from benchmarks.report.revisions import Revision
from manifests.card import Card


def of_scores(boards: list[Board], revisions: list[Revision]) -> dict[str, pd.DataFrame]:
    entries = [(b, row, e) for b in boards for row in b.rows for e in row.entries if e]
    cells = [
        {"study": board.study, "level": board.level, "model": row.model} | _flat(entry.cell)
        for board, row, entry in entries
    ]
    first = ["study", "level", "model", "run", "train", "test", "state"]
    columns = list(dict.fromkeys([*first, *(name for cell in cells for name in cell)]))
    frames: dict[str, dict[tuple, pd.DataFrame]] = defaultdict(dict)
    for _, _, entry in entries:
        cell = entry.cell
        for name, table in entry.details.tables.items() if entry.details else ():
            whose = cell.run, cell.train, cell.test
            other = tuple(table.get("against", ()))[:1]
            frames[name][*whose, *other] = table
    tables = {name: _joined(each) for name, each in frames.items()}
    # As objects, so that a count stays a whole number in a column that has blanks.
    tables["matrix"] = pd.DataFrame(cells, columns=columns, dtype=object)
    if revisions:
        tables["edits"] = pd.DataFrame(map(asdict, revisions), dtype=object)
    for board in boards:
        if board.summary and board.summary.figures:
            figures = pd.DataFrame(map(asdict, board.summary.figures))
            tables[f"studies/{board.file}"] = figures.drop(columns=["title", "share"]).assign(
                paper=board.summary.paper, differences=" ".join(board.summary.differences)
            )
    return tables


def for_latex(boards: list[Board]) -> dict[str, str]:
    tables = {}
    for board in boards:
        tables[f"studies/{board.file}-{board.level}-matrix"] = latex.of_board(board)
        if board.study and board.summary and board.summary.figures:
            tables[f"studies/{board.file}"] = latex.of_summary(board.study, board.summary)
    return tables


def _joined(tables: dict[tuple, pd.DataFrame]) -> pd.DataFrame:
    """One below the other, each row after the run, train and test that begin its table's key."""
    whose = pd.DataFrame([key[:3] for key in tables], columns=["run", "train", "test"])
    whose = whose.loc[whose.index.repeat([len(table) for table in tables.values()])]
    rows = pd.concat(tables.values(), ignore_index=True)
    return pd.concat([whose.reset_index(drop=True), rows], axis="columns")


def _flat(cell: Cell) -> dict[str, Any]:
    """Its single values. The rest are in the tables of its task."""
    values = {each.name: getattr(cell, each.name) for each in fields(cell)}
    edited = asdict(cell.edits or Edited(0, 0, 0, 0))
    return {
        name: value
        for name, value in values.items()
        if isinstance(value, str | int | float | None) and name not in ("edits", "against")
    } | {f"edits_{name}": count if cell.scored else None for name, count in edited.items()}


def of_data(findings: Findings, cards: list[Card]) -> dict[str, pd.DataFrame]:
    return {
        "sources": findings.sources,
        "rejects": findings.rejects,
        "unknown_labels": findings.unknown,
        "overlap": findings.overlap.reset_index(allow_duplicates=True),
        "duplicates": findings.twins.drop(columns="digest"),
        "classes": pd.DataFrame(
            [
                (card.name, c.name, s, n)
                for card in cards
                for c in card.classes
                for s, n in c.sources.items()
            ],
            columns=["manifest", "label", "source", "rows"],
        ),
        "left_out": pd.DataFrame(
            [(card.name, reason, n) for card in cards for reason, n in card.left_out.items()],
            columns=["manifest", "reason", "rows"],
        ),
    }
