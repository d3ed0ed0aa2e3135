"""What readers, writers and data sets must do. These hooks are provisional."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, ClassVar, Protocol

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """The reading flags. Whatever is left out, a reader guesses or asks for."""

    format: str | None = None
    text_columns: tuple[str, ...] = ()
    label_columns: tuple[str, ...] = ()
    id_column: str | None = None
    title_column: str | None = None
    label_sep: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    lang: str | None = None
    hints: Mapping[str, Any] = field(default_factory=dict)
    """`Corpus.reading` of a model's training file: its columns, where found, beat a guess."""


class Reader(Protocol):
    """`source` is the path of a file or folder that exists, or `-` for standard input.

    A reader of tables adds `read_labels(source, options) -> LabelTable`.
    """

    def read(self, source: str, options: ReadOptions) -> Corpus:
        """A whole labelled corpus."""

    def stream(self, source: str, options: ReadOptions) -> Iterator[Corpus]:
        """Documents to label, one per row and in order, in batches of bounded size."""


class Dataset(Protocol):
    lang: ClassVar[str | None]
    """The `--lang` to use when none is given."""

    def load(self) -> Corpus:
        """The corpus or, with a fixed split, its training part with `test` set."""


@dataclass(frozen=True)
class PredictedBatches:
    """The result that `predictions` writers get: each input batch with its records."""

    batches: Iterable[tuple[Corpus, list[dict[str, Any]]]]
    table: LabelTable


class Writer(Protocol):
    def write(self, result: Any, file: BinaryIO) -> None:
        """Write to an open file, which the core renames into place afterwards."""
