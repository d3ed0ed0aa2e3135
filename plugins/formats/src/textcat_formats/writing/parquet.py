"""Predictions and tables as Parquet."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO

from textcat_core import OutputTable, PredictedBatches
from textcat_core.temporary import temporary_folder
from textcat_formats.cells import JsonFloat, cell_text, is_number
from textcat_formats.tables.parquet import import_arrow
from textcat_formats.writing.output_table import distinct_header
from textcat_formats.writing.predictions import as_table


@dataclass(kw_only=True)
class ParquetWriter:
    def __post_init__(self) -> None:
        import_arrow()  # its absence shows before the work

    def write(self, result: PredictedBatches | OutputTable, file: BinaryIO) -> None:
        """A column's type is known only after its last cell, so the batches wait on disk."""
        arrow, table = import_arrow(), as_table(result)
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
    """A column as an Arrow array of one type, ignoring empty cells; as text if types are mixed."""
    arrow, values = import_arrow(), list(map(_with_floats, values))
    kinds = {type(value) for value in values if value not in (None, "")}
    if kinds == {tuple}:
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
    return import_arrow().array(texts, "string")


def _common_type(one: Any, other: Any) -> Any:
    arrow = import_arrow()
    try:
        schemas = [arrow.schema([("column", kind)]) for kind in (one, other)]
        return arrow.unify_schemas(schemas, promote_options="permissive").types[0]
    except arrow.ArrowException:
        return arrow.string()


def _cast(column: Any, kind: Any) -> Any:
    if column.type == kind:
        return column
    if kind == import_arrow().string():
        return _texts(column.to_pylist())
    if kind.num_fields:
        return import_arrow().array(column.to_pylist(), kind)
    return column.cast(kind, False)
