"""A corpus or a label table with other names for some labels."""

import dataclasses
from collections.abc import Mapping

from textcat_core import Corpus, LabelTable


def renamed(corpus: Corpus, names: Mapping[str, str]) -> Corpus:
    if not names:
        return corpus
    return dataclasses.replace(
        corpus,
        labels=[[names.get(label, label) for label in row] for row in corpus.labels],
        splits=[
            tuple((old, tuple(names.get(k, k) for k in new)) for old, new in own)
            for own in corpus.splits
        ],
        declared_labels=list(dict.fromkeys(names.get(k, k) for k in corpus.declared_labels)),
        table=corpus.table and renamed_table(corpus.table, names),
    )


def renamed_table(table: LabelTable, names: Mapping[str, str]) -> LabelTable:
    """Where two labels become one, the title of the one that keeps its name wins."""
    titles: dict[str, str] = {}
    for label, title in table.titles.items():
        name = names.get(label, label)
        titles[name] = table.titles.get(name) or titles.get(name) or title
    links = ((names.get(k, k), names.get(v, v)) for k, v in table.parents.items())
    parents = {k: parent for k, parent in links if k != parent}

    def joined(texts: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        found: dict[str, tuple[str, ...]] = {}
        for label, own in texts.items():
            name = names.get(label, label)
            found[name] = tuple(dict.fromkeys([*found.get(name, ()), *own]))
        return found

    synonyms, notes, excludes = map(joined, (table.synonyms, table.notes, table.excludes))
    return LabelTable(titles, parents, synonyms, notes, excludes, table.reading)
