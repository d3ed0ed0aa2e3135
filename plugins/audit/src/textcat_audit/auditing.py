"""The audit of a corpus: a record for each document, the likeliest to be wrong first.

The scores come from `cross_predict`. They are calibrated and averaged with a second opinion: a
logistic regression on words, and the cosine to each label's mean text. For ready features or
shortlists the second opinion is the members' mean, and a lone classifier has none.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textcat_audit.calibration import label_odds, mean_of
from textcat_audit.suspicion import count_examples, judge
from textcat_core import (
    Config,
    ConfigError,
    Corpus,
    HeldOut,
    LabelTable,
    Pipeline,
    Prediction,
    cross_predict,
    note,
    read_label_table,
)

Record = dict[str, Any]

DEFAULT_FOLDS = 5
LOOKS_WRONG = 0.5

_RUNNING = ("jobs", "device", "executor", "progress")
_IGNORED = ("dev", "inner_folds", "refit", "accept", "accept_on", "uncoded")
_EXTRA_MODELS = (
    ("tfidf:ngrams=1x2", "linear:loss=logistic,c=10,examples=false"),
    ("tfidf:analyzer=char", "title-match:examples=100"),
)
_MOST_CONFLICTS = 5
_EDGE = 1e-4
"""A column of 0 and 1 would be read back as a label, so a suspicion is never quite either."""


@dataclass(frozen=True)
class Audit:
    records: list[Record]
    """One for each document, the likeliest to be wrong first."""
    positions: list[int]
    """Where each record's document stands in the corpus, from 0."""
    table: LabelTable

    @property
    def suspects(self) -> list[Record]:
        """The first records: those whose labels look wrong."""
        return [record for record in self.records if record["reason"]]


def audit(corpus: Corpus, *, folds: int = DEFAULT_FOLDS, **options: Any) -> Audit:
    """Judge each document's labels by a model that did not see it. The options are `Pipeline`'s."""
    if not isinstance(corpus, Corpus):
        raise ConfigError("audit takes a corpus: Corpus(texts=..., labels=...).")
    if folds < 2:
        raise ConfigError(f"An audit needs at least 2 folds; got {folds}.")
    if ignored := [key for key in _IGNORED if options.pop(key, None) is not None]:
        flags = ", ".join("--" + key.replace("_", "-") for key in ignored)
        note(f"An audit holds every document out and accepts none, so it ignores {flags}.")
    config = Pipeline(**options).resolve(corpus)
    table = options.get("labels") or config.label_file
    if table is not None and not isinstance(table, LabelTable):
        table = read_label_table(table, lang=options.get("lang"))
    shared = {key: options[key] for key in (*_RUNNING, "index", "rules") if key in options}
    configs = config, *_extra_models(config)
    methods = [Pipeline(config=each, labels=table, **shared) for each in configs]
    own, *extras = cross_predict(corpus, methods, folds=folds)
    corpus, is_example = own.corpus, own.is_example
    suggested, suspicion, reasons = _examine(own, extras, config)

    conflicts = _conflicts(corpus, is_example)
    for row, (_, is_majority) in conflicts.items():
        if not is_majority and suspicion[row] < LOOKS_WRONG:
            suspicion[row], reasons[row] = LOOKS_WRONG + suspicion[row] / 100, "conflict"
    positions = np.argsort(-suspicion, kind="stable").tolist()
    records = [
        {
            "id": corpus.ids[row],
            "text": None if corpus.texts is None else corpus.texts[row],
            "labels": corpus.labels[row],
            "suggested": suggested[row],
            "suspicion": round(float(suspicion[row].clip(_EDGE, 1 - _EDGE)), 6),
            "reason": reasons[row] if suspicion[row] >= LOOKS_WRONG else None,
            "conflicts": [
                {"id": corpus.ids[other], "labels": corpus.labels[other]}
                for other in conflicts.get(row, ([], True))[0]
            ],
        }
        for row in positions
    ]
    return Audit(records, positions, corpus.table or LabelTable())


def _extra_models(config: Config) -> list[Config]:
    """Extra models beside an ensemble on texts, which rank unlikely labels better than SVMs."""
    first = config.members[0]
    if len(config.members) == 1 or first.rep is None or config.shortlist:
        return []
    plain = dataclasses.replace(first, pre=(), parents=False, documents=True)
    members = (dataclasses.replace(plain, rep=rep, clf=clf) for rep, clf in _EXTRA_MODELS)
    return [Config(members=(member,), decision="top:k=1", seed=config.seed) for member in members]


def _examine(
    own: HeldOut, extras: Sequence[HeldOut], config: Config
) -> tuple[list[list[str]], NDArray[np.float64], list[str]]:
    """Each document's suggested labels, suspicion, and the reason to give if that is high."""
    corpus, space, prediction = own.corpus.keep_labels(own.labels.names), own.labels, own.prediction
    Y, rows, members = own.truth, np.flatnonzero(own.is_example), own.members.shortlists
    others = [extra.prediction.shortlist for extra in extras]
    others = others or ([mean_of(members)] if len(members) > 1 else [])
    suggested = _label_sets(prediction, space.names)

    uses_titles = any(member.titles for member in config.members)
    titled = np.array([uses_titles and bool(space.table.titles.get(name)) for name in space.names])
    examples = count_examples(Y[rows], corpus.document_keys()[rows])
    # No model could have scored a label that it never met: those misses would flatten the fit.
    fair = rows[Y[rows] @ ((examples < 2) & ~titled) == 0]
    odds = label_odds(prediction.shortlist, others, Y, fair if len(fair) else rows)
    suspicion = np.zeros(len(corpus))
    suspicion[rows] = judge(odds[rows], Y[rows], examples, titled)
    agrees = [set(ours) == set(given) for ours, given in zip(suggested, corpus.labels, strict=True)]
    suspicion[agrees] *= LOOKS_WRONG * (1 - _EDGE)
    return suggested, suspicion, list(map(_reason, corpus.labels, suggested))


def _reason(given: Sequence[str], suggested: Sequence[str]) -> str:
    if set(given) < set(suggested):
        return "missing"
    return "extra" if suggested and set(suggested) < set(given) else "wrong"


def _label_sets(prediction: Prediction, names: Sequence[str]) -> list[list[str]]:
    """Each document's labels, best first."""
    sets = prediction.sets.tocoo()
    order = np.lexsort((-prediction.shortlist.at(sets.row, sets.col), sets.row))
    chosen = np.split(sets.col[order], prediction.sets.indptr[1:-1])
    return [[names[at] for at in columns] for columns in chosen]


def _conflicts(corpus: Corpus, is_example: NDArray[np.bool_]) -> dict[int, tuple[list[int], bool]]:
    """For equal documents with unlike labels: a row for each other set, and whether most agree."""
    by_text: dict[object, dict[frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
    keys = zip(corpus.document_keys().tolist(), *corpus.learned_fields().values(), strict=True)
    for row, key in enumerate(keys):
        if is_example[row] and (corpus.texts is None or corpus.texts[row].strip()):
            by_text[key][frozenset(corpus.labels[row])].append(row)
    conflicts: dict[int, tuple[list[int], bool]] = {}
    for by_labels in (each for each in by_text.values() if len(each) > 1):
        sides = sorted(by_labels.values(), key=len, reverse=True)
        total = sum(map(len, sides))
        for side in sides:
            others = [other[0] for other in sides[: _MOST_CONFLICTS + 1] if other is not side]
            conflicts |= dict.fromkeys(side, (others[:_MOST_CONFLICTS], 2 * len(side) > total))
    return conflicts
