import numpy as np
from textcat_core import MemberScores
from textcat_core.testing import check_component

from textcat_my_combiner.combiner import MyCombinerCombiner


def test_keeps_the_contract():
    check_component("combiner", MyCombinerCombiner)


def test_leans_to_the_surest_member():
    members = MemberScores([np.array([[0.1]]), np.array([[0.7]])], lengths=np.array([5]))
    combiner = MyCombinerCombiner(power=2)
    assert np.allclose(combiner.combine(members), 0.5)
