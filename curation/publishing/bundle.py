"""A bundle: one Parquet file with a manifest's rows, and everything else in its metadata.

It comes from a stranger, so its size is checked before it is read, and its content before any use.
"""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pydantic import BaseModel, ConfigDict, NonNegativeInt

from curation.publishing import checks
from manifests import digests, schema
from manifests.documents import parse
from manifests.errors import MotorpoolError
from manifests.files import replacing
from manifests.headers import ManifestHeader
from manifests.schema import TEXT

FORMAT = 1
SUFFIX = ".motorpool"
MAX_BYTES = 10**9
MAX_ROWS = 10**7
MAX_UNPACKED = 4 * 10**9
KEY, SEAL_KEY = b"motorpool.bundle", b"motorpool.seal"
_SEAL = b"sha256 of the rest of this file\t"  # JSON holds no bare tab, so no text can pass for it.
UNSEALED = _SEAL + b"0" * 64

ROWS = pa.schema(
    [
        *schema.MANIFEST,
        ("bytes", pa.int64()),
        ("phash", TEXT),
        ("group_digest", TEXT),
        ("reason", TEXT),
    ]
)
"""`group_digest` is the digest of the row that names the group, where that is another picture.
A row with a `reason` is not in the manifest: an edit took it out, or it is a `checks.MATE`."""


class Contents(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int
    motorpool: str
    """The version that wrote it."""
    manifest: ManifestHeader
    videos: dict[str, NonNegativeInt]
    """The bytes of each video, by `SOURCE/CLIP`."""
    taxonomy: list[dict[str, str | None]]
    """The make and model that each of the sources' labels was read as."""
    card: dict[str, Any]


def write(path: Path, contents: Contents, rows: pa.Table) -> None:
    checks.check(contents.manifest, rows, f"{contents.manifest.name} cannot be published")
    repeated = set(rows.column_names) - {"id", "path", "digest", "copy", "group", "phash"}
    options = {"use_dictionary": sorted(repeated), "write_statistics": False, "store_schema": False}
    packed = pa.BufferOutputStream()
    with pq.ParquetWriter(packed, rows.schema, compression="zstd", **options) as writer:
        writer.write_table(rows)
        writer.add_key_value_metadata({KEY: contents.model_dump_json(), SEAL_KEY: UNSEALED})
    data = sealed(packed.getvalue().to_pybytes())
    _refuse_oversize(path, len(data), MAX_BYTES, "bytes")
    with replacing(path) as draft:
        draft.write_bytes(data)


def sealed(data: bytes) -> bytes:
    """A file whose seal is the digest of all its other bytes.

    It can be checked before any parsing: Arrow ends the process on some damaged footers.
    """
    before, seal, after = data.rpartition(_SEAL)
    after = after[len(UNSEALED) - len(_SEAL) :]
    return b"".join([before, seal, digests.of_bytes(before + after).encode(), after])


def is_bundle(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= MAX_BYTES and _is_sealed(path.read_bytes())


def read(path: Path) -> tuple[Contents, pa.Table, str]:
    """What a bundle says, its rows, and its digest."""
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise MotorpoolError(f"{path} {cause}. Name the file that `motorpool publish` wrote.")
    _refuse_oversize(path, path.stat().st_size, MAX_BYTES, "bytes")
    data = path.read_bytes()
    try:
        if not _is_sealed(data):
            raise ValueError("its seal is broken")
        layout = pq.read_metadata(pa.BufferReader(data))
        values = json.loads(layout.metadata[KEY])
        if values["format"] > FORMAT:
            raise MotorpoolError(
                f"{path} is in bundle format {values['format']}, and this motorpool reads up to "
                f"format {FORMAT}.\nUpgrade motorpool to restore it."
            )
        rows = _rows(path, pa.BufferReader(data), layout)
    except (pa.ArrowException, OSError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise MotorpoolError(
            f"{path} is damaged or cut short, or is not a file that `motorpool publish` wrote.\n"
            "Fetch it again."
        ) from error
    checks.refuse_controls(values, path)
    contents = parse(Contents, values, path)
    checks.check(contents.manifest, rows, f"{path} is not a sound bundle")
    return contents, rows, digests.of_bytes(data)


def _is_sealed(data: bytes) -> bool:
    return _SEAL in data and sealed(data) == data


def _rows(path: Path, file: pa.NativeFile, layout: pq.FileMetaData) -> pa.Table:
    """A few bytes can stand for one long text a million times, so texts are measured as codes."""
    groups = [layout.row_group(at) for at in range(layout.num_row_groups)]
    chunks = [group.column(at) for group in groups for at in range(layout.num_columns)]
    count = max(layout.num_rows, sum(group.num_rows for group in groups))
    _refuse_oversize(path, count, MAX_ROWS, "rows")
    size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    _refuse_oversize(path, size, MAX_UNPACKED, "bytes once unpacked")
    leaves = [layout.schema.column(at) for at in range(layout.num_columns)]
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    coded = pq.ParquetFile(file, metadata=layout, read_dictionary=texts).read()
    coded.validate(full=True)
    size = sum(_unpacked(chunk) for column in coded.columns for chunk in column.chunks)
    _refuse_oversize(path, size, MAX_UNPACKED, "bytes once unpacked")
    if not set(coded.column_names) <= set(ROWS.names):
        raise MotorpoolError(
            f"{path} has columns that this motorpool does not know.\nUpgrade it to restore this."
        )
    columns = [
        coded[f.name].cast(f.type) if f.name in coded.column_names else pa.nulls(len(coded), f.type)
        for f in ROWS
    ]
    return pa.table(columns, schema=ROWS)


def _unpacked(array: pa.Array) -> int:
    if pa.types.is_dictionary(array.type):
        return pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pa.types.is_struct(array.type):
        return sum(map(_unpacked, array.flatten()))
    return _unpacked(array.flatten()) if pa.types.is_list(array.type) else array.nbytes


def _refuse_oversize(path: Path, amount: int, limit: int, unit: str) -> None:
    if amount > limit:
        raise MotorpoolError(f"{path} has {amount:,} {unit}, and a bundle's limit is {limit:,}.")
