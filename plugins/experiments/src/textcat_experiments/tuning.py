"""A grid search that is judged on training documents alone."""

import dataclasses
import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from textcat_core import (
    Config,
    ConfigError,
    Corpus,
    DataError,
    Evaluation,
    LabelTable,
    Pipeline,
    cross_validate,
    read_label_table,
    registry,
)
from textcat_experiments.grid import Grid, expand, written
from textcat_experiments.methods import Make

DEFAULT_METRIC = "ranking-loss"
DEFAULT_VALIDATION = 0.2
_TIES_NAMED = 10

_RESOLVED = dict.fromkeys(("clf", "lang", "pre", "rep", "titles", "combiner", "decision"))
"""Options that a resolved config already holds, and that would override the grid's values."""


@dataclass(frozen=True, eq=False)
class Point:
    parameters: dict[str, Any]
    evaluation: Evaluation

    @property
    def written(self) -> dict[str, str]:
        """The values as the command line writes them."""
        return {key: written(value) for key, value in self.parameters.items()}

    @property
    def acceptance(self) -> dict[str, Any]:
        """With `accept`: the share `accepted`, its `accuracy`, and if that `missed` the target."""
        row = self.evaluation.at_own_target
        return {key: row[key] for key in ("accepted", "accuracy", "missed")} if row else {}

    @property
    def name(self) -> str:
        return " ".join(f"{key}={value}" for key, value in self.written.items())


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    metric: str
    points: list[Point]
    best: Point
    """The first of the points with the best mean."""
    test: Evaluation | None
    """The best config alone, fitted on all the training data and measured on `test`."""

    def __repr__(self) -> str:
        value = self.best.evaluation.mean(self.metric)
        return f"<Tuning {self.best.parameters}: {self.metric} {value:.4f}>"

    @property
    def config(self) -> Config:
        """The best point's, for `Pipeline(config=…)`."""
        return self.best.evaluation.config

    @property
    def ties(self) -> list[Point]:
        """The other points that are as good as the best."""
        best = self.best.evaluation.mean(self.metric)
        others = (point for point in self.points if point is not self.best)
        return [point for point in others if math.isclose(point.evaluation.mean(self.metric), best)]

    def describe_ties(self) -> str:
        if len(self.ties) + 1 == len(self.points) > 1:
            return f"Every point has the same {self.metric}: try another --metric."
        if not (names := [point.name for point in self.ties]):
            return ""
        more = f"; and {len(names) - _TIES_NAMED} more" if len(names) > _TIES_NAMED else ""
        return (
            f"{len(names) + 1} points tie for the best {self.metric}: {self.best.name}, which is "
            f"taken; {'; '.join(names[:_TIES_NAMED])}{more}."
        )

    def to_rows(self) -> list[dict[str, Any]]:
        """A row per point: its parameters, each metric's mean, and whether it is `best` or ties.

        One of those is `taken`.
        """
        best = {self.best, *self.ties}
        return [
            point.parameters
            | {name: point.evaluation.mean(name) for name in point.evaluation.metrics}
            | point.acceptance
            | {"best": point in best, "taken": point is self.best}
            for point in self.points
        ]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        points = []
        for point in self.points:
            measured = point.evaluation.to_dict()
            points.append(
                {"parameters": point.parameters}
                | {k: measured[k] for k in ("metrics", "seconds")}
                | point.acceptance
            )
        return {
            "metric": self.metric,
            "best": points[self.points.index(self.best)],
            "ties": [point.parameters for point in self.ties],
            "config": self.config.to_dict(),
            "data": self.best.evaluation.data,
            "points": points,
        } | ({"test": self.test.to_dict()} if self.test else {})


def tune(
    corpus: Corpus,
    grid: Grid,
    *,
    metric: str = DEFAULT_METRIC,
    validation: float | None = None,
    folds: int | None = None,
    test: Corpus | None = None,
    metrics: str | Sequence[str] = "default",
    **options: Any,
) -> Tuning:
    """Find the best point of `grid`, such as `{"clf.k": [1, 10, 100]}`, by `metric`.

    `options` are those of `Pipeline` (`clf`, `lang`, …). Points are judged on a `validation`
    share of `corpus` (0.2) or on `folds` of it. Only the best is then measured on `test`.
    """
    search = Search(grid, metric, metrics, validation, folds)
    return search.run(corpus, test, functools.partial(Pipeline, **options), options)


@dataclass(frozen=True)
class Search:
    grid: Grid
    metric: str
    metrics: str | Sequence[str]
    validation: float | None
    folds: int | None

    def __post_init__(self) -> None:
        registry.create("metric", self.metric)
        if self.validation is not None and self.folds is not None:
            raise ConfigError("Give either --validation or --folds.")
        if self.validation is not None and not 0 < self.validation < 1:
            raise ConfigError(f"--validation is a share between 0 and 1; got {self.validation}.")

    def run(
        self, corpus: Corpus, test: Corpus | None, make: Make, options: Mapping[str, Any]
    ) -> Tuning:
        base = make().resolve(corpus)
        grid = expand(self.grid, base)
        table = _label_table(base, options)
        pipelines = [make(**_RESOLVED, config=config, labels=table) for _, config in grid]
        # The configs hold their lemmatizers already, and a data set's test part is not for tuning.
        corpus = dataclasses.replace(corpus, lang=None, test=None).without_blanks(base.unlabelled)
        others = [self.metrics] if isinstance(self.metrics, str) else self.metrics
        metrics = ",".join([self.metric, *others])
        train, held = (corpus, None) if self.folds is not None else self._split(corpus, base.seed)
        results = cross_validate(
            train,
            pipelines,
            folds=self.folds,
            test=held,
            metrics=metrics,
            details=bool(base.accept),
        )
        points = [Point(values, result) for (values, _), result in zip(grid, results, strict=True)]
        metric = next(iter(results[0].metrics))
        pick = max if results[0].higher_is_better[metric] else min
        best = pick(points, key=lambda point: point.evaluation.mean(metric))
        tested = None
        if test is not None:
            winner = pipelines[points.index(best)]
            [tested] = cross_validate(corpus, winner, test=test, metrics=metrics)
        return Tuning(metric, points, best, tested)

    def _split(self, corpus: Corpus, seed: int) -> tuple[Corpus, Corpus]:
        if len(set(corpus.split_keys().tolist())) < 2:
            what = "groups" if any(corpus.groups) else "distinct documents"
            raise DataError(f"{corpus.name} has too few {what} to set any aside.")
        train, held = corpus.split(self.validation or DEFAULT_VALIDATION, seed)
        return train, dataclasses.replace(held, name="a validation part")


def _label_table(config: Config, options: Mapping[str, Any]) -> LabelTable | None:
    """Read here, since the language that helps to guess its encoding is not in the config."""
    given = options.get("labels") or config.label_file
    if given is None or isinstance(given, LabelTable):
        return given
    return read_label_table(given, lang=options.get("lang"))
