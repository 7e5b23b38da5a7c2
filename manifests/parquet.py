"""Parquet files, with a JSON header of ours in their metadata."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel

from manifests.errors import MotorpoolError
from manifests.files import replacing

H = TypeVar("H", bound=BaseModel)
HEADER_KEY = b"motorpool"


def to_table(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """The schema's columns of `frame`. Those it lacks are null."""
    columns = [
        pa.array(frame[field.name], field.type, from_pandas=True)
        if field.name in frame and len(frame)
        else pa.nulls(len(frame), field.type)
        for field in schema
    ]
    return pa.table(columns, schema=schema)


def to_frame(table: pa.Table) -> pd.DataFrame:
    """A frame whose lists stay in Arrow and whose years, which may be null, stay integers."""

    def dtype(kind: pa.DataType) -> Any:
        if pa.types.is_list(kind):
            return pd.ArrowDtype(kind)
        return pd.Int16Dtype() if kind == pa.int16() else None

    return table.to_pandas(types_mapper=dtype)


def write(path: Path, table: pa.Table, header: BaseModel | None = None) -> None:
    metadata = {HEADER_KEY: header.model_dump_json()} if header else None
    # Dictionaries cost time and save nothing on columns whose values are all different.
    repeated = set(table.column_names) - {"id", "path", "digest", "copy", "group", "phash"}
    with replacing(path) as draft:
        pq.write_table(
            table.replace_schema_metadata(metadata), draft, use_dictionary=sorted(repeated)
        )


def read(path: Path, schema: pa.Schema, columns: Sequence[str] | None = None) -> pa.Table:
    """Read `columns`, or all. A column that is newer than the file comes back null."""
    fields = [schema.field(name) for name in columns or schema.names]
    with _opened(path) as file:
        stored = file.read([f.name for f in fields if f.name in file.schema_arrow.names])
        count = file.metadata.num_rows
    arrays = [
        stored[f.name] if f.name in stored.column_names else pa.nulls(count, f.type) for f in fields
    ]
    return pa.table(arrays, schema=pa.schema(fields))


def read_header(path: Path, model: type[H]) -> H:
    with _opened(path) as file:
        return model.model_validate(json.loads((file.metadata.metadata or {})[HEADER_KEY]))


@contextmanager
def _opened(path: Path) -> Iterator[pq.ParquetFile]:
    try:
        with pq.ParquetFile(path) as file:
            yield file
    except (pa.ArrowInvalid, KeyError) as error:
        raise MotorpoolError(
            f"{path} is damaged, or was not written by motorpool.\n"
            "Delete it and run `motorpool run` again, which rebuilds it."
        ) from error
