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
_KEY, _DIGEST_KEY = b"motorpool.bundle", b"motorpool.bundle.digest"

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
    text = contents.model_dump_json().encode()
    rows = rows.replace_schema_metadata({_KEY: text, _DIGEST_KEY: _digest(text, rows)})
    repeated = set(rows.column_names) - {"id", "path", "digest", "copy", "group", "phash"}
    with replacing(path) as draft:
        with pq.ParquetWriter(
            draft,
            rows.schema,
            compression="zstd",
            use_dictionary=sorted(repeated),
            write_statistics=False,
            store_schema=False,
        ) as writer:
            writer.write_table(rows)
            writer.add_key_value_metadata(rows.schema.metadata)
        _refuse_oversize(path, draft.stat().st_size, MAX_BYTES, "bytes")


def is_bundle(path: Path) -> bool:
    try:
        return path.is_file() and _KEY in (pq.read_metadata(path).metadata or {})
    except (pa.ArrowException, OSError):
        return False


def read(path: Path) -> tuple[Contents, pa.Table, str]:
    """What a bundle says, its rows, and its digest."""
    if not path.is_file():
        cause = "is not a file" if path.exists() else "does not exist"
        raise MotorpoolError(f"{path} {cause}. Name the file that `motorpool publish` wrote.")
    _refuse_oversize(path, path.stat().st_size, MAX_BYTES, "bytes")
    with path.open("rb") as file:
        try:
            layout = pq.read_metadata(file)
            text, digest = ((layout.metadata or {})[key] for key in (_KEY, _DIGEST_KEY))
            values = json.loads(text)
            if values["format"] > FORMAT:
                raise MotorpoolError(
                    f"{path} is in bundle format {values['format']}, and this motorpool reads up "
                    f"to format {FORMAT}.\nUpgrade motorpool to restore it."
                )
            rows = _rows(path, file, layout)
            if _digest(text, rows).encode() != digest:
                raise ValueError("its digest differs")
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError, RecursionError) as why:
            raise MotorpoolError(
                f"{path} is damaged or cut short, or is not a file that `motorpool publish` "
                "wrote.\nFetch it again."
            ) from why
    checks.refuse_controls(values, path)
    contents = parse(Contents, values, path)
    checks.check(contents.manifest, rows, f"{path} is not a sound bundle")
    return contents, rows, digest.decode()


def _digest(text: bytes, rows: pa.Table) -> str:
    return digests.of_values(digests.of_bytes(text), digests.of_table(rows))


def _rows(path: Path, file: Any, layout: pq.FileMetaData) -> pa.Table:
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
