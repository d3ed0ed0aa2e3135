"""Reading a column, and the sums behind its evidence."""

from collections import Counter

import numpy as np
import pytest
from scipy import optimize, sparse

from textcat_core import Corpus, DataError, FieldExamples, Fields
from textcat_fields import fusion
from textcat_fields.columns import Column
from textcat_fields.evidence import CONCENTRATIONS, Occurrences, Tally
from textcat_fields.hashing import Terms
from textcat_fields.numerals import read_columns

NAN = np.nan


@pytest.mark.parametrize(
    ("values", "said", "numbers"),
    [
        (
            ["1,5", "1.200", "NA", "", "-3"],
            "numbers with a decimal comma",
            [1.5, 1200, NAN, NAN, -3],
        ),
        (["1.5", "1,200", "2e3", "5%"], "numbers with a decimal point", [1.5, 1200, 2000, 0.05]),
        (["950", "1,200", "12,500"], "numbers with a decimal point", [950, 1200, 12500]),
        (["9500", "1,200"], "numbers with a decimal comma", [9500, 1.2]),
        (["R$ 1.200,50", "3 000 Kč"], "numbers with a decimal comma", [1200.5, 3000]),
        (
            ["3", "4", "0", "refused"],
            "numbers, and some other values as categories",
            [3, 4, 0, NAN],
        ),
        (["0001-01-02", "0001-01-09 10:00:00"], "dates", [2, 9]),
        (["01", "12", "35"], "categories", None),
        (["north", "south", "3"], "categories", None),
        (["47.11.1", "47.11.2"], "categories", None),
        (["", "NA"], "categories", None),
        ([str(7 * n) for n in range(30)], "serial numbers", None),
        ([str(n * 37 % 101) for n in range(80)], "serial numbers", None),
    ],
)
def test_what_a_column_is_taken_for(values, said, numbers):
    column = Column.of("x", values)
    assert column.describe() == said
    if numbers:
        np.testing.assert_allclose(column.numbers(values), numbers)


def test_distinct_amounts_are_no_ids():
    amounts = np.random.default_rng(0).integers(10**7, size=200)
    assert Column.of("x", list(map(str, amounts))).kind == "numbers"


def test_a_number_from_python_is_read_alike_under_a_decimal_comma():
    given = Corpus(texts=["a", "b"], fields={"x": [1.234, "1.234"]}).fields["x"]
    assert Column.of("x", ["1,5", "2"]).numbers(given).tolist() == [1.234, 1234]


def test_what_is_no_sure_number():
    with pytest.raises(DataError, match="has 'ten'"):
        Column.of("x", ["1.5", "2"]).cells(["ten"])
    with pytest.raises(DataError, match=r"1\.234 or 1234"):
        Column.of("x", ["1", "2"]).cells(["1,234"])
    with pytest.warns(UserWarning, match="count as unseen categories"):
        assert np.isnan(Column.of("x", ["1", "2"]).numbers(["2B"]))


@pytest.mark.parametrize(
    ("count", "label_of", "kind"),
    [
        (8, lambda n: n * 3 % 4, "categories"),
        (80, lambda n: n * 3 % 4, "categories"),
        (8, lambda n: n // 5, "numbers"),
        (80, lambda n: n // 50, "numbers"),
    ],
)
def test_whole_numbers_are_codes_where_their_order_says_nothing(count, label_of, kind):
    numbers, rows = np.random.default_rng(0).integers(count, size=800), np.arange(800)
    fields = Fields.of(["x"], [[""] * 800, list(map(str, numbers))])
    Y = sparse.csr_matrix(np.eye(4)[label_of(numbers)])
    [column] = read_columns(FieldExamples(fields, Y, rows, rows, rows >= 0, rows), ())
    assert column.kind == kind


def test_codes_are_known_without_their_zeros_unless_those_tell_two_apart():
    [cells] = Column.of("x", ["01", "02"]).cells(["01", "1", "1.0", "02"])
    assert cells[0] == cells[1] == cells[2] != cells[3]
    [cells] = Column.of("x", ["01", "1"]).cells(["01", "1"])
    assert cells[0] != cells[1]


def test_every_concealed_number_stands_for_three_documents():
    values = [*map("{:.2f}".format, np.random.default_rng(0).normal(50, 9, 40)), *["50"] * 5]
    concealed = Column.of("x", values).concealed(values)
    assert min(Counter(concealed).values()) >= 3
    assert float(concealed[-1]) == 50
    assert np.abs(np.array(concealed, float) - np.array(values, float)).mean() < 1


def test_the_bayes_factor_is_that_of_a_polya_urn():
    rng = np.random.default_rng(0)
    labels, cells = rng.integers(3, size=50), rng.integers(9, size=50).astype(np.uint64)
    seen = Occurrences.of(Terms.of_all(50), sparse.csr_matrix(np.eye(3)[labels]))
    shares, expected = np.bincount(labels) / 50, []
    for alpha in CONCENTRATIONS:
        counts, total = np.zeros((9, 3)), 0.0
        for cell, label in zip(cells, labels, strict=True):
            chance = (counts[cell, label] + alpha * shares[label]) / (counts[cell].sum() + alpha)
            total += np.log(chance / shares[label])
            counts[cell, label] += 1
        expected.append([total])
    np.testing.assert_allclose(Tally.of(seen, cells).log_bayes_factors(), expected, atol=1e-8)


@pytest.mark.parametrize("labels", [1, 5])
def test_the_gradient_is_that_of_the_loss(labels):
    rng = np.random.default_rng(labels)
    features, truth = rng.normal(0, 3, (4, 30, labels)), rng.random((30, labels)) < 0.3
    sample, at = fusion.Sample(features, truth, rng.random(30), np.zeros(30)), rng.random(6)
    numeric = optimize.approx_fprime(at, lambda x: fusion.loss_and_gradient(x, sample)[0])
    np.testing.assert_allclose(fusion.loss_and_gradient(at, sample)[1], numeric, atol=1e-4)


def test_full_rivalry_is_a_softmax():
    merits = np.array([[30.0, 2.0, 28.0], [1.0, 2.0, 3.0]])
    softmax = np.exp(merits) / np.exp(merits).sum(axis=1, keepdims=True)
    np.testing.assert_allclose(fusion.chances(merits, np.array([1.0, 0.0])), softmax, atol=1e-5)
