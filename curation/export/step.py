"""The `export` step: what every format shares."""

from dataclasses import dataclass
from pathlib import Path

from curation.export import classes, pictures
from curation.export.destination import filling, outside_downloads
from curation.export.formats import FORMATS
from manifests import spreadsheets
from manifests.card import Card, card
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Exported:
    manifest: str
    format: str
    destination: Path
    rows: int
    pictures: int
    classes: int
    splits: dict[str, int]
    notes: tuple[str, ...]
    """What to know before using it. They are in its `README.txt` too."""


def export(workspace: Workspace, manifest: str, destination: Path, format: str) -> Exported:
    """Write a manifest's pictures, labels and terms of use to a new or empty folder."""
    if format not in FORMATS:
        raise MotorpoolError(f"There is no format {format!r}. {did_you_mean(format, [*FORMATS])}")
    destination = outside_downloads(workspace, Path(destination))
    facts, rows = card(workspace, manifest), workspace.manifest(manifest)
    header, writer = workspace.manifest_header(manifest), FORMATS[format]
    if (holds := "keypoints" if header.keypoint_schema else "classes") not in writer.TAKES:
        others = ", ".join(name for name, each in FORMATS.items() if holds in each.TAKES)
        raise MotorpoolError(
            f"{manifest} holds {holds}, which {format} cannot. Choose from: {others}."
        )
    if header.digest != facts.digest:
        raise MotorpoolError(f"{manifest} was rebuilt while it was being read. Export it again.")
    if rows.empty:
        raise MotorpoolError(f"{manifest} has no rows. `motorpool audit {manifest}` says why.")
    roots = {source.name: workspace.source_root(source.name) for source in facts.sources}
    numbered = classes.number(count.name for count in facts.classes)
    rows = rows.merge(numbered, on="label", how="left")

    with filling(destination) as draft:
        rows["file"] = pictures.copy(rows, writer.place(rows), roots, draft, writer.KEEPS_BOXES)
        written = writer.write(draft, rows, numbered, facts, header.keypoint_schema)
        notes = (*_cautions(facts), *written)
        spreadsheets.write(draft / "classes.csv", numbered)
        (draft / "README.txt").write_text(_readme(facts, format, notes), "utf-8")
    counts = len(rows), rows["file"].nunique(), len(numbered)
    return Exported(manifest, format, destination, *counts, facts.splits, notes)


def _cautions(facts: Card) -> list[str]:
    notes = [f"It is partial: {reason.rstrip('.')}." for reason in facts.partial]
    if facts.leaks:
        notes.append(
            f"{facts.leaks:,} test rows show a photograph or a vehicle that is also in train or "
            "val, which flatters scores."
        )
    if synthetic := [source.name for source in facts.sources if source.synthetic]:
        notes.append(f"The pictures of {', '.join(synthetic)} are synthetic.")
    return notes


def _readme(facts: Card, format: str, notes: tuple[str, ...]) -> str:
    splits = ", ".join(f"{split} {count:,}" for split, count in facts.splits.items())
    lines = [
        f"{facts.name}, exported by motorpool as {format}",
        "",
        f"Vehicles: {facts.rows:,} ({splits})",
        f"Classes: {len(facts.classes):,}, listed in classes.csv",
        f"Manifest digest: {facts.digest}",
        *(line for note in notes for line in ("", note)),
        "",
        "Terms of use",
        "",
        "Each picture stays under its source's terms, which may forbid passing this folder on.",
        "A picture's file name starts with the name of its source.",
    ]
    for source in facts.sources:
        lines += ["", f"{source.name}: {source.title}", f"  Terms: {source.terms}"]
        lines += [f"  Cite: {source.citation}"] if source.citation else []
    return "\n".join(lines) + "\n"
