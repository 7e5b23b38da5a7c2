"""`report`: write `reports/`, unless nothing that it shows has changed."""

import json
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import pandas as pd

from benchmarks.data.parts import Parts
from benchmarks.report import boards, charts, findings, layout, revisions, tables
from benchmarks.report.thumbnails import Thumbnails
from benchmarks.studies.study import remembered
from manifests import digests, parquet, restored, spreadsheets
from manifests.card import card
from manifests.files import write_text
from manifests.headers import DuplicatesHeader
from manifests.progress import log
from manifests.workspace import Workspace

# A page must open at once, however large the study: the CSV files have the rest.
_MOST_MISTAKES, _MOST_CLASS_ROWS = 800, 12_000

# Light to dark blue. Text is black on the first half and white on the second.
_HEAT = ((247, 251, 255), (198, 219, 239), (133, 188, 220), (33, 113, 181), (8, 48, 107))


@dataclass(frozen=True)
class Report:
    path: Path
    up_to_date: bool


def report(workspace: Workspace) -> Report:
    path = workspace.reports / "index.html"
    with workspace.writing():
        if is_current(workspace):
            return Report(path, up_to_date=True)
        inputs = _inputs(workspace)
        log.info("Writing the report")
        parts = Parts(workspace)
        shown, notes = boards.gather(parts)
        revised = revisions.gather(shown, parts)
        found = findings.gather(workspace)
        cards = [card(workspace, name) for name in workspace.manifest_names()]
        written = [path.name]
        for name, table in (
            tables.of_scores(shown, revised) | tables.of_data(found, cards)
        ).items():
            spreadsheets.write(workspace.reports / f"{name}.csv", table)
            written.append(f"{name}.csv")
        for name, text in tables.for_latex(shown).items():
            write_text(workspace.reports / f"{name}.tex", text)
            written.append(f"{name}.tex")
        cells = max(1, sum(len(board.entries) for board in shown))
        page = _render(
            {board.task.template.parent for board in shown},
            boards=shown,
            revisions=revised,
            notes=notes,
            found=found,
            cards=cards,
            synthetic=sorted(
                {h.name for h in workspace.sources().values() if h.credit.synthetic}
                | {source.name for each in cards for source in each.sources if source.synthetic}
            ),
            restored=restored.names(workspace),
            thumbnail=Thumbnails(workspace),
            most_mistakes=max(1, _MOST_MISTAKES // cells),
            most_classes=max(5, _MOST_CLASS_ROWS // cells),
            version=version("motorpool"),
        )
        write_text(path, page)
        earlier = set(_stamp(workspace)[1]) - set(written)
        for file in list(workspace.reports.rglob("*")):
            if file.relative_to(workspace.reports).as_posix() in earlier:
                file.unlink()  # Its scores would pass for today's.
        write_text(_stamp_file(workspace), json.dumps([inputs, written]))
    return Report(path, up_to_date=False)


def is_current(workspace: Workspace) -> bool:
    inputs, files = _stamp(workspace)
    whole = bool(files) and all((workspace.reports / name).exists() for name in files)
    return whole and inputs == _inputs(workspace)


def _stamp(workspace: Workspace) -> tuple[str, list[str]]:
    """The digest of what the last report was made from, and the files that it wrote."""
    try:
        inputs, files = json.loads(_stamp_file(workspace).read_bytes())
    except (FileNotFoundError, ValueError, TypeError):
        return "", []
    return inputs, files


def _stamp_file(workspace: Workspace) -> Path:
    return workspace.reports / ".inputs"


def _inputs(workspace: Workspace) -> str:
    predictions = sorted(workspace.runs.glob("*/predictions.parquet"))
    return digests.of_values(
        digests.of_code(Path(__file__).parents[1]),
        [header.model_dump() for header in workspace.sources().values()],
        [root.is_dir() for root in workspace.roots().values()],
        parquet.read_header(workspace.duplicates_file, DuplicatesHeader).digest,
        [(name, workspace.manifest_header(name).inputs) for name in workspace.manifest_names()],
        digests.of_files(sorted(workspace.runs.glob("*/config.json"))),
        [asked.model_dump(mode="json") for asked in remembered(workspace)],
        [(path.parent.name, path.stat().st_mtime_ns) for path in predictions],
    )


def _render(folders: set[Path], /, **context: object) -> str:
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([Path(__file__).parent / "templates", *sorted(folders)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": _percent, "n": "{:,}".format, "heat": _heat}
    environment.filters |= {"number": layout.number, "layout": layout.layout}
    environment.globals["charts"] = charts
    return environment.get_template("page.html").render(context)


def _percent(share: float | None, digits: int = 1) -> str:
    return "\N{EN DASH}" if share is None or pd.isna(share) else f"{100 * share:.{digits}f}%"


def _heat(share: float) -> str:
    """The CSS of a heat-map cell for a share from 0 to 1."""
    step = min(int(share * (len(_HEAT) - 1)), len(_HEAT) - 2)
    along = share * (len(_HEAT) - 1) - step
    colour = (round(a + (b - a) * along) for a, b in zip(*_HEAT[step : step + 2], strict=True))
    return f"background:#{bytes(colour).hex()};color:{'#fff' if share > 0.68 else '#000'}"
