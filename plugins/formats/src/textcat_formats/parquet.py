"""Parquet, read and written a batch at a time."""

import contextlib
import io
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from textcat_core import ConfigError, DataError, OutputTable, PredictedBatches
from textcat_core.temporary import temporary_folder
from textcat_formats import limits
from textcat_formats.cells import JsonFloat, cell_name, cell_text, is_number
from textcat_formats.decoding import File
from textcat_formats.documents import BATCH_DOCUMENTS
from textcat_formats.output import as_table, distinct_header
from textcat_formats.table import Row, Table, Wanted


def _arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ConfigError("Parquet needs the `parquet` extra: pip install pyarrow.") from None
    return pyarrow


def is_parquet(file: File) -> bool:
    return file.head.startswith(b"PAR1") and b"\0" in file.head[:4096]


def parquet_table(file: File, wanted: Wanted) -> Table:
    arrow = _arrow()
    with _parsing(file.name):
        is_plain = file.is_seekable and not file.is_compressed
        source = file.source if is_plain else io.BytesIO(b"".join(file.chunks()))
        with arrow.parquet.ParquetFile(source) as parquet:
            header = list(map(cell_name, parquet.schema_arrow.names))
    rows = _rows(source, file.name)
    if wanted.is_raw:
        rows = itertools.chain([(0, header)], rows)
    return Table(
        name=file.name, header=header, rows=rows, reading={"format": "parquet"}, unit="row"
    )


def _rows(source: Any, name: str) -> Iterator[Row]:
    options = {"buffer_size": 1 << 20, "pre_buffer": False}
    with _parsing(name), _arrow().parquet.ParquetFile(source, **options) as parquet:
        groups = [parquet.metadata.row_group(i) for i in range(parquet.num_row_groups)]
        columns = [group.column(i) for group in groups for i in range(group.num_columns)]
        packed = sum(column.total_compressed_size for column in columns)
        limits.check_expansion(packed, sum(c.total_uncompressed_size for c in columns), name)
        classes = _class_names(parquet.schema_arrow)
        number = expanded = 0
        for batch in parquet.iter_batches(BATCH_DOCUMENTS, use_threads=False):
            expanded += batch.nbytes
            limits.check_expansion(packed, expanded, name)
            values = (_named(c.to_pylist(), classes.get(i)) for i, c in enumerate(batch.columns))
            yield from enumerate(map(list, zip(*values, strict=True)), number + 1)
            number += len(batch)


@contextlib.contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (_arrow().ArrowException, OSError, ValueError, OverflowError) as error:
        raise DataError(f"{name} cannot be read as Parquet ({str(error).strip()}).") from None


def _class_names(schema: Any) -> dict[int, list[str]]:
    """Hugging Face's data sets store a class as its number, and the names beside the table."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
        kinds = (features.get(name, {}) for name in schema.names)
        inner = (kind[0] if isinstance(kind, list) else kind.get("feature", kind) for kind in kinds)
        return {i: list(kind["names"]) for i, kind in enumerate(inner) if "names" in kind}
    except (TypeError, LookupError, AttributeError, ValueError):
        return {}


def _named(value: Any, names: list[str] | None) -> Any:
    if names and isinstance(value, list):
        return [_named(item, names) for item in value]
    if names and isinstance(value, int) and value < len(names):
        return names[value] if value >= 0 else None  # -1 marks a row without a label
    return value


@dataclass(kw_only=True)
class ParquetWriter:
    def __post_init__(self) -> None:
        _arrow()  # its absence shows before the work

    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        """A column's type is known only after its last cell, so the batches wait on disk."""
        arrow, table = _arrow(), as_table(result)
        header = distinct_header(table)
        types = [arrow.null()] * len(header)
        with temporary_folder() as scratch:
            parts: list[str] = []
            for rows in filter(None, table.batches):
                columns = list(map(_array, zip(*rows, strict=True)))
                types = list(map(_common_type, types, (column.type for column in columns)))
                parts.append(str(scratch / str(len(parts))))
                batch = arrow.record_batch(columns, names=header)
                with arrow.ipc.new_stream(parts[-1], batch.schema) as stream:
                    stream.write(batch)
            types = [arrow.string() if kind == arrow.null() else kind for kind in types]
            schema = arrow.schema(zip(header, types, strict=True))
            with arrow.parquet.ParquetWriter(file, schema) as writer:
                for part in parts:
                    with arrow.OSFile(part) as stored:
                        columns = arrow.ipc.open_stream(stored).read_all().columns
                    writer.write_table(arrow.table(list(map(_cast, columns, types)), schema=schema))
        file.flush()


def _array(values: Sequence[Any]) -> Any:
    """Of one type, where a sheet's empty cells are no strings; else as text."""
    arrow, values = _arrow(), list(map(_with_floats, values))
    kinds = {type(value) for value in values if value not in (None, "")}
    if tuple in kinds and kinds <= {tuple}:
        return arrow.array([value or () for value in values], arrow.list_(arrow.string()))
    typed = values if str in kinds else [None if value == "" else value for value in values]
    if len(kinds) > 1 and all(value is None or is_number(value) for value in typed):
        typed = [None if value is None else float(value) for value in typed]
    if len(kinds) == 1 or str not in kinds:
        with contextlib.suppress(arrow.ArrowException, OverflowError, TypeError, ValueError):
            if "struct<>" not in str((array := arrow.array(typed)).type):  # Parquet has none
                return array
    return _texts(values)


def _with_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_with_floats, value))
    return float(value) if isinstance(value, JsonFloat) else value


def _texts(values: Sequence[Any]) -> Any:
    texts = [None if value is None else cell_text(value) for value in values]
    return _arrow().array(texts, "string")


def _common_type(one: Any, other: Any) -> Any:
    arrow = _arrow()
    try:
        schemas = [arrow.schema([("column", kind)]) for kind in (one, other)]
        return arrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except arrow.ArrowException:
        return arrow.string()


def _cast(column: Any, kind: Any) -> Any:
    if column.type == kind:
        return column
    if kind == _arrow().string():
        return _texts(column.to_pylist())
    return _arrow().array(column.to_pylist(), kind) if kind.num_fields else column.cast(kind, False)
