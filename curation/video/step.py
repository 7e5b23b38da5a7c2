"""Mining a download's clips on every core. Each leaves a ledger, so a stopped run resumes."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

from pydantic import BaseModel

from curation.sources.records import Metadata, Note, Record, Reject, Vehicle
from curation.video.clips import Clip
from curation.video.pins import Pin
from manifests import digests
from manifests.documents import read_record
from manifests.errors import MotorpoolError
from manifests.files import write_text
from manifests.progress import bar
from manifests.workspace import sheet_of

LEDGER = "mined.json"
PROCESSES_FROM = 50_000_000
"""Bytes of video. Below it, starting processes takes longer than they save."""


class Ledger(BaseModel):
    """What a clip gave. It is written last, and lists only crops that are whole."""

    inputs: str = ""
    video_bytes: int | None = None
    rows: list[Vehicle] = []
    sizes: dict[str, int] = {}
    """The bytes of each row's crop."""
    rejects: list[Reject] = []
    notes: list[Note] = []
    unmet: dict[str, Pin] = {}
    """The labelled crops that could not be cut again."""

    def intact(self, crops: Path) -> list[Vehicle]:
        def size(path: str) -> int | None:
            with suppress(OSError):
                sheet_of(crops / path).stat()
                return (crops / path).stat().st_size
            return None

        return [row for row in self.rows if size(row.path) == self.sizes[row.path]]


def mine(
    root: Path, layout: Iterable[Clip | Record], crops: Path, pins: Mapping[str, Pin]
) -> list[Record]:
    """The records of a download. Rows' paths are relative to `crops`, and the rest to `root`."""
    from joblib import Parallel, cpu_count, delayed

    layout = list(layout)
    clips = [each for each in layout if isinstance(each, Clip)]
    records: list[Record] = [each for each in layout if not isinstance(each, Clip)]
    due = []
    for clip in clips:
        files = (clip.video, *(file.path for file in clip.tracks), *clip.reads)
        records += map(Metadata, files)
        stamps = [_stamp(root / file) for file in files]
        said = clip.drive, clip.camera, clip.sizes, clip.length
        inputs = digests.of_values(_code(), files, stamps, said)
        own = {path: pin for path, pin in pins.items() if clip.track_of(path)}
        ledger = _stored(crops / clip.name / LEDGER)
        if ledger.inputs == inputs and _is_whole(ledger, crops, own):
            records += [*ledger.rows, *ledger.rejects, *ledger.notes]
        else:
            due.append((stamps[0][0], clip, inputs, own))

    due.sort(key=lambda job: -job[0])  # The longest first, so that the cores finish together.
    cores = cpu_count()
    workers = min(cores, len(due)) if sum(job[0] for job in due) >= PROCESSES_FROM else 1
    threads = min(-(-cores // workers), 16)
    jobs = (delayed(_mine)(root, crops, threads, *job[1:]) for job in due)
    with bar("Cutting crops", len(due), "video") as progress:
        for found in Parallel(workers, batch_size=1, return_as="generator_unordered")(jobs):
            records += found
            progress.update()
    records += _of_absent(crops, {clip.name for clip in clips})
    return sorted(records, key=lambda record: record.text if isinstance(record, Note) else "")


def was_cut_from(folder: Path, video: Path) -> bool:
    """Whether a clip's crops are of `video`, as far as its ledger still says."""
    return _stored(folder / LEDGER).video_bytes in (None, _stamp(video)[0])


def _is_whole(ledger: Ledger, crops: Path, pins: Mapping[str, Pin]) -> bool:
    cut = {row.path: (row.frame, row.frame_box) for row in ledger.rows} | ledger.unmet
    kept = all(cut.get(path) == pin for path, pin in pins.items())
    return kept and set(ledger.unmet) <= set(pins) and ledger.intact(crops) == ledger.rows


def _mine(
    root: Path, crops: Path, threads: int, clip: Clip, inputs: str, pins: Mapping[str, Pin]
) -> list[Record]:
    from curation.video import frames, mining  # FFmpeg is slow to load.

    file = crops / clip.name / LEDGER
    before = _stored(file).intact(crops)
    try:
        video = mining.surveyed(root, clip)
    except frames.BadVideo as cause:
        stay = f" Its {len(before):,} crops stay as they were last cut." if before else ""
        said = Note(f"{clip.video} was not read: {cause}.{stay}")
        return [*before, Reject(clip.video, str(cause)), said]
    labelled = [row for row in before if pins.get(row.path) == (row.frame, row.frame_box)]
    _write(file, crops, Ledger(rows=labelled))  # The other crops are about to change.
    by_track = {str(clip.track_of(path)): pin for path, pin in pins.items()}
    found = list(mining.mine(root, clip, video, crops, by_track, threads))
    rows = {row.path: row for row in (*labelled, *found) if isinstance(row, Vehicle)}
    ledger = Ledger(
        inputs=inputs,
        video_bytes=_stamp(video.path)[0],
        rows=list(rows.values()),
        rejects=[each for each in found if isinstance(each, Reject)],
        notes=[each for each in found if isinstance(each, Note)],
        unmet={path: pin for path, pin in pins.items() if path not in rows},
    )
    _write(file, crops, ledger)
    for crop in file.parent.glob("*.jpg"):
        path = f"{clip.name}/{crop.name}"
        if clip.track_of(path) and path not in rows and path not in pins:
            crop.unlink()
            sheet_of(crop).unlink(missing_ok=True)
    return [*ledger.rows, *ledger.rejects, *ledger.notes]


def _of_absent(crops: Path, present: set[str]) -> Iterator[Record]:
    """Videos are large, and people delete them once they are mined."""
    for file in sorted(crops.rglob(LEDGER)):
        name = file.parent.relative_to(crops).as_posix()
        if name not in present and (rows := _stored(file).intact(crops)):
            yield from rows
            yield Note(
                f"The video or the tracks of {name} are gone. Its {len(rows):,} rows stay until "
                "you delete that folder of crops."
            )


def _stored(file: Path) -> Ledger:
    with suppress(OSError, MotorpoolError):  # Without a ledger, the clip is mined again.
        return read_record(file, Ledger)
    return Ledger()


def _write(file: Path, crops: Path, ledger: Ledger) -> None:
    ledger.sizes = {row.path: (crops / row.path).stat().st_size for row in ledger.rows}
    write_text(file, ledger.model_dump_json(exclude_defaults=True))


def _stamp(path: Path) -> tuple[int, int]:
    """Size and time, which moving a download keeps."""
    with suppress(OSError):
        return path.stat().st_size, path.stat().st_mtime_ns
    return 0, 0


@cache
def _code() -> str:
    return digests.of_code(Path(__file__).parent)
