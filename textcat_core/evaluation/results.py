"""The result of evaluating one config."""

import dataclasses
import functools
import statistics
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy  # loads scipy.special, which is slow to import, only if it is used
from numpy.typing import NDArray

from textcat_core.contracts.ruling import left_to_model
from textcat_core.data.labels import LabelTable, to_label_sets
from textcat_core.errors import TextcatError
from textcat_core.evaluation.outcome import Outcome
from textcat_core.evaluation.targets import TARGETS
from textcat_core.model.config import Config
from textcat_core.plugin.registry import registry
from textcat_core.plugin.step import Step

CURVE_POINTS = 20
_UNLIKELY = 0.05
_READ_WHOLE_RANKING = "coverage", "ranking-loss", "avg-precision"


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What `cross_validate` and `evaluate` give for one config."""

    metrics: dict[str, list[float]]
    """Each metric's value in each fold; a fixed test part is one fold."""
    higher_is_better: dict[str, bool]
    levels: list[dict[str, list[float]]]
    """The same for each level of parents in the label table, from the top."""
    seconds: dict[str, float]
    """`fit` and `predict`, summed over folds; shared work counts for each config that uses it."""
    data: dict[str, Any]
    config: Config
    table: LabelTable
    outcome: Outcome | None
    """Every tested document with its truth and prediction, unless `details=False`."""
    run: dict[str, Any] = field(default_factory=dict)
    """From the command line: its `arguments`, and the `checksums` of the files that it read."""
    rulebook: Step | None = None

    def __repr__(self) -> str:
        means = ", ".join(f"{name} {self.mean(name):.4f}" for name in self.metrics)
        return f"<Evaluation {means}>"

    def mean(self, metric: str) -> float:
        """A metric's mean over the folds."""
        return statistics.fmean(self.metrics[metric])

    def describe_data(self) -> str:
        """The data's size, and how it was tested."""
        data = self.data
        tested = f"{data['folds']} folds"
        if "test" in data:
            tested = f"tested on {data['test']}, {sum(data['test_documents']):,} documents"
        return f"{data['documents']:,} documents, {data['labels']:,} labels; {tested}"

    def remarks(self) -> list[str]:
        """Caveats to print under the figures, a sentence or two each."""
        data, found = self.data, []
        if data["reads_truth"]:
            found.append("The decision reads the true number of labels: no real model does that.")
        by_label = any(name.startswith("macro") and "-doc" not in name for name in self.metrics)
        if by_label and data["macro_ceiling"] < 1:
            found.append(
                f"Macro figures over labels cannot pass {data['macro_ceiling']:.2f}: "
                "the other labels are absent from the test part."
            )
        cut = [name for name in self.metrics if name.rpartition("/")[2] in _READ_WHOLE_RANKING]
        if cut and 0 < (kept := self.config.shortlist or 0) < data["labels"]:
            found.append(
                f"Computed on a list cut at {kept} labels a document, past which all tie at 0: "
                f"{', '.join(cut)}. A model trained with a higher --shortlist keeps more."
            )
        found += filter(None, [self.shortfall()])
        if count := data["unlabelled_test_documents"]:
            found.append(f"Ranking metrics skip the {count:,} test document(s) with no true label.")
        return found

    def shortfall(self) -> str:
        """A remark if the accepted documents were right less often than was asked; else empty."""
        if not ((row := self.at_own_target) and row["missed"]):
            return ""
        return (
            f"The target of {row['target']:.1%} was missed: {row['accuracy']:.1%} of the "
            f"{row['documents']:,} accepted documents were right. "
            f"Chance can{'not' if row['beyond_chance'] else ''} explain that."
        )

    @functools.cached_property
    def at_own_target(self) -> dict[str, Any] | None:
        """The row of `by_target` for the target that was asked."""
        return next(iter(self._at_targets([])), None)

    def by_target(self) -> list[dict[str, Any]]:
        """With `accept`: what training for each target accepts of the tested documents.

        The cut-offs come from training documents alone. A saved model has only its own target.
        """
        has_others = self.outcome and len(self.outcome.retargeted) == len(self.outcome.folds)
        return self._at_targets(TARGETS if has_others else [])

    def _at_targets(self, others: Sequence[float]) -> list[dict[str, Any]]:
        outcome, own, on = self.outcome, self.config.accept, self.config.accept_on
        if not (outcome and own and self.acceptance):
            return []
        left, rows = left_to_model(outcome.prediction.rulings, on), []
        right = outcome.prediction.is_right(outcome.truth, on)[left]
        for target in sorted({own, *others}):
            accepted = np.asarray(outcome.prediction.accepted)
            if target != own:
                accepted = np.concatenate([fold.accepted(target) for fold in outcome.retargeted])
            count, hits = int(accepted[left].sum()), int(right[accepted[left]].sum())
            missed = count > 0 and hits / count < target
            unlikely = missed and bool(scipy.special.bdtr(hits, count, target) <= _UNLIKELY)
            rows.append(
                {"target": target, "documents": count, "accepted": count / len(right)}
                | {"accuracy": hits / count if count else None}
                | {"missed": missed, "beyond_chance": unlikely}
            )
        return rows

    def by_label(self) -> list[dict[str, Any]]:
        """A row for each label that is true or given, those with most errors first."""
        if (outcome := self.outcome) is None:
            return []
        sides = outcome.truth, outcome.prediction.sets
        true, given, right = (m.getnnz(axis=0) for m in (*sides, sides[0].multiply(sides[1])))
        columns = {"true": true, "given": given, "right": right}
        columns |= {"missed": true - right, "spurious": given - right}
        columns |= {"precision": right / given.clip(min=1), "recall": right / true.clip(min=1)}
        columns |= {"f1": 2 * right / (true + given).clip(min=1)}
        return [
            {"label": (label := outcome.labels[at]), "title": self.table.titles.get(label, "")}
            | {name: column[at].item() for name, column in columns.items()}
            for at in np.lexsort((-true, 2 * right - true - given))
            if true[at] or given[at]
        ]

    def to_rows(self) -> list[dict[str, Any]]:
        """A table with one row per metric, as `pandas.DataFrame` or `csv.DictWriter` take it."""
        better = self.higher_is_better
        return [
            {"metric": name, "mean": s["mean"], "std": s["std"], "higher_is_better": better[name]}
            for name, s in _summaries(self.metrics).items()
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        result = {
            "metrics": _summaries(self.metrics),
            "seconds": self.seconds,
            "data": self.data,
            "config": self.config.to_dict(),
        }
        levels = [{"level": n, "metrics": _summaries(m)} for n, m in enumerate(self.levels, 1)]
        more = {"levels": levels, "acceptance": self.acceptance, "analysis": self.analysis}
        more |= {"rules": self.rules, "by_label": self.by_label(), "by_target": self.by_target()}
        return result | {key: value for key, value in more.items() if value}

    @functools.cached_property
    def acceptance(self) -> dict[str, Any] | None:
        """With `accept`: the share accepted, its accuracy, and the curve of one on the other.

        These are about the documents that an index and rules leave to the model, which
        `left_to_model` counts. `overall` then has the share and accuracy among all documents.
        """
        if (outcome := self.outcome) is None:
            return None
        whole, on = outcome.prediction, self.config.accept_on
        if whole.rulings is None or whole.accepted is None:
            return self._acceptance(outcome)
        left = left_to_model(whole.rulings, on)
        if not (count := len(whole.rulings[left])):
            return None
        right = whole.is_right(outcome.truth, on)[whole.accepted]
        overall = {
            "accepted": float(whole.accepted.mean()),
            "accuracy": float(right.mean()) if len(right) else None,
        }
        part = dataclasses.replace(outcome, truth=outcome.truth[left], prediction=whole.take(left))
        return (self._acceptance(part) or {}) | {"left_to_model": count, "overall": overall}

    @functools.cached_property
    def rules(self) -> list[dict[str, Any]]:
        """For the index and for each rule: how often it `fired`, and how often it was `right`."""
        return list(self.rulebook.call("report", self)) if self.rulebook and self.outcome else []

    def _acceptance(self, outcome: Outcome) -> dict[str, Any] | None:
        confidence, accepted = outcome.prediction.confidence, outcome.prediction.accepted
        reasons = outcome.prediction.reasons
        if confidence is None or accepted is None or reasons is None:
            return None
        right = outcome.prediction.is_right(outcome.truth, self.config.accept_on)
        order, n = np.argsort(-confidence, kind="stable"), len(right)
        counts = sorted({max(1, round(n * i / CURVE_POINTS)) for i in range(1, CURVE_POINTS + 1)})
        return {
            "target": self.config.accept,
            "on": self.config.accept_on,
            "accepted": float(accepted.mean()),
            "accuracy": float(right[accepted].mean()) if accepted.any() else None,
            "reasons": dict(Counter(filter(None, reasons))),
            **_by_level(outcome, self.table, right),
            "curve": [
                {"accepted": k / n, "accuracy": float(right[order[:k]].mean())} for k in counts
            ],
        }

    @functools.cached_property
    def analysis(self) -> dict[str, Any]:
        """The findings of every installed analysis that has something to say, by name."""
        return self._ask_analyses("analyse")

    def tables(self) -> list[tuple[list[str], list[list[str]]]]:
        """The header and rows of each table that an analysis adds to the printed result."""
        return list(self._ask_analyses("table").values())

    def _ask_analyses(self, method: str) -> dict[str, Any]:
        answers = {}
        for entry in registry.entries("analysis") if self.outcome else ():
            try:
                step = Step(entry, {})
                if method == "analyse" or step.abilities.table:
                    answers[registry.shortest_name(entry)] = step.call(method, self)
            except TextcatError as error:
                warnings.warn(str(error), stacklevel=3)
        return {name: answer for name, answer in answers.items() if answer is not None}


def _by_level(outcome: Outcome, table: LabelTable, right: NDArray[np.bool_]) -> dict[str, Any]:
    """Given parents: the share coded and right at each level, deepest first, and at some level."""
    prediction, truth = outcome.prediction, to_label_sets(outcome.truth, outcome.labels)
    if not table.parents or prediction.fallbacks is None:
        return {}
    depth = max(len(table.lineage(label)) for label in outcome.labels)
    by_level: dict[int, list[bool]] = {level: [] for level in range(depth, 0, -1)}
    by_level[depth] = right[prediction.accepted].tolist()
    for found, labels in zip(prediction.fallbacks, truth, strict=True):
        if found:
            is_right = any(found["label"] in table.lineage(label) for label in labels)
            by_level.setdefault(found["level"], []).append(is_right)

    def figures(answers: list[bool]) -> dict[str, Any]:
        accuracy = statistics.fmean(answers) if answers else None
        return {"coded": len(answers) / len(truth), "accuracy": accuracy}

    return {
        "levels": [{"level": level, **figures(answers)} for level, answers in by_level.items()],
        "any_level": figures([each for answers in by_level.values() for each in answers]),
    }


def _summaries(metrics: dict[str, list[float]]) -> dict[str, dict[str, Any]]:
    return {name: _summary(folds) for name, folds in metrics.items()}


def _summary(folds: Sequence[float]) -> dict[str, Any]:
    deviation = statistics.stdev(folds) if len(folds) > 1 else 0.0
    return {"mean": statistics.fmean(folds), "std": deviation, "folds": list(folds)}
