"""The page's tables in full, as CSV."""

from dataclasses import asdict, fields

import pandas as pd

from benchmarks.metrics.cells import Cell
from benchmarks.report.boards import Board
from benchmarks.report.findings import Findings
from manifests.card import Card

_CELL = [f.name for f in fields(Cell) if f.name != "by_source"]
_DETAILS = {
    "per_class": ["label", "rows", "predicted", "correct", "precision", "recall"],
    "confusions": ["label", "predicted", "rows"],
    "mistakes": ["id", "source", "path", "label", "predicted", "confidence"],
}


def tables(boards: list[Board], findings: Findings, cards: list[Card]) -> dict[str, pd.DataFrame]:
    entries = [(b, row, e) for b in boards for row in b.rows for e in row.entries if e]
    matrix = pd.DataFrame(
        [
            {"study": b.study, "level": b.level, "model": r.model} | asdict(e.cell)
            for b, r, e in entries
        ],
        columns=["study", "level", "model", *_CELL],
    )
    counts = ["shared_classes", "leaked", "scored", "correct"]
    distinct = {
        (entry.cell.run, entry.cell.train, entry.cell.test): entry for _, _, entry in entries
    }
    details = {}
    for name, columns in _DETAILS.items():
        frames = [
            table.assign(run=run, train=train, test=test)
            for (run, train, test), entry in distinct.items()
            if (table := getattr(entry, name)) is not None
        ]
        joined = pd.concat(frames) if frames else pd.DataFrame()
        details[name] = joined.reindex(columns=["run", "train", "test", *columns])
    return details | {
        "matrix": matrix.astype(dict.fromkeys(counts, "Int64")),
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
