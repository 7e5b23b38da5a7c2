"""The whole job, and its status."""

from __future__ import annotations

from typing import TYPE_CHECKING

from motorpool.words.cleaning import size
from motorpool.words.curation import built, duplicates, ingested
from motorpool.words.layout import lines, paragraphs, partial, table
from motorpool.words.studies import matrix

if TYPE_CHECKING:
    from motorpool.api.jobs import Job
    from motorpool.overview import Status


def job(result: Job) -> str:
    steps = ingested(result.ingest), duplicates(result.dedupe), built(result.build)
    return paragraphs(*steps, matrix(result.matrix), f"Report: {result.report.path}")


def status(result: Status) -> str:
    sources = [
        (s.name, s.rows, s.rejects, f"{s.root}{'' if s.present else ' (missing)'}")
        for s in result.sources
    ]
    manifests = [
        (m.name, m.rows, m.classes, "stale" if m.stale else "current", partial(m.partial))
        for m in result.manifests
    ]
    runs = [(run.id, run.trained_on, run.state, run.model) for run in result.runs]
    stale = sum(run.state == "stale" for run in result.runs)
    report = f"Report: {result.report}{' (stale)' if result.report_stale else ''}"
    return paragraphs(
        f"Workspace: {result.workspace}",
        table(("source", "vehicles", "rejects", "folder"), sources),
        table(("manifest", "rows", "classes", "state", ""), manifests),
        table(("run", "trained on", "state", "model"), runs),
        lines(*(f"Run {r.id} failed. {r.error}" for r in result.runs if r.state == "failed")),
        f"Runs whose training rows have changed are stale, and get no score: {stale}."
        * bool(stale),
        f"Caches take {size(result.cache_bytes)} and runs {size(result.runs_bytes)}."
        + " `motorpool clean` removes what is stale." * bool(stale),
        lines(*result.reviews),
        lines(
            report if result.report else "",
            f"Next: {result.next}" if result.next else "Everything is up to date.",
        ),
    )
