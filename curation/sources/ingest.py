"""`ingest`: read downloads into `sources/` and `rejects/`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pyarrow.compute as pc

from curation import taxonomy
from curation.sources import accounts, archives, discovery, folders, register, replaced
from curation.sources.discovery import Download
from curation.sources.kinds import DATASETS, FOLDERS, KINDS, TABLE, VIDEOS
from curation.sources.listing import Folder, list_folder
from curation.sources.records import Record, Vehicle
from curation.video import pins, step
from curation.video.clips import is_video
from manifests import digests, keypoints, parquet
from manifests.documents import did_you_mean
from manifests.errors import MotorpoolError
from manifests.headers import Credit, SourceHeader
from manifests.progress import log
from manifests.workspace import Workspace

_SYNTHETIC = Credit(
    title="Synthetic cars, drawn by motorpool", terms="Free to use.", synthetic=True
)


@dataclass(frozen=True)
class Source:
    name: str
    kind: str
    root: Path
    rows: int
    rejects: int
    metadata_files: int
    notes: tuple[str, ...]
    up_to_date: bool


@dataclass(frozen=True)
class Ingested:
    sources: tuple[Source, ...]
    notes: tuple[str, ...]
    """What was passed over: archives, and pictures outside every download."""


def ingest(
    workspace: Workspace, paths: Sequence[Path], kind: str | None = None, name: str | None = None
) -> Ingested:
    """Read each download at or below `paths`. One that fails does not stop the others.

    With no paths, look again at each source that the workspace has.
    """
    if kind is not None and kind not in KINDS:
        raise MotorpoolError(f"There is no kind of source {kind!r}. {did_you_mean(kind, [*KINDS])}")
    names = taxonomy.load(workspace.taxonomy_file)
    found: dict[tuple[Path, str | None], tuple[Download, Path]] = {}
    notes: list[str] = []
    if not paths:
        if kind or name:
            raise MotorpoolError("`--as` and `--name` need the path of a download.")
        paths, notes = _known_places(workspace)
    for path in paths:
        path = Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100 (keeps links' names)
        downloads, passed_over = _look(workspace, path, kind, names)
        notes += passed_over
        base = path if len(downloads) > 1 else path.parent
        found |= {(d.root.path, d.table): (d, base) for d in downloads}
    if name is not None and len(found) > 1:
        raise MotorpoolError(f"`--name` names one download, but there are {len(found)} here.")

    sources: list[Source] = []
    failures = []
    with workspace.writing():
        # Sources that stay where they are come first, so that a copy cannot take their name.
        roots = set(workspace.downloads().values())
        for download, base in sorted(found.values(), key=lambda f: f[0].root.path not in roots):
            try:
                chosen = register.choose_name(workspace, download, name, {s.name for s in sources})
                sources.append(_read(workspace, chosen, download))
                register.record(workspace, chosen, download, base)
            except MotorpoolError as error:
                failures.append(str(error))
    if failures:
        read = [f"These were read: {', '.join(s.name for s in sources)}."] if sources else []
        raise MotorpoolError("\n".join(failures + notes + read))
    return Ingested(tuple(sorted(sources, key=lambda source: source.name)), tuple(notes))


def changed_tables(workspace: Workspace) -> list[Path]:
    """The files of `table` sources that were changed since they were read."""
    headers, roots = workspace.sources(), workspace.downloads()
    return [
        file
        for name, source in workspace.settings().sources.items()
        if source.table and (file := roots[name] / source.table).is_file()
        if digests.of_files([file]) != headers[name].table_digest
    ]


def _known_places(workspace: Workspace) -> tuple[list[Path], list[str]]:
    places, notes, roots = [], [], workspace.downloads()
    for name, source in workspace.settings().sources.items():
        if roots[name].is_dir() or not workspace.source_file(name).exists():
            places.append(workspace.download(name) / (source.table or ""))
        else:
            notes.append(f"{roots[name]} is not there, so {name} stays as it was last read.")
    return places, notes


def _look(
    workspace: Workspace, path: Path, kind: str | None, names: taxonomy.Taxonomy
) -> tuple[list[Download], list[str]]:
    if not path.exists():
        raise MotorpoolError(
            f"{path} does not exist. Check the path, and that its disk is mounted."
        )
    if not path.is_dir():
        if archives.is_archive(path):
            raise MotorpoolError(archives.still_packed(path))
        if kind == TABLE or (not kind and path.suffix.lower() in (".csv", ".tsv", ".parquet")):
            return [Download(TABLE, Folder(path.parent), path.stem, path.name)], []
        wanted = "the folder with it and its tracks" if is_video(path.name) else None
        wanted = wanted or "a folder, or a CSV or Parquet table"
        raise MotorpoolError(f"{path} is a file. Name {wanted}.")
    if kind == TABLE:
        raise MotorpoolError(f"{path} is a folder. Name the table's CSV or Parquet file.")
    if path.resolve() == workspace.root:
        raise MotorpoolError(
            f"{path} is also the workspace, and downloads are never written to.\n"
            "Name another workspace with `-w`."
        )
    top = list_folder(path, skip=workspace.root)
    if kind is None:
        settings = workspace.settings().sources
        known = {
            root: settings[name].kind
            for name, root in workspace.downloads().items()
            if settings[name].kind != TABLE
        }
        downloads = discovery.find(top, names, known)
    else:
        downloads = [discovery.force(top, kind, names)]
    notes = [*archives.problems(top), *_passed_over(top, downloads)]
    if not downloads:
        advice = "Expected a known dataset, a folder per class, or a folder of such downloads."
        raise MotorpoolError("\n".join([f"Found no pictures in {path}.", *(notes or [advice])]))
    return downloads, notes


def _passed_over(top: Folder, downloads: list[Download]) -> Iterator[str]:
    read = {folder.path for download in downloads for _, folder in download.root.walk()}
    for _, folder in top.walk():
        if folder.path not in read:
            if folder.pictures:
                yield f"{folder.path} has {len(folder.pictures):,} pictures in no download."
            if videos := list(filter(is_video, folder.files)):
                yield f"{folder.path} has videos with no MOT tracks, such as {videos[0]}."
            for name, reason in folder.unlisted.items():
                yield f"{folder.path / name} was passed over: {reason}."


def _read(workspace: Workspace, name: str, download: Download) -> Source:
    root = download.root
    files = [prefix + file for prefix, folder in root.walk() for file in folder.files]
    stored_boxes, table_digest, pictures, cut = False, None, root.path, None
    header = _stored_header(workspace, name)
    records: Iterable[Record]
    if download.table:
        from curation.sources import table

        table_digest = digests.of_files([root.path / download.table])
        records, credit = list(table.read_file(root.path / download.table)), table.CREDIT
        files = [download.table, *(r.path for r in records if isinstance(r, Vehicle))]
    elif download.kind in VIDEOS:
        layout, pictures = VIDEOS[download.kind], workspace.crops(name)
        labelled = pins.of_source(workspace, name, was_read=header is not None)
        records, credit = step.mine(root.path, layout.read(root), pictures, labelled), layout.CREDIT
        cut = digests.of_values(sorted(map(repr, records)))
    elif download.kind == FOLDERS:  # Without the user's aliases, which must not shape raw labels.
        records, credit = folders.read(root, taxonomy.load(None)), folders.CREDIT
    else:
        reader = DATASETS[download.kind]
        records, credit, stored_boxes = reader.read(root), reader.CREDIT, reader.STORED_BOXES

    inputs = digests.of_values(
        _code(),
        download.kind,
        table_digest,
        cut,
        root.name,
        files,
        list(_stamps(root.path, files)),
    )
    up_to_date = header is not None and header.inputs == inputs
    if header is None or not up_to_date:
        log.info("Reading %s from %s", name, root.path)
        settled = accounts.settle(workspace, name, root, records, stored_boxes, pictures)
        if not len(settled.rows):
            first = [f"{r['path']}: {r['reason']}" for r in settled.rejects[:3].to_pylist()]
            lacks = "video with a tracked vehicle" if download.kind in VIDEOS else "picture"
            raise MotorpoolError(
                "\n".join([f"{root.path} has no readable {lacks}.", *first, *settled.notes])
            )
        if header:
            replaced.withdraw_edits(workspace, name, settled.rows)
        official = pc.list_flatten(settled.rows["official"]).flatten()[0].unique()
        header = SourceHeader(
            name=name,
            kind=download.kind,
            inputs=inputs,
            digest=digests.of_table(settled.rows),
            credit=_SYNTHETIC if root.has("SYNTHETIC.txt") else credit,
            rows=len(settled.rows),
            rejects=len(settled.rejects),
            metadata_files=settled.metadata_files,
            official=tuple(sorted(official.to_pylist())),
            notes=settled.notes,
            table_digest=table_digest,
            keypoint_schema=settled.keypoint_schema,
        )
        parquet.write(workspace.rejects_file(name), settled.rejects)
        parquet.write(workspace.source_file(name), settled.rows, header)
    counts = header.rows, header.rejects, header.metadata_files
    return Source(name, download.kind, root.path, *counts, header.notes, up_to_date)


def _stored_header(workspace: Workspace, name: str) -> SourceHeader | None:
    with suppress(MotorpoolError):  # A damaged table is read again.
        if workspace.source_file(name).exists() and workspace.rejects_file(name).exists():
            return parquet.read_header(workspace.source_file(name), SourceHeader)
    return None


def _stamps(root: Path, files: list[str]) -> Iterator[tuple[int, int, int] | None]:
    for path in files:
        try:
            file = os.stat(f"{root}/{path}")  # noqa: PTH116 (pathlib is four times slower)
        except (OSError, ValueError):
            yield None
        else:
            yield file.st_size, file.st_mtime_ns, file.st_ctime_ns


@cache
def _code() -> list[str]:
    curation = Path(__file__).parents[1]
    packages = ("sources", "scan", "taxonomy", "keypoints/readers", "video")
    return [digests.of_code(path) for path in (*(curation / p for p in packages), keypoints.FOLDER)]
