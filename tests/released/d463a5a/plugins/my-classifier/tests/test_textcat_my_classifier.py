from scipy import sparse
from textcat_core.testing import check_component

from textcat_my_classifier.classifier import MyClassifierClassifier


def test_keeps_the_contract():
    check_component("classifier", MyClassifierClassifier)


def test_ranks_the_label_of_similar_documents_first():
    X = sparse.csr_matrix([[2.0, 1, 0], [1, 0, 0], [0, 1, 3]])
    Y = sparse.csr_matrix([[1.0, 0], [1, 0], [0, 1]])
    model = MyClassifierClassifier().fit(X, Y)
    scores = model.scores(sparse.csr_matrix([[0.0, 0, 1], [5, 1, 0]]))
    assert scores.argmax(axis=1).tolist() == [1, 0]
