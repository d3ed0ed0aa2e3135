"""What `predictions` writers get: each batch's answers, as columns or as records."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.data.labels import LabelTable

Record = dict[str, Any]

_NOT_VERDICTS = "id", "labels", "suggestions"


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictedColumns:
    """The records of one batch, a field at a time, which is far quicker to make and to write."""

    ids: Sequence[str]
    labels: Sequence[tuple[str, ...]]
    names: Sequence[str]
    suggested: NDArray[np.intp]
    """Documents × places, best first: positions in `names`, or -1 for no suggestion."""
    scores: NDArray[np.floating]
    """Shaped like `suggested`."""
    explanations: Sequence[Record] = ()
    """If any: the further keys of each suggestion, document after document."""
    verdicts: Mapping[str, Sequence[Any]] = dataclasses.field(default_factory=dict)
    """The further keys of the records, such as `status`, with None where a record lacks one."""

    @classmethod
    def of(cls, records: Sequence[Record]) -> Self:
        every = [each for record in records for each in record["suggestions"]]
        counts = np.array([len(record["suggestions"]) for record in records], np.intp)
        filled = np.arange(counts.max(initial=0)) < counts[:, None]
        suggested, scores = np.full(filled.shape, -1), np.zeros(filled.shape)
        suggested[filled], scores[filled] = range(len(every)), [each["score"] for each in every]
        keys = dict.fromkeys(key for each in records for key in each if key not in _NOT_VERDICTS)
        return cls(
            ids=[record["id"] for record in records],
            labels=[tuple(record["labels"]) for record in records],
            names=[each["label"] for each in every],
            suggested=suggested,
            scores=scores,
            explanations=every,
            verdicts={key: [record.get(key) for record in records] for key in keys},
        )

    def records(self, titles: Mapping[str, str]) -> list[Record]:
        filled = self.suggested >= 0
        labels = [self.names[at] for at in self.suggested[filled].tolist()]
        every: list[Record] = [
            {"label": label, "score": score}
            for label, score in zip(labels, rounded(self.scores[filled]), strict=True)
        ]
        for each, title in zip(every, map(titles.get, labels), strict=True):
            if title:
                each["title"] = title
        for each, explanation in zip(every, self.explanations, strict=False):
            each.update(explanation)
        spans = itertools.pairwise([0, *filled.sum(axis=1).cumsum().tolist()])
        records: list[Record] = [
            {"id": id_, "labels": list(own), "suggestions": every[start:stop]}
            for id_, own, (start, stop) in zip(self.ids, self.labels, spans, strict=True)
        ]
        for key, values in self.verdicts.items():
            for record, value in zip(records, values, strict=True):
                if value is not None or key == "main":
                    record[key] = value
        return records

    def hundredths(self) -> NDArray[np.intp]:
        """The records' scores as they show with two decimals, from 0 to 100."""
        exact = self.scores.astype(np.float64) * 100
        near_half = np.abs(exact - np.rint(exact)) > 0.499  # there the records' rounding may decide
        exact[near_half] = [round(score, 2) * 100 for score in rounded(self.scores[near_half])]
        return np.rint(exact).astype(np.intp)


def rounded(values: Any) -> list[float]:
    """Scores and confidences with the six digits that records give them."""
    return [float(f"{value:.6g}") for value in np.asarray(values).tolist()]


@dataclass(frozen=True)
class PredictedBatches:
    """The result that `predictions` writers get: each input batch with its records."""

    batches: Iterable[tuple["Corpus", list[Record]]]
    table: "LabelTable"

    @classmethod
    def of_columns(
        cls, batches: Iterable[tuple["Corpus", PredictedColumns]], table: "LabelTable"
    ) -> Self:
        """A result whose records are made only if `batches` is read."""
        return cls(_Records(iter(batches), table.titles), table)

    def columns(self) -> Iterator[tuple["Corpus", PredictedColumns]]:
        """The same batches, with columns in place of records. Read either these or `batches`."""
        if isinstance(self.batches, _Records):
            return self.batches.columns
        return ((corpus, PredictedColumns.of(records)) for corpus, records in self.batches)


@dataclass(frozen=True)
class _Records(Iterator[tuple["Corpus", list[Record]]]):
    columns: Iterator[tuple["Corpus", PredictedColumns]]
    titles: Mapping[str, str]

    def __next__(self) -> tuple["Corpus", list[Record]]:
        corpus, columns = next(self.columns)
        return corpus, columns.records(self.titles)
