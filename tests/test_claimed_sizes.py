"""A model file that claims a size far beyond what it holds is refused before that is allocated."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from textcat_core import ModelError, Pipeline
from textcat_core.model.archive import Archive, write_archive

pytestmark = pytest.mark.filterwarnings("ignore:The model was made with")

MODELS = Path(__file__).parent / "released" / "format-1"
MANY = 300_000_000
MOST_BYTES = 20_000_000

# Each takes about a hundred bytes in a file.
TALL, WIDE = np.empty((MANY, 0), np.float32), np.empty((0, MANY), np.float32)
WIDE_CSR = sparse.csr_matrix((1, MANY), dtype=np.float32)


def wide(matrix):
    return sparse.csr_matrix((matrix.data, matrix.indices, matrix.indptr), (matrix.shape[0], MANY))


def edited(model, name, where, value, path):
    """A copy of a saved model with `value` at `where` in the step called `name`."""
    if model in ("cnn", "fdnn", "fnn"):
        pytest.importorskip("torch")
    source = MODELS / f"{model}.textcat"
    Pipeline.load(source)  # imports and compiles, so that neither is measured
    with source.open("rb") as file:
        archive = Archive(file)
        content = archive.unpack(archive.manifest)
    part = next(step for step in content["steps"] if step["name"] == name)
    *outer, key = where.split(".")
    for each in outer:
        part = part[each]
    assert key in part
    part[key] = value(part[key]) if callable(value) else value
    with path.open("wb") as file:
        write_archive(file, content)
    return path


@pytest.mark.parametrize(
    ("model", "name", "where", "value", "message"),
    [
        ("vgram", "vgram", "parameters.neurons", 1 << 22, "differs from its config"),
        ("vgram", "vgram", "parameters.synapses", 1 << 22, "differs from its config"),
        ("vgram-cor", "vgram-cor", "parameters.neurons", 300_000, "differs from its config"),
        ("cnn", "sequence", "parameters.length", MANY, "differs from its config"),
        ("knn", "knn", "state.features", wide, "more columns"),
        ("knn", "knn", "state.labels", wide, "more columns"),
        ("mlknn", "mlknn", "state.features", wide, "more columns"),
        ("title-match", "title-match", "state.titles", wide, "more columns"),
        ("vgram-cor", "vgram-cor", "state.features", wide, "more columns"),
        ("vgram", "vgram", "state.labels", wide, "more columns"),
        ("linear", "linear", "state.weights", wide, "more columns"),
        ("knn", "knn", "state.labels", TALL, "damaged"),
        ("knn", "knn", "state.features", TALL, "damaged"),
        ("knn", "knn", "state.features", WIDE, "damaged"),
        ("mlknn", "mlknn", "state.labels", TALL, "damaged"),
        ("mlknn", "mlknn", "parameters.k", MANY, "damaged"),
        ("title-match", "title-match", "state.titles", TALL, "damaged"),
        ("title-match", "title-match", "state.titles", WIDE, "damaged"),
        ("majority", "majority", "state.decisions", TALL[:1_000_000], "damaged"),
        ("rank", "rank", "state.habits.totals", WIDE, "damaged"),
        ("rank", "rank", "state.habits.together", WIDE_CSR, "damaged"),
        ("knn", "per-label", "state.thresholds", np.empty(MANY, "V0"), "damaged"),
        ("title-match", "cardinality", "state.weights", np.empty(MANY, "V0"), "damaged"),
        ("linear", "calibrated", "state.weights", np.empty(MANY, "V0"), "damaged"),
        ("fdnn", "fdnn", "state.inputs", MANY, "damaged"),
        ("fdnn", "fdnn", "parameters.hidden", [MANY, 8], "damaged"),
        ("cnn", "cnn", "parameters.kernel_size", MANY, "damaged"),
        ("fnn", "fnn", "parameters.hidden", MANY, "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_claimed_size_is_refused_at_once(model, name, where, value, message, tmp_path):
    path = edited(model, name, where, value, tmp_path / "bad.textcat")
    tracemalloc.start()
    try:
        with pytest.raises(ModelError, match=message):
            Pipeline.load(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < MOST_BYTES
