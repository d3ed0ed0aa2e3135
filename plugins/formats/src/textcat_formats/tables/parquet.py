"""Parquet, read a batch at a time."""

import contextlib
import io
import json
from collections.abc import Iterator
from typing import Any

from textcat_core import ConfigError, DataError
from textcat_formats import limits
from textcat_formats.cells import Unlabelled, cell_name
from textcat_formats.documents import BATCH_DOCUMENTS
from textcat_formats.input_file import File
from textcat_formats.tables.table import Batch, Table


def import_arrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError:
        raise ConfigError("Parquet needs the `parquet` extra: pip install pyarrow.") from None
    return pyarrow


def is_parquet(file: File) -> bool:
    return file.head.startswith(b"PAR1") and b"\0" in file.head[:4096]


def parquet_table(file: File) -> Table:
    arrow = import_arrow()
    with _parsing(file.name):
        source = file.path or io.BytesIO(b"".join(file.chunks()))
        with arrow.parquet.ParquetFile(source) as parquet:
            header = list(map(cell_name, parquet.schema_arrow.names))
    batches = _batches(source, file.name)
    reading = {"format": "parquet"}
    return Table(name=file.name, header=header, batches=batches, reading=reading, unit="row")


def _batches(source: Any, name: str) -> Iterator[Batch]:
    options = {"buffer_size": 1 << 20, "pre_buffer": False}
    with _parsing(name), import_arrow().parquet.ParquetFile(source, **options) as parquet:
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
            lines = range(number + 1, number + 1 + len(batch))
            yield Batch(lines, list(map(list, zip(*values, strict=True))))
            number += len(batch)


@contextlib.contextmanager
def _parsing(name: str) -> Iterator[None]:
    try:
        yield
    except DataError:
        raise
    except (import_arrow().ArrowException, OSError, ValueError, OverflowError) as error:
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
        return names[value] if value >= 0 else Unlabelled()
    return value
