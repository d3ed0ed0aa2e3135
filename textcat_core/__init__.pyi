from .contracts.components import (
    Classifier,
    Combiner,
    Explanation,
    MemberScores,
    Metric,
    Preprocessor,
    Representation,
)
from .contracts.context import Context
from .contracts.formats import FormattedNumber, PredictedBatches, ReadOptions
from .contracts.prediction import Prediction
from .contracts.shortlist import Shortlist
from .data.corpus import Corpus
from .data.labels import LabelMap, LabelSpace, LabelTable
from .data.merging import concatenate, merge_corpora
from .data.reading import read_corpus, read_label_table, stream_corpus
from .data.writing import Output, OutputTable
from .errors import (
    ConfigError,
    DataError,
    ModelError,
    PluginError,
    TextcatError,
    note,
    some,
)
from .evaluation.held_out import HeldOut
from .evaluation.results import Evaluation
from .model.config import Config
from .model.head import cross_fit
from .pipeline import Pipeline, cross_predict, cross_validate, evaluate
from .plugin.hooks import API_VERSION, Component, hookimpl
from .plugin.parameters import check_parameters, param
from .plugin.registry import registry
from .plugin.spec import Spec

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
    "HeldOut",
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
    "concatenate",
    "cross_fit",
    "cross_predict",
    "cross_validate",
    "evaluate",
    "hookimpl",
    "merge_corpora",
    "note",
    "param",
    "read_corpus",
    "read_label_table",
    "registry",
    "some",
    "stream_corpus",
]
