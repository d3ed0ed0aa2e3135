"""The way to the plugin that reads an index and rules. Its contract is `Rulebook`."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from textcat_core.contracts.ruling import Rulings
from textcat_core.data.corpus import Corpus
from textcat_core.errors import DataError, some
from textcat_core.model.config import Config
from textcat_core.plugin.registry import registry
from textcat_core.plugin.step import Step

TABLES = "index", "rules"


def ruled_columns(rules: object, lang: str | None) -> list[str]:
    """The further columns that a table of rules looks at, to be read with the documents."""
    return [] if rules is None else list(_new_rulebook().call("columns_of", rules, lang))


def count_phrases(index: object, corpus: Corpus, lang: str | None) -> int:
    """The size of an index, for a preset to choose its recipe by."""
    return 0 if index is None else int(_new_rulebook().call("size_of", index, corpus, lang))


def fit_rulebook(
    tables: Mapping[str, object], corpus: Corpus, configs: Iterable[Config], lang: str | None
) -> Step | None:
    """The `index` and `rules` among `tables`, read and checked against the training documents."""
    if all(table is None for table in tables.values()):
        return None
    if corpus.texts is None:
        raise DataError(f"--index and --rules need texts, and {corpus.name} has ready features.")
    step, single = _new_rulebook(), all(config.gives_one_label for config in configs)
    step.call("fit", corpus, **tables, single=single, lang=lang)
    return step


def ruled(rulebook: Step | None, corpus: Corpus) -> tuple[list[str] | None, Rulings | None]:
    """The texts as the model is to read them, and each one's ruling."""
    if rulebook is None or corpus.texts is None:
        return corpus.texts, None
    if len(corpus) and (
        lacking := [c for c in rulebook.abilities.columns if c not in corpus.fields]
    ):
        raise DataError(
            f"The rules look at the column {some(map(repr, lacking))}, so the documents must come "
            "as a table that has it. In Python, pass a frame, or read_corpus(carried_columns=…)."
        )
    texts, rulings = rulebook.call("apply", corpus.texts, corpus.fields)
    return texts, np.fromiter(rulings, object, len(texts))


def expanded(rulebook: Step | None, texts: Sequence[str]) -> Sequence[str]:
    """Texts that are no documents, with their abbreviations written out."""
    return rulebook.call("expand", texts) if rulebook else texts


def _new_rulebook() -> Step:
    return Step.create("rulebook", registry.default("rulebook"))
