"""Weights with decimal commas."""

import pytest

from textcat_core import DataError, read_corpus


def test_a_weight_that_could_be_a_thousand_is_settled_by_the_others(tmp_path):
    def weights(other):
        path = tmp_path / "data.csv"
        path.write_text(f"text;label;w\nbread;a;1,250\ncars;b;{other}\n", "utf-8")
        return list(read_corpus(path, weight_column="w").weights)

    assert weights("0,875") == [1.25, 0.875]
    with pytest.raises(DataError, match=r"line 2: the weight is .1,250"):
        weights("2")
