"""Multi-label text categorization. Names load on first use, so importing this is cheap."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from textcat_core.data.contracts import FormattedNumber, PredictedBatches, ReadOptions
    from textcat_core.data.corpus import Corpus
    from textcat_core.data.labels import LabelMap, LabelSpace, LabelTable
    from textcat_core.data.merging import merge_corpora
    from textcat_core.data.reading import read_corpus, read_label_table, stream_corpus
    from textcat_core.data.recoding import recode_labels
    from textcat_core.data.writing import Output, OutputTable
    from textcat_core.errors import (
        ConfigError,
        DataError,
        ModelError,
        PluginError,
        TextcatError,
        note,
    )
    from textcat_core.evaluation.results import Evaluation
    from textcat_core.model.config import Config
    from textcat_core.model.context import Context
    from textcat_core.model.contracts import (
        Classifier,
        Combiner,
        Explanation,
        MemberScores,
        Metric,
        Preprocessor,
        Representation,
    )
    from textcat_core.model.prediction import Prediction
    from textcat_core.model.shortlist import Shortlist
    from textcat_core.pipeline import Pipeline, cross_validate, evaluate
    from textcat_core.plugin.hooks import API_VERSION, Component, hookimpl
    from textcat_core.plugin.parameters import check_parameters, param
    from textcat_core.plugin.registry import registry
    from textcat_core.plugin.spec import Spec

__all__ = [
    "API_VERSION",
    "Classifier",
    "Combiner",
    "Component",
    "Config",
    "ConfigError",
    "Context",
    "Corpus",
    "DataError",
    "Evaluation",
    "Explanation",
    "FormattedNumber",
    "LabelMap",
    "LabelSpace",
    "LabelTable",
    "MemberScores",
    "Metric",
    "ModelError",
    "Output",
    "OutputTable",
    "Pipeline",
    "PluginError",
    "PredictedBatches",
    "Prediction",
    "Preprocessor",
    "ReadOptions",
    "Representation",
    "Shortlist",
    "Spec",
    "TextcatError",
    "check_parameters",
    "cross_validate",
    "evaluate",
    "hookimpl",
    "merge_corpora",
    "note",
    "param",
    "read_corpus",
    "read_label_table",
    "recode_labels",
    "registry",
    "stream_corpus",
]

_MODULES = {
    "data.contracts": "FormattedNumber PredictedBatches ReadOptions",
    "data.corpus": "Corpus",
    "data.labels": "LabelMap LabelSpace LabelTable",
    "data.merging": "merge_corpora",
    "data.reading": "read_corpus read_label_table stream_corpus",
    "data.recoding": "recode_labels",
    "data.writing": "Output OutputTable",
    "errors": "ConfigError DataError ModelError PluginError TextcatError note",
    "evaluation.results": "Evaluation",
    "model.config": "Config",
    "model.context": "Context",
    "model.contracts": (
        "Classifier Combiner Explanation MemberScores Metric Preprocessor Representation"
    ),
    "model.prediction": "Prediction",
    "model.shortlist": "Shortlist",
    "pipeline": "Pipeline cross_validate evaluate",
    "plugin.hooks": "API_VERSION Component hookimpl",
    "plugin.parameters": "check_parameters param",
    "plugin.registry": "registry",
    "plugin.spec": "Spec",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names.split():
                return getattr(importlib.import_module(f"{__name__}.{module}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
