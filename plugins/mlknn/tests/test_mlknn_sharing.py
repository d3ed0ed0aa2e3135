import numpy as np
import pytest
from scipy import sparse

from textcat_core import registry
from textcat_mlknn import sharing
from textcat_mlknn.search import Index


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
def test_only_another_knn_with_the_same_question_is_spared_its_search(monkeypatch, form):
    rng, searches, search = np.random.default_rng(0), [], Index.nearest
    X, other, queries = (form(rng.random((70, 8))) for _ in range(3))
    Y = rng.random((70, 3)) < 0.4
    monkeypatch.setattr(sharing, "_waiting", {})
    monkeypatch.setattr(Index, "nearest", lambda *given: searches.append(1) or search(*given))

    def scores(spec, X=X, queries=queries):
        return registry.create("classifier", spec).fit(X, Y).scores(queries)

    alone = scores("knn:score=best")
    scores("knn:score=best")
    scores("knn:k=5")
    scores("knn", X=other)
    scores("knn", queries=other)
    assert len(searches) == 5
    scores("knn")
    assert len(searches) == 5
    scores("knn:power=2")
    np.testing.assert_array_equal(scores("knn:score=best"), alone)
    assert len(searches) == 6
