"""The error analyses of Lenc and Král, as JSON values."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core import Evaluation, Spec, check_parameters, param, registry

LARGEST_GROUP = 4
MOST_BINS = 20
_RARITIES = "frequent", "rare", "unseen"


@dataclass(kw_only=True)
class MemberErrors:
    """Errors shared by all members, which no vote can mend, and the rest (their Figure 4).

    On its own, a member has a threshold tuned on its held-out scores. Where there are none, as in
    `evaluate`, its threshold gives as many labels in all as the ensemble did.
    """

    labels: int = param(100, "how many labels to list, those with the most errors", min=0)

    def analyse(self, evaluation: Evaluation) -> dict[str, Any] | None:
        check_parameters(self)
        outcome = evaluation.outcome
        if outcome is None or len(outcome.member_sets) < 2:
            return None
        truth, final = outcome.truth, outcome.prediction.sets
        kinds = {
            "missed": _shares([truth > sets for sets in outcome.member_sets], truth > final),
            "spurious": _shares([sets > truth for sets in outcome.member_sets], final > truth),
        }
        errors = sum(kind["members"].sum(axis=0) for kind in kinds.values())
        worst = np.argsort(-errors, kind="stable")[: min(self.labels, np.count_nonzero(errors))]

        def counts(columns: slice | list[int]) -> dict[str, Any]:
            return {
                name: {
                    key: value[..., columns].sum(axis=-1).tolist() for key, value in kind.items()
                }
                for name, kind in kinds.items()
            }

        return {
            "members": [Spec.parse(member.clf).name for member in evaluation.config.members],
            "total": counts(slice(None)),
            "labels": [{"label": outcome.labels[at], **counts([at])} for at in worst],
        }


def _shares(
    members: list[sparse.csr_matrix], final: sparse.csr_matrix
) -> dict[str, NDArray[np.int64]]:
    """Per label, the errors: of every member, of each, of each alone, and of the ensemble."""
    votes = sparse.csr_matrix(sum(errors.astype(np.int32) for errors in members))
    alone = votes == 1
    return {
        "shared": _per_label(votes == len(members)),
        "members": np.array([_per_label(errors) for errors in members]),
        "own": np.array([_per_label(errors.multiply(alone)) for errors in members]),
        "combined": _per_label(final),
    }


def _per_label(marks: sparse.csr_matrix) -> NDArray[np.int64]:
    return np.asarray(marks.sum(axis=0), dtype=np.int64).ravel()


@dataclass(kw_only=True)
class F1ByLabelCount:
    """F1 by the number of true labels, and its bound with thresholds tuned on the test part."""

    def analyse(self, evaluation: Evaluation) -> dict[str, Any] | None:
        outcome = evaluation.outcome
        if outcome is None or not outcome.truth.nnz or not registry.matches("decision", "tuned"):
            return None
        sizes = np.minimum(np.diff(outcome.truth.indptr), LARGEST_GROUP + 1)
        f1, groups = registry.create("metric", "micro-f1"), []
        for size in np.unique(sizes[sizes > 0]).tolist():
            rows = np.flatnonzero(sizes == size)
            truth, decided = outcome.truth[rows], outcome.prediction.take(rows)
            tuned = registry.create("decision", "tuned").tune(decided, truth)
            threshold = tuned.get_state()["threshold"]
            groups.append(
                {
                    "labels": str(size) if size <= LARGEST_GROUP else "more",
                    "documents": len(rows),
                    "f1": f1(truth, decided),
                    "f1_upper_bound": f1(truth, decided.with_sets(tuned.decide(decided))),
                    "best_threshold": threshold if threshold <= 1 else None,
                }
            )
        return {"groups": groups}


@dataclass(kw_only=True)
class ByFrequency:
    """Labels grouped by their training documents; in folds, by those of each fold's model."""

    frequent: int = param(10, "training documents from which a label is frequent", min=2)
    k: int = param(5, "how many top labels count for the recall at k", min=1)

    def analyse(self, evaluation: Evaluation) -> dict[str, Any] | None:
        check_parameters(self)
        if evaluation.outcome is None:
            return None
        totals, top = np.zeros((4, 3)), registry.create("decision", f"top:k={self.k}")
        for truth, prediction in evaluation.outcome.by_fold():
            group = np.digitize(np.asarray(prediction.label_frequencies), [self.frequent, 1])
            hits = (truth.multiply(sets) for sets in (prediction.sets, top.decide(prediction)))
            totals += [
                np.bincount(group, _per_label(m), 3) for m in (truth, prediction.sets, *hits)
            ]
        groups = [
            {
                "labels": name,
                "true": int(true),
                "given": int(given),
                "precision": right / max(1, given),
                "recall": right / max(1, true),
                "f1": 2 * right / max(1, true + given),
                "recall_at_k": found / max(1, true),
            }
            for name, (true, given, right, found) in zip(_RARITIES, totals.T.tolist(), strict=True)
        ]
        return {"frequent": self.frequent, "k": self.k, "groups": groups}

    def table(self, evaluation: Evaluation) -> tuple[list[str], list[list[str]]] | None:
        """With many labels, where most are rare, these figures are printed too."""
        if not (evaluation.config.shortlist and (found := self.analyse(evaluation))):
            return None
        examples = f"{self.frequent} or more", f"1 to {self.frequent - 1}", "0"
        return ["labels", "examples", "true", "precision", "recall", "F1", f"recall@{self.k}"], [
            [group["labels"], count, f"{group['true']:,}"]
            + [f"{group[key]:.4f}" for key in ("precision", "recall", "f1", "recall_at_k")]
            for group, count in zip(found["groups"], examples, strict=True)
        ]


@dataclass(kw_only=True)
class Histograms:
    """The tested documents by their numbers of labels and of words."""

    def analyse(self, evaluation: Evaluation) -> dict[str, Any] | None:
        outcome = evaluation.outcome
        if outcome is None:
            return None
        found = {"labels": histogram(np.diff(outcome.truth.indptr))}
        if outcome.texts is not None and outcome.prediction.lengths is not None:
            found["words"] = histogram(outcome.prediction.lengths)
        return found


def histogram(values: NDArray[Any]) -> list[dict[str, int]]:
    """Bins of a round width, both ends included; the last also takes a long tail."""
    bulk, largest = int(np.quantile(values, 0.95)), int(values.max())
    widths = (step * 10**power for power in itertools.count() for step in (1, 2, 5))
    width = next(width for width in widths if bulk < width * (MOST_BINS - 1))
    counts = np.bincount(np.minimum(values // width, MOST_BINS - 1)).tolist()
    bins = [
        {"from": at * width, "to": (at + 1) * width - 1, "documents": count}
        for at, count in enumerate(counts)
    ]
    bins[-1]["to"] = largest
    return bins
