"""Everything that the core asks of a component besides its required methods."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")
CutoffFor = Callable[[float], float | None]


class _Attribute(Generic[T]):
    """The component's attribute of the same name, or a default."""

    def __init__(self, default: T) -> None:
        self._default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, abilities: "Abilities", owner: type) -> T:
        return getattr(abilities.component, self._name, self._default)


class _Method(_Attribute[bool]):
    """Whether the component has a method of the same name."""

    def __init__(self) -> None:
        super().__init__(False)

    def __get__(self, abilities: "Abilities", owner: type) -> bool:
        return callable(super().__get__(abilities, owner))


class Abilities:
    """A component's optional methods and its attributes. Each may be left out on its own.

    Each is read when it is asked for, so it may depend on the parameters or on `fit`.
    """

    def __init__(self, component: object) -> None:
        self.component = component

    # Any component that learns
    fit = _Method()
    """`fit(inputs, Y, context=None)`. Combiners, decisions and confidences get held-out scores."""
    get_state = _Method()
    """`get_state()`: what `fit` learned, as JSON values, arrays and CSR matrices."""
    set_state = _Method()
    """`set_state(state, version)`: restores that from a file."""
    state_version = _Attribute(1)
    """A model saved with a higher one is refused."""
    narrow_state = _Attribute(False)
    """Whether no matrix in its state has more columns than there are features or labels.

    If true, a model file with a wider one is refused before `set_state`."""

    # Representations
    output = _Attribute("sparse")
    """The form of its features: `sparse`, `dense`, `sequence` or `bytes`."""
    fit_transform = _Method()
    """`fit_transform(texts, Y)`: a faster way to do both."""
    encode = _Method()
    """`encode(texts)`: features that do not depend on `fit`, used in place of `transform`.

    Training calls it once for each distinct text, and never on a cluster's workers. Its features
    count as known words only if no member has other features."""
    conceal = _Method()
    """`conceal(texts)`: the bytes that a model which can learn saves in place of each text.

    They must not depend on `fit`, and every method that takes texts must take them as well.
    A confidence may have this method too."""
    lemmas = _Attribute(True)
    """Whether `--lang` puts a lemmatizer before it."""
    subword = _Attribute(False)
    """Whether a text may have features and yet no known word.

    Such features do count as known words where no member has whole words, and where a model with
    titles decides by `top:k=1`, as with `--single`."""

    # Classifiers
    inputs = _Attribute[Sequence[str]](("sparse", "dense"))
    """The forms of features that it takes."""
    default_representation = _Attribute[str | None](None)
    """Used without `--rep`."""
    keeps_documents = _Attribute(False)
    """Whether fitting only stores the documents, so that `learn` can add to them."""
    takes_weights = _Attribute[bool | None](None)
    """Whether `fit` reads `context.weights`. If not, a user who gives weights is told so.

    False, unlike None, says that it would with other parameters."""
    trains_once = _Attribute(False)
    """Whether it is too slow to be fitted for each inner fold.

    It is then fitted once, on most of the documents, and only the rest get held-out scores."""
    explain = _Method()
    """`explain(X, pairs, context=None)`: an `Explanation` of (row of X, label) pairs.

    A rescorer's is `explain(scores, fields, pairs)`, and gives for each pair the names of the
    fields that spoke for it."""
    top_scores = _Method()
    """`top_scores(X, k, context=None)`: a CSR matrix with about the `k` best scores of each row.

    A combiner's takes `members` and reads `members.shortlists`, as its `fit` then must."""

    # Combiners
    default_decision = _Attribute[str | None](None)
    """Used without `--decision`."""
    min_members = _Attribute(1)
    """The fewest members that it combines."""
    takes_gaps = _Attribute(False)
    """Whether `fit` takes documents that the last member, which `trains_once`, did not score.

    That member's scores for them are 0. It applies only where no other member `trains_once`."""
    cross_fits = _Attribute(2)
    """The folds in which it is refitted to give the decision held-out scores."""

    # Decisions
    reads_truth = _Attribute(False)
    """Whether it is `decide(prediction, truth)`, and so serves only evaluation."""
    tune = _Method()
    """`tune(prediction, Y)`: `fit` with no safeguard or warning, for one member of an ensemble.

    The error analysis uses the default decision's to give each member its own threshold."""

    # Confidences
    cutoff = _Attribute[float | None](None)
    """The lowest confidence that is accepted. None accepts nothing."""
    cutoff_for = _Attribute[CutoffFor | None](None)
    """After `fit`: a picklable function from any target to the `cutoff` that it would have got."""
    accepts_empty = _Attribute(True)
    """Whether an answer with no label may be accepted."""
    familiar = _Method()
    """`familiar(prediction)`: whether each document is like those it was trained on.

    A further argument named `members` gets their `MemberScores`. A rescorer's is
    `familiar(fields)`. A document that is unfamiliar goes to review."""
    misspelt = _Method()
    """`misspelt(prediction)`: whether only typing errors keep each document under the cut-off."""
    fallback = _Method()
    """`fallback(prediction, context)`: each document's coarser label, or None.

    A coarser label is a dict with `label`, `level` and `confidence`."""
    describe = _Method()
    """`describe()`: sentences that training prints, on a confidence's promise or on the fields."""
    check_batch = _Method()
    """`check_batch(documents, unfamiliar)`: gets those counts after a file, and may warn."""

    # Rulebooks
    columns = _Attribute[Sequence[str]](())
    """The names in `Corpus.fields` that its rules look at."""

    # Metrics
    higher_is_better = _Attribute(True)
    """Whether a metric's higher values are the better ones."""

    # Analyses
    table = _Method()
    """`table(evaluation)`: a header and rows to print under the metrics, or None."""

    # Readers and data sets
    read_labels = _Method()
    """`read_labels(source, options)`: a `LabelTable`, with its `reading`."""
    read_sheets = _Method()
    """`read_sheets(source, options, is_name)`: what the function of that name returns."""
    map_labels = _Method()
    """`map_labels(source, options, corpus)`: the corpus recoded by the table in `source`.

    A model remembers that map if the reconciler's `recode` applied it."""
    preview = _Method()
    """`preview(source, options)`: what `preview_table` returns, or some of its keys."""
    lang = _Attribute[str | None](None)
    """A data set's language."""
