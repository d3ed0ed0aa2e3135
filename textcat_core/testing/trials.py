"""How each kind of component is fitted and applied, and what it must declare and return."""

import copy
import dataclasses
import functools
import math
import numbers
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from textcat_core.contracts.components import MemberScores
from textcat_core.contracts.context import Context
from textcat_core.contracts.prediction import Prediction
from textcat_core.data.identity import hash_texts
from textcat_core.plugin.parameters import parameters_of
from textcat_core.plugin.step import Step
from textcat_core.testing.comparing import require
from textcat_core.testing.samples import TEST, TOPICS, TRAIN, Sample, features

FORMS = ("sparse", "dense", "sequence", "bytes")
SEED = 7
ROUNDING = 1e-5


@dataclasses.dataclass(frozen=True)
class Subject:
    """The component under test."""

    cls: type
    make: Callable[[], Any]
    """A new component that is not fitted."""

    @classmethod
    def of(cls, component: Any, kind: str) -> Self:
        if isinstance(component, str):
            step = Step.create(kind, component)
            return cls(step.entry.load(), lambda: step.fresh().component)
        if isinstance(component, type):
            return cls(component, component)
        own: type = type(component)
        if dataclasses.is_dataclass(component):
            values = {name: getattr(component, name) for name in parameters_of(own)}
            return cls(own, functools.partial(own, **values))
        return cls(own, functools.partial(copy.deepcopy, component))

    def has(self, method: str) -> bool:
        return method in dir(self.cls) and callable(getattr(self.cls, method))

    def declares(self, name: str, default: Any = None) -> Any:
        return getattr(self.make(), name, default)


class Trial:
    """One component on one form of input. Every call gets inputs of its own."""

    methods: ClassVar[tuple[str, ...]]
    """The methods that it must have; the first gives its output."""
    takes_context: ClassVar[tuple[str, ...]] = ()
    by_document: ClassVar[bool] = True

    def __init__(self, subject: Subject, form: str = "") -> None:
        self.subject, self.form = subject, form

    @classmethod
    def every(cls, subject: Subject) -> list[Self]:
        return [cls(subject)]

    @property
    def learns(self) -> bool:
        return self.subject.has("fit")

    @functools.cached_property
    def fitted(self) -> Any:
        return self.fit(TRAIN)

    @functools.cached_property
    def expected(self) -> Any:
        return self.apply(self.fitted, TEST)

    def fit(self, sample: Sample, component: Any = None, threads: int = 1) -> Any:
        component = self.subject.make() if component is None else component
        if self.learns:
            inputs = self.training(sample)
            returned = self.call(component, "fit", inputs, self.context(sample, threads))
            require(returned is component, "fit does not return self")
        return component

    def apply(self, component: Any, sample: Sample, threads: int = 1) -> Any:
        """The component's output, checked."""
        context = self.context(None, threads)
        output = self.call(component, self.methods[0], self.inputs(sample), context)
        self.check_output(output, sample, component)
        return output

    def call(self, component: Any, method: str, inputs: tuple[Any, ...], context: Context) -> Any:
        keywords = {"context": context} if method in self.takes_context else {}
        return getattr(component, method)(*inputs, **keywords)

    def context(self, training: Sample | None, threads: int = 1) -> Context:
        return Context(
            seed=SEED,
            threads=threads,
            label_frequencies=(training or TRAIN).truth.sum(axis=0),
            groups=training.keys if training else None,
            make_titles=functools.partial(features, TOPICS, self.form) if self.form else None,
        )

    def training(self, sample: Sample) -> tuple[Any, ...]:
        return self.inputs(sample)[0], sample.Y

    def inputs(self, sample: Sample) -> tuple[Any, ...]:
        return (list(sample.texts),)

    def check_declarations(self) -> None:
        for method in self.methods:
            require(self.subject.has(method), f"it has no method {method}")

    def check_output(self, output: Any, sample: Sample, component: Any) -> None:
        """Check scores. A kind that returns something else overrides this."""
        shape, method = sample.truth.shape, self.methods[0]
        require(
            isinstance(output, np.ndarray) and output.shape == shape,
            f"{method} returned {describe(output)}, not a dense array of shape {shape}",
        )
        require(not np.isnan(output).any(), f"{method} returned NaN")
        low, high = output.min(), output.max()
        require(
            low >= -ROUNDING and high <= 1 + ROUNDING,
            f"{method} returned values from {low:g} to {high:g}, outside [0, 1]",
        )
        require(output.dtype == np.float32, f"{method} returned {output.dtype}, not float32")


class PreprocessorTrial(Trial):
    methods = ("transform",)

    def check_declarations(self) -> None:
        super().check_declarations()
        require(not self.learns, "it has a method fit, but a preprocessor is never fitted")

    def check_output(self, output: Any, sample: Sample, component: Any) -> None:
        n = len(sample.texts)
        require(
            isinstance(output, list) and [isinstance(text, str) for text in output] == [True] * n,
            f"transform returned {describe(output)}, not a list of {n} texts",
        )


class RepresentationTrial(Trial):
    methods = ("transform", "fit", "feature_names")

    def check_declarations(self) -> None:
        super().check_declarations()
        require(
            self.subject.declares("output") in FORMS,
            f"its class attribute output must be one of {FORMS}",
        )

    def check_output(self, output: Any, sample: Sample, component: Any) -> None:
        form, n = component.output, len(sample.texts)
        is_sparse = form == "sparse"
        require(
            (sparse.issparse(output) if is_sparse else isinstance(output, np.ndarray))
            and output.ndim == 2
            and output.shape[0] == n,
            f"transform returned {describe(output)}, not a {form} matrix with {n} rows",
        )
        values = output.tocsr().data if is_sparse else output
        require(
            values.dtype.kind in "biuf" and np.isfinite(values).all(),
            "transform returned values that are NaN, infinite or not numbers",
        )
        require(
            form != "sequence" or (values.dtype.kind in "iu" and values.min(initial=0) >= 0),
            "transform returned word ids that are negative or not whole numbers",
        )


class ClassifierTrial(Trial):
    methods = ("scores", "fit")
    takes_context = ("fit", "scores")

    @classmethod
    def every(cls, subject: Subject) -> list[Self]:
        return [cls(subject, form) for form in subject.declares("inputs")]

    def inputs(self, sample: Sample) -> tuple[Any, ...]:
        return (features(sample.texts, self.form),)

    def check_declarations(self) -> None:
        super().check_declarations()
        declares = self.subject.declares
        inputs = declares("inputs")
        require(
            isinstance(inputs, tuple | list) and inputs and set(inputs) <= set(FORMS),
            f"its class attribute inputs must be a tuple of some of {FORMS}",
        )
        require(
            isinstance(declares("default_representation"), str),
            "its class attribute default_representation must name one, such as 'tfidf'",
        )
        require(
            isinstance(declares("keeps_documents"), bool),
            "its class attribute keeps_documents must be True or False",
        )


class CombinerTrial(Trial):
    methods = ("combine",)
    takes_context = ("fit", "combine")

    def inputs(self, sample: Sample) -> tuple[Any, ...]:
        members = max(3, self.subject.declares("min_members", 1))
        return (MemberScores([sample.scores(m) for m in range(members)], sample.lengths),)


class MetricTrial(Trial):
    methods = ("__call__",)
    by_document = False

    def inputs(self, sample: Sample) -> tuple[Any, ...]:
        scores = sample.scores()
        return sample.Y, predicted(sample, scores, scores >= 0.45)

    def check_declarations(self) -> None:
        super().check_declarations()
        require(
            isinstance(self.subject.declares("higher_is_better"), bool),
            "its class attribute higher_is_better must be True or False",
        )

    def check_output(self, output: Any, sample: Sample, component: Any) -> None:
        require(
            isinstance(output, numbers.Real) and math.isfinite(output),
            f"it returned {describe(output)}, not a finite number",
        )


class DecisionTrial(Trial):
    methods = ("decide",)
    takes_context = ("fit",)

    def inputs(self, sample: Sample) -> tuple[Any, ...]:
        truth = [sample.Y] if self.subject.declares("reads_truth") else []
        return predicted(sample, sample.scores()), *truth

    def check_output(self, output: Any, sample: Sample, component: Any) -> None:
        require(
            getattr(output, "shape", None) == sample.truth.shape,
            f"decide returned {describe(output)}, not a matrix of shape {sample.truth.shape}",
        )
        values = output.tocsr().data if sparse.issparse(output) else output
        require(np.isin(values, (0, 1)).all(), "decide returned values other than 0 and 1")


TRIALS: dict[str, type[Trial]] = {
    "preprocessor": PreprocessorTrial,
    "representation": RepresentationTrial,
    "classifier": ClassifierTrial,
    "combiner": CombinerTrial,
    "metric": MetricTrial,
    "decision": DecisionTrial,
}


def predicted(sample: Sample, scores: Any, sets: Any = None) -> Prediction:
    return Prediction(scores, sets, sample.lengths, sample.keys, hash_texts(TOPICS).copy())


def describe(value: Any) -> str:
    if value is None or isinstance(value, numbers.Number):
        return str(value)
    if hasattr(value, "shape"):
        return f"{type(value).__name__} of shape {tuple(value.shape)}"
    size = f" of {len(value)}" if isinstance(value, list | tuple) else ""
    return f"{type(value).__name__}{size}"
