"""The `fields` rescorer: its parameters, its state and what it answers.

It corrects the text's scores by three kinds of evidence: the labels' counts in each cell of a
field, those counts beside a word or another field (both in `evidence`), and interplay that is
spread over many words (`crosses`, not with shortlists). `training` weighs them on held-out
documents. If no field is of use, the scores stay exactly those of the text.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from textcat_core import (
    ConfigError,
    Context,
    DataError,
    FieldExamples,
    Fields,
    Shortlist,
    check_parameters,
    param,
)
from textcat_core.checks import as_pairs, check_fitted, reading_state, saved_array
from textcat_fields import fusion, training
from textcat_fields.cases import Cases
from textcat_fields.columns import Column
from textcat_fields.crosses import Crosses
from textcat_fields.evidence import Evidence
from textcat_fields.hashing import sealed, word_keys
from textcat_fields.numerals import read_columns
from textcat_fields.reliance import Reliance
from textcat_fields.tables import Tables, layout

_FAINTEST = 0.25
"""A field that adds less to a label's log-odds, against the text's favourites, is no reason."""


@dataclass(kw_only=True)
class FieldRescorer:
    interplay: bool = param(True, "also learn what a field says beside a word or another field")
    categories: str | None = param(None, "fields of numerals to take as categories, written A+B")

    state_version: ClassVar[int] = 1

    def fit_transform(
        self, scores: Shortlist, examples: FieldExamples, context: Context | None = None
    ) -> NDArray[np.float32]:
        """Learn, and rescore the held-out documents by fits that did not see their labels."""
        check_parameters(self)
        categories = set(self.categories.split("+") if self.categories else ())
        for name in categories - set(examples.fields.names):
            raise ConfigError(f"The rescorer's categories name {name!r}, which is no field.")
        self._columns = read_columns(examples, categories)
        cases = Cases.of(examples.fields, self._columns, self.interplay)
        fitted = training.fit(scores, examples, cases, self._columns, context or Context())
        self._tables, self._parameters, self._reliance, rescored = fitted
        return rescored

    def rescore(
        self, scores: Shortlist, fields: Fields, context: Context | None = None
    ) -> NDArray[np.float32]:
        cases = self._cases(fields, scores)
        if not self._tables.owners(self._columns).any():
            return scores.values
        return training.rescore(scores, cases, self._tables, self._parameters)

    def familiar(self, fields: Fields) -> NDArray[np.bool_]:
        every = zip(self._reliance, self._columns, fields.columns, strict=True)
        return np.asarray(np.all([each.is_met(col, own) for each, col, own in every], axis=0))

    def explain(self, scores: Shortlist, fields: Fields, pairs: Any) -> list[list[str]]:
        """For each (document, label) pair, the fields that spoke for the label, loudest first."""
        rows, labels = as_pairs(pairs, *scores.shape).T
        said, places = np.zeros((len(self._columns), len(rows))), scores.places(rows, labels)
        belief = scores.values**2 / (scores.values**2).sum(axis=1, keepdims=True).clip(1e-9)
        features = self._tables.features(self._cases(fields, scores), scores)
        owners = self._tables.owners(self._columns).T
        for own, weight, each in zip(owners, self._weights, features, strict=True):
            said[own] += weight * (each[rows, places] - (each * belief).sum(axis=1)[rows])
        order = np.argsort(-said, axis=0, kind="stable").T
        return [
            [fields.names[at] for at in own if said[at, pair] >= _FAINTEST]
            for pair, own in enumerate(order)
        ]

    def conceal(self, fields: Fields) -> Fields:
        texts = [sealed("T", keys) for keys in word_keys(fields.texts)]
        pairs = zip(self._columns, fields.columns, strict=True)
        return Fields.of(fields.names, [texts, *(each.concealed(values) for each, values in pairs)])

    def describe(self) -> list[str]:
        """A sentence for each field: what it was taken for, and whether it is of use."""
        check_fitted(self, "_tables")
        sentences, used = [], self._tables.owners(self._columns) @ (self._weights > 0)
        for column, is_used, reliance in zip(self._columns, used, self._reliance, strict=True):
            use = "used" if is_used else "not used, since it says nothing more of the labels"
            if column.kind == "ids":
                use = "not used, since they only name the rows"
            elif reliance.gives_away:
                use += ". It gives the label away: if it is filled in after coding, leave it out"
            sentences.append(f"Field {column.name!r}: {column.describe()}; {use}.")
        return sentences

    @property
    def _weights(self) -> NDArray[np.float64]:
        return self._parameters[fusion.OF_TEXT : -2]

    def _cases(self, fields: Fields, scores: Shortlist) -> Cases:
        check_fitted(self, "_tables")
        names, labels = tuple(each.name for each in self._columns), len(self._tables.is_taught)
        if (fields.names, scores.labels) != (names, labels):
            raise DataError(f"The rescorer was fitted on the fields {names} and {labels} labels.")
        every = zip(layout(self._columns), self._tables.evidence, strict=True)
        needs_words = any(len(table) for (_, is_interplay), table in every if is_interplay)
        return Cases.of(fields, self._columns, needs_words or bool(self._tables.crosses))

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_tables")
        return {
            "columns": [column.state() for column in self._columns],
            "reliance": [dict(vars(each)) for each in self._reliance],
            "evidence": [dict(vars(each)) for each in self._tables.evidence],
            "crosses": self._tables.crosses and self._tables.crosses.state(),
            "is_taught": self._tables.is_taught,
            "parameters": self._parameters,
        }

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._columns = list(map(Column.checked, state["columns"]))
            self._reliance = list(map(Reliance.checked, state["reliance"]))
            is_taught, count = saved_array(state, "is_taught", np.bool_), len(layout(self._columns))
            evidence = [Evidence.checked(each, len(is_taught) + 1) for each in state["evidence"]]
            if (len(evidence), len(self._reliance)) != (count, len(self._columns)):
                raise DataError("Its tables are not those of its columns.")
            shape = (fusion.OF_TEXT + count + 3,)
            self._parameters = saved_array(state, "parameters", np.float64, shape, below=1e6)
            with_cells = [at for at, column in enumerate(self._columns) if column.views]
            saved = state["crosses"]
            crosses = Crosses.checked(saved, with_cells, len(is_taught)) if saved else None
            self._tables = Tables(evidence, is_taught, crosses)
