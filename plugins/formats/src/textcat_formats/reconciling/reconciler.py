"""The component through which the core reaches this package."""

from collections.abc import Collection
from dataclasses import dataclass

from textcat_core import Corpus, LabelMap, LabelTable
from textcat_formats.reconciling import choosing, merging, recoding, spelling
from textcat_formats.reconciling.codes import with_matched_codes


@dataclass(kw_only=True)
class Reconciler:
    merge = staticmethod(merging.merge)
    guess = staticmethod(choosing.with_guesses)

    def match_labels(self, corpus: Corpus, known: set[str]) -> Corpus:
        return spelling.respelt(with_matched_codes(corpus, known) if known else corpus, known)

    def match_table(self, corpus: Corpus, table: LabelTable) -> LabelTable:
        return spelling.respelt_table(table, corpus)

    def recode(
        self,
        corpus: Corpus,
        label_map: LabelMap,
        known: Collection[str] | None = None,
        edition: str | None = None,
    ) -> Corpus:
        if known is None:
            return recoding.recode_labels(corpus, label_map)
        return recoding.recode_for_model(corpus, label_map, known, edition)
