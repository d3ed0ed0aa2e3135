import numpy as np
import pytest

from textcat_core import ConfigError, DataError, MemberScores, Pipeline, read_corpus, registry
from textcat_core.testing import check_component


def members(*scores):
    return MemberScores([np.array(s, dtype=np.float32) for s in scores], np.ones(len(scores[0])))


@pytest.mark.parametrize("name", ["average", "majority", "rank"])
def test_keeps_the_contract(name):
    check_component("combiner", name)


def test_average_is_the_mean():
    combined = registry.create("combiner", "average").combine(members([[0, 1]], [[0.5, 0.5]]))
    assert combined.tolist() == [[0.25, 0.75]]


def test_average_weighs_its_members():
    average = registry.create("combiner", "average:weights=3x1")
    assert average.combine(members([[0, 1]], [[0.5, 0.5]])).tolist() == [[0.125, 0.875]]
    with pytest.raises(ConfigError, match=r"2 weight.* for 3 members"):
        average.combine(members([[0]], [[0]], [[0]]))


def test_majority_gives_each_member_its_own_threshold():
    Y = np.eye(2)
    majority = registry.create("combiner", "majority")
    majority.fit(members(0.2 * Y, Y, 0.8 + 0.2 * Y), Y)  # thresholds 0.1, 0.5 and 0.9
    new = members([[0.15, 0.15], [0, 0]], [[0.6, 0.4], [0.4, 0.1]], [[0.95, 0.85], [0.85, 0.8]])
    np.testing.assert_allclose(majority.combine(new), [[1, 1 / 3], [0, 0]])
    with pytest.raises(DataError, match="fitted on 3 members; got 2"):
        majority.combine(members(Y, Y))


def test_majority_needs_three_members_and_cuts_at_half():
    corpus = read_corpus("demo")
    with pytest.raises(ConfigError, match="3 members"):
        Pipeline(["linear", "knn"], combiner="majority").resolve(corpus)
    config = Pipeline(["linear", "knn", "mlknn"], combiner="majority").resolve(corpus)
    assert config.decision == "threshold:at=0.5"
