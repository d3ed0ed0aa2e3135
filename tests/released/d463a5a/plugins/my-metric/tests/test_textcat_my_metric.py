import numpy as np
from scipy import sparse
from textcat_core import Prediction
from textcat_core.testing import check_component

from textcat_my_metric.metric import MyMetricMetric


def test_keeps_the_contract():
    check_component("metric", MyMetricMetric)


def test_averages_the_overlap():
    truth = sparse.csr_matrix([[1, 1, 0], [0, 0, 1]])
    given = np.array([[1, 0, 0], [0, 0, 1]])
    metric = MyMetricMetric()
    assert metric(truth, Prediction(scores=given, sets=given)) == 0.75
