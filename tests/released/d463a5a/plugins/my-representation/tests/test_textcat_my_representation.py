from textcat_core.testing import check_component

from textcat_my_representation.representation import MyRepresentationRepresentation


def test_keeps_the_contract():
    check_component("representation", MyRepresentationRepresentation)


def test_keeps_the_most_widespread_words():
    counts = MyRepresentationRepresentation(words=1)
    counts.fit(["fresh bread", "Bread rolls"], None)
    assert counts.feature_names() == ["bread"]
    assert counts.transform(["bread", "rolls"]).toarray().tolist() == [[1], [0]]
