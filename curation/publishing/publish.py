"""`publish`: a manifest as a bundle, without pixels, local paths or labellers' names."""

from dataclasses import asdict, dataclass, replace
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import pyarrow as pa

from curation import taxonomy
from curation.export.destination import outside_downloads
from curation.publishing import bundle, checks
from curation.sources.kinds import TABLE
from curation.video import step
from manifests import digests, parquet, restored, schema
from manifests.card import card
from manifests.documents import read_record
from manifests.errors import MotorpoolError
from manifests.headers import ManifestHeader
from manifests.workspace import Workspace


@dataclass(frozen=True)
class Published:
    manifest: str
    path: Path
    bytes: int
    digest: str
    """Of the published rows, which a whole restored copy has too."""
    rows: int
    classes: int
    splits: dict[str, int]
    partial: tuple[str, ...]
    terms: dict[str, str]
    """By source."""


def publish(workspace: Workspace, name: str, to: Path | None = None) -> Published:
    """Write the manifest as it was last built, by default to `NAME.motorpool`."""
    if name in restored.names(workspace):
        raise MotorpoolError(f"{name} was restored from a bundle. Pass that file on.")
    with workspace.writing():
        rows, path = workspace.manifest(name), _destination(workspace, name, to)
        kinds = {source: each.kind for source, each in workspace.sources().items()}
        table = _table(workspace, name, rows, kinds)
        digest = digests.of_table(table[: len(rows)].select(schema.MANIFEST.names))
        header = _anonymous(workspace.manifest_header(name), digest)
        facts = asdict(card(workspace, name)) | {"digest": digest}
        contents = bundle.Contents(
            format=bundle.FORMAT,
            motorpool=version("motorpool"),
            manifest=header,
            videos=_video_sizes(workspace, rows),
            taxonomy=_taxonomy(workspace, rows, kinds),
            card=facts | {"labelling": header.labelling and asdict(header.labelling)},
        )
        bundle.write(path, contents, table)
    terms = {source: credit.terms for source, credit in header.credits.items()}
    counts = len(rows), len(header.classes), header.splits
    return Published(name, path, path.stat().st_size, header.digest, *counts, header.partial, terms)


def _destination(workspace: Workspace, name: str, to: Path | None) -> Path:
    path = outside_downloads(workspace, to or Path())
    if path.is_dir():
        path /= name + bundle.SUFFIX
    if path.exists() and not bundle.is_bundle(path):
        raise MotorpoolError(f"{path} exists, and is not a bundle. Name another file with `--to`.")
    return path


def _anonymous(header: ManifestHeader, digest: str) -> ManifestHeader:
    labelling = header.labelling
    if labelling:
        numbers = tuple(f"labeller {at + 1}" for at in range(len(labelling.labellers)))
        labelling = replace(labelling, labellers=numbers)
    return header.model_copy(update={"labelling": labelling, "inputs": "", "digest": digest})


def _table(workspace: Workspace, name: str, rows: pd.DataFrame, kinds: dict[str, str]) -> pa.Table:
    every = workspace.vehicles(["id", "digest", "bytes", "phash"]).set_index("id")
    own = every.loc[rows["id"]]
    named_by = every["digest"].loc[rows["group"]].array
    # A table's paths are its author's own, and may run through their home folder.
    private = rows["source"].map(kinds).eq(TABLE)
    short = rows["path"][private].str.replace(r"^.*[/\\]", "", regex=True)
    rows = rows.assign(
        path=rows["path"].mask(private, short),
        bytes=own["bytes"].array,
        phash=pd.Series(own["phash"].array).where(rows["frame"].notna()),
        group_digest=pd.Series(named_by).where(named_by != rows["digest"].array),
    )
    left_out = workspace.left_out(name)
    twins = workspace.duplicates()
    twins = twins[twins["group"].isin(rows["group"]) & ~twins["id"].isin(rows["id"])]
    mates = pd.DataFrame(
        {
            "digest": every["digest"].loc[twins["id"]].array,
            "group_digest": every["digest"].loc[twins["group"]].array,
            "reason": checks.MATE,
        }
    )
    mates = mates[mates["digest"] != mates["group_digest"]].drop_duplicates().sort_values("digest")
    parts = rows, left_out[left_out["relabelled"].eq(True)], mates
    return pa.concat_tables(parquet.to_table(part, bundle.ROWS) for part in parts)


def _taxonomy(
    workspace: Workspace, rows: pd.DataFrame, kinds: dict[str, str]
) -> list[dict[str, str | None]]:
    labels = rows[["source", "raw_label", "year"]].dropna(subset="raw_label").drop_duplicates()
    if labels.empty:
        return []
    names = taxonomy.load(workspace.taxonomy_file)
    named = taxonomy.name_vehicles(labels.reset_index(drop=True), names, kinds)
    named = named.rename(columns={"raw_label": "label"})[["source", "label", "make", "model"]]
    return pa.Table.from_pandas(
        named.drop_duplicates().sort_values(["source", "label"]), preserve_index=False
    ).to_pylist()


def _video_sizes(workspace: Workspace, rows: pd.DataFrame) -> dict[str, int]:
    filmed, sizes = rows[rows["frame"].notna()], {}
    for clip in sorted(set(map(clip_of, filmed["source"], filmed["path"]))):
        source, _, folder = clip.partition("/")
        ledger = workspace.crops(source) / folder / step.LEDGER
        if ledger.exists() and (size := read_record(ledger, step.Ledger).video_bytes):
            sizes[clip] = size
    return sizes


def clip_of(source: str, path: str) -> str:
    """Names the video that a crop was cut from."""
    return f"{source}/{path.rpartition('/')[0]}"
