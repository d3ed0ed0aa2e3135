"""What each provisional kind of component must have. Nothing imports or inherits from these.

The optional members that they name are described in `Abilities`. A kind that has `fit` also has
a state, as any component that learns does.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from concurrent import futures
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from textcat_core.contracts.context import Context, Features
from textcat_core.contracts.fields import FieldExamples, Fields
from textcat_core.contracts.formats import ReadOptions
from textcat_core.contracts.prediction import Prediction
from textcat_core.contracts.ruling import Ruling
from textcat_core.contracts.shortlist import Scores, Shortlist
from textcat_core.contracts.survey import Survey

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.data.labels import LabelMap, LabelTable
    from textcat_core.evaluation.results import Evaluation


class Decision(Protocol):
    """Scores to label sets. Optional: `fit`, `tune` and `reads_truth`."""

    def decide(self, prediction: Prediction) -> sparse.csr_matrix:
        """An indicator matrix, documents × labels."""


class Confidence(Protocol):
    """The chance that an answer is right. It has the parameters `accept` and `on`.

    It finds the documents' texts in `prediction.texts`, but in `learn` only if it has `conceal`.
    Also optional: `familiar`, `misspelt`, `fallback`, `accepts_empty`, `cutoff_for`, `describe`
    and `check_batch`.
    """

    cutoff: float | None
    """After `fit`: the lowest confidence that is accepted. None accepts nothing."""

    def fit(
        self, prediction: Prediction, Y: sparse.csr_matrix, context: Context | None = None
    ) -> Self:
        """Learn from held-out documents. The context has `texts`, `text_groups` and `copies`.

        A further argument named `members` gets those documents' `MemberScores`.
        """

    def confidence(self, prediction: Prediction) -> NDArray[np.float64]:
        """Each document's chance of being right."""

    def summary(self) -> dict[str, Any]:
        """JSON values, which `Pipeline.info` gives as `acceptance`."""


class Rescorer(Protocol):
    """Corrects the combined scores by the documents' fields. It has a state.

    New scores are an array shaped like the shortlist's `values`. Optional: `familiar`, `explain`
    and `describe`.
    """

    def fit_transform(
        self, scores: Shortlist, examples: FieldExamples, context: Context | None = None
    ) -> Scores:
        """Learn, and rescore `examples.held` by fits that did not see their groups.

        `scores` are of those rows, of which there may be none.
        """

    def rescore(self, scores: Shortlist, fields: Fields, context: Context | None = None) -> Scores:
        """The new scores."""

    def conceal(self, fields: Fields) -> Fields:
        """What a model that can learn keeps of the fields. Every method takes it in their place."""


class Rulebook(Protocol):
    """Reads an index and rules, and gives documents a `Ruling`. Its state holds the two tables.

    The core applies the rulings, and other components see them as `prediction.rulings`. `index`
    and `rules` come as the user gave them, or as None.
    """

    columns: Sequence[str]
    """After `fit`: the names in `Corpus.fields` that the rules look at."""

    def columns_of(self, rules: object, lang: str | None) -> list[str]:
        """Those names before `fit`, so that the reader keeps their columns."""

    def size_of(self, index: object, corpus: "Corpus", lang: str | None) -> int:
        """The number of rows in the index, which a preset gets as `phrases`."""

    def fit(
        self, corpus: "Corpus", *, index: object, rules: object, single: bool, lang: str | None
    ) -> Self:
        """Read the tables, and check them against the training documents."""

    def check(self, corpus: "Corpus") -> None:
        """Remark on the further training documents that `learn` was given."""

    def apply(
        self, texts: Sequence[str], fields: Mapping[str, Sequence[str]]
    ) -> tuple[list[str], list[Ruling | None]]:
        """The texts as the model is to read them, and each one's ruling."""

    def expand(self, texts: Sequence[str]) -> list[str]:
        """Only the first part of `apply`, for titles and phrases."""

    def labels(self) -> list[str]:
        """Every label that it can give."""

    def phrases(self) -> Sequence[tuple[str, Sequence[str]]]:
        """Each phrase of the index, with its labels."""

    def unrepeated(
        self, rulings: Sequence[Ruling | None], label_sets: Sequence[Sequence[str]]
    ) -> list[int]:
        """The positions of the phrases that no training document repeats. Every fit learns them."""

    def report(self, evaluation: "Evaluation") -> list[dict[str, Any]]:
        """How the rules did, as dicts with `rule`, `fired`, `right` and `wrong_ids`."""

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """What `Pipeline.tables` returns."""


class UncodedClassifier(Protocol):
    """What the classifier with the role `uncoded` has besides a classifier's methods.

    The core puts it before the other members. It reads the first of their representations that
    has `encode`, or else its own default, fitted once on the uncoded texts. The combiner with the
    same role takes the parameters `others`, which is the config's own combiner, and `weight`.
    """

    def fewest_texts(self, labels: int) -> int:
        """With fewer uncoded texts than this, it is not used."""

    def survey(
        self,
        X: Features,
        Y: sparse.csr_matrix,
        uncoded: Features,
        scores: Scores | None,
        context: Context | None = None,
    ) -> Survey:
        """Look at the uncoded texts once, before any document's label is seen.

        `X` and `Y` hold only titles, notes and phrases. `scores` are what the other members give
        the uncoded texts after training on those rows.
        """

    def last_survey(self) -> Survey:
        """The survey that it was fitted with, also after `set_state`. `learn` needs it."""


class Analysis(Protocol):
    """A further finding about an evaluation. A fault in it is only a warning. Optional: `table`."""

    def analyse(self, evaluation: "Evaluation") -> dict[str, Any] | None:
        """JSON values, which `--json` shows under `analysis`.

        `evaluation.outcome` has the tested documents' `ids`, `texts`, `labels`, `truth` and
        `prediction`.
        """


class Reader(Protocol):
    """An input format. `source` is a path, or `-` for standard input.

    Optional: `preview`, `read_labels`, `read_sheets` and `map_labels`.

    The reader named `frame` gets a data frame as `source`, and has two more methods.
    `label(corpus, labels, options)` attaches labels that came apart from the texts, and
    `extend(frame, predictions)` returns the frame with the predictions as further columns.
    """

    def read(self, source: str, options: ReadOptions) -> "Corpus":
        """Labelled documents, with None for labels that were left blank."""

    def stream(self, source: str, options: ReadOptions) -> Iterator["Corpus"]:
        """The documents to predict, in order, in batches of bounded size."""


class Writer(Protocol):
    """An output format. The `tags` of its `Component` name the results that it writes.

    The tag `predictions` brings a `PredictedBatches`, and `table` an `OutputTable`. `evaluation`,
    `comparison`, `tuning` and `counts` each bring the class of that name.
    """

    def write(self, result: Any, file: BinaryIO) -> None:
        """Write to a file that the core then renames into place."""


class Reconciler(Protocol):
    """Decides which labels, and which documents, are the same.

    With none installed, only equal labels are the same, and no document replaces another.
    """

    def match_labels(self, corpus: "Corpus", known: set[str]) -> "Corpus":
        """The corpus with one spelling for each label."""

    def match_table(self, corpus: "Corpus", table: "LabelTable") -> "LabelTable":
        """The table in the spellings of `corpus.label_rules.fixed`."""

    def recode(
        self,
        corpus: "Corpus",
        label_map: "LabelMap",
        known: Collection[str] | None = None,
        edition: str | None = None,
    ) -> "Corpus":
        """Apply the map, and record it in `label_rules`. `known` are a model's labels.

        A code that the map splits goes to the corpus's `splits`.
        """

    def guess(self, corpus: "Corpus", lang: str | None) -> "Corpus":
        """Keep one candidate of each split and add it to the labels, or leave its document out."""

    def merge(
        self, parts: Sequence["Corpus"], keys: Sequence[NDArray[np.uint64]], replace: bool
    ) -> tuple["Corpus", NDArray[np.intp]]:
        """One corpus, and the positions in `concatenate(parts)` that it keeps.

        `keys` has a hash for each document of each part.
        """


class Dataset(Protocol):
    """A corpus known by name.

    Optional: `lang`; and `terms` and the class method `cache_path()`, for `textcat datasets`.
    """

    def load(self) -> "Corpus":
        """The documents, with `test` set if they have a fixed split."""


class Preset(Protocol):
    """Chooses a config to suit the corpus, as `auto` does."""

    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        """A dict shaped like a config file. Its key `recipe` may tell `inspect` what it chose.

        The statistics are:

        - `documents`, `labels`, `labels_per_document`, and `commonest_share`, which is the share
          of the documents that have the commonest label;
        - `input` (`texts` or `features`), `dense`, `median_words` and `multiline_share`;
        - `titles`, `parents` and `notes`, which say whether the label table has any;
        - the counts `noted_labels`, `titled_labels`, `titled_uses`, `titled_unused` and
          `titled_used_once`, in which near copies count once;
        - `shortlist`, which says whether scores are cut, and `phrases`, the size of an index.
        """


class Executor(Protocol):
    """A place other than this process to run fits and batches."""

    def connect(self, address: str) -> futures.Executor:
        """The core enters the result as a context manager."""
