"""Counts that describe a corpus, for people and for presets."""

import statistics
from collections import Counter
from typing import Any

from scipy import sparse

from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import LabelTable, count_labels
from textcat_core.unicode import plain_form

_SMALL_CORPUS = 10_000
"""With more documents, copies hardly change the counts per label, and are not looked for."""


def describe(corpus: Corpus) -> dict[str, Any]:
    """The counts that `inspect` shows."""
    counts = count_labels(corpus.labels)
    summary: dict[str, Any] = {
        "documents": len(corpus),
        "labels": len(corpus.label_names()),
        "labels_per_document": sum(counts.values()) / max(1, len(corpus)),
        "unlabelled_documents": sum(not labels for labels in corpus.labels),
        "blank_labels": sum(corpus.blanks),
    }
    if corpus.texts is None:
        summary["features"] = corpus.features.shape[1]
    else:
        copies = Counter(plain_form(text) for text in corpus.texts)
        summary["empty_texts"] = copies.pop("", 0)
        summary["duplicate_texts"] = sum(copies.values()) - len(copies)
    return summary | {
        "reading": corpus.reading,
        "rare_labels": [label for label, count in counts.items() if count < 3],
        "label_counts": counts | {k: 0 for k in corpus.declared_labels if k not in counts},
    }


def preset_statistics(corpus: Corpus, shortlist: bool = False) -> dict[str, Any]:
    """What a preset may adapt to: sizes and lengths, never a name."""
    texts = corpus.texts or [""]
    sample = texts[:: max(1, len(texts) // 2000)]
    counts, table = count_labels(corpus.labels), corpus.table or LabelTable()
    joins_copies = table.titles and len(corpus) <= _SMALL_CORPUS
    distinct = _independent_counts(corpus) if joins_copies else counts
    titled = [distinct.get(label, 0) for label in table.leaves if table.titles[label]]
    return {
        "documents": len(corpus),
        "labels": len(corpus.label_names()),
        "labels_per_document": sum(map(len, corpus.labels)) / max(1, len(corpus)),
        "input": "texts" if corpus.texts is not None else "features",
        "dense": corpus.texts is None and not sparse.issparse(corpus.features),
        "median_words": statistics.median(len(text.split()) for text in sample),
        "multiline_share": sum("\n" in text.strip() for text in sample) / len(sample),
        "titles": corpus.table is not None,
        "parents": bool(table.parents),
        "shortlist": shortlist,
        "titled_labels": len(titled),
        "noted_labels": sum(label in table.notes for label in table.leaves),
        "notes": bool(table.notes or table.excludes),
        "titled_uses": sum(titled),
        "titled_unused": titled.count(0),
        "titled_used_once": titled.count(1),
        "commonest_share": max(counts.values(), default=0) / max(1, len(corpus)),
    }


def _independent_counts(corpus: Corpus) -> Counter[str]:
    """Documents per label, where near copies and a group's documents count as one."""
    keyed = zip(corpus.split_keys().tolist(), corpus.labels, strict=True)
    return Counter(label for _, label in {(key, label) for key, own in keyed for label in own})
