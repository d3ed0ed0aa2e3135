import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from textcat_core import Context, DataError, ModelError
from textcat_text import counts
from textcat_text.dictionary import BagOfWords, WordSequence
from textcat_text.sorting import sorted_rows
from textcat_text.tfidf import Tfidf

TEXTS = st.lists(st.text("abcABé1 ,\n\0", max_size=300), max_size=20)


def alphabetical(tfidf, X):
    """With the columns in scikit-learn's order."""
    return X[:, np.argsort(tfidf.feature_names())]


@pytest.mark.parametrize(("analyzer", "sizes"), [("word", (1, 2)), ("char", (4, 6))])
@given(train=TEXTS, test=TEXTS)
def test_tfidf_matches_scikit_learn(analyzer, sizes, train, test):
    train, test = [*train, "a b"], [*test, ""]
    peer = TfidfVectorizer(
        analyzer=analyzer.replace("char", "char_wb"),
        ngram_range=sizes,
        sublinear_tf=True,
        preprocessor=lambda text: " ".join(re.findall(r"\w+", text.lower().replace("é", "e"))),
        token_pattern=r"\w+",
    )
    ours, loaded = (Tfidf(analyzer=analyzer, ngrams=sizes) for _ in range(2))
    assert (
        abs(alphabetical(ours, ours.fit_transform(train)) - peer.fit_transform(train)).max() < 1e-5
    )
    assert sorted(ours.feature_names()) == list(peer.get_feature_names_out())
    loaded.set_state(ours.get_state(), ours.state_version)
    assert abs(alphabetical(ours, loaded.transform(test)) - peer.transform(test)).max() < 1e-5


@given(texts=TEXTS)
def test_prefixes_are_the_padded_starts_of_words(texts):
    def prefixes(text):
        padded = [f" {word} " for word in re.findall(r"\w+", text.lower().replace("é", "e"))]
        return [start for word in padded for start in {word[:size] for size in range(4, 9)}]

    texts = [*texts, "a abcabcabc"]
    ours, peer = Tfidf(analyzer="prefix"), TfidfVectorizer(analyzer=prefixes, sublinear_tf=True)
    assert (
        abs(alphabetical(ours, ours.fit_transform(texts)) - peer.fit_transform(texts)).max() < 1e-5
    )
    assert sorted(ours.feature_names()) == list(peer.get_feature_names_out())


def test_plain_idf_is_the_papers():
    tfidf = Tfidf(idf="plain", sublinear=False)
    X = alphabetical(tfidf, tfidf.fit_transform(["a a b c", "b c", "c"]))
    row = np.array([2 * np.log(3), np.log(1.5), 0])
    assert np.allclose(X[0].toarray()[0], row / np.linalg.norm(row))


def test_first_line():
    names = Tfidf(first_line=0.5).fit(["\na b\nc"]).feature_names()
    assert sorted(names) == ["a", "b", "c", "first-line:a", "first-line:a b", "first-line:b"]
    assert Tfidf(first_line_only=True).fit(["a\nc"]).feature_names() == ["a"]


def test_the_first_line_keeps_its_weight_however_long_the_text():
    texts = ["a\nb", "a\n" + " ".join(f"w{n}" for n in range(100))]
    tfidf = Tfidf(first_line=0.5).fit(texts)
    X, column = tfidf.transform(texts).toarray(), tfidf.feature_names().index("first-line:a")
    assert np.allclose(X[:, column], 0.5 / np.hypot(1, 0.5))
    assert np.allclose(np.linalg.norm(X, axis=1), 1)


@pytest.mark.parametrize("limit", [{"min_df": 2}, {"max_features": 2}], ids=str)
def test_rare_terms_are_dropped_as_in_scikit_learn(limit):
    texts = ["sal sal sal sal mel", "mel pao", "mel pao uva", "cha"]
    ours, peer = Tfidf(**limit), TfidfVectorizer(sublinear_tf=True, **limit)
    X, wanted = ours.fit_transform(texts), peer.fit_transform(texts)
    assert sorted(ours.feature_names()) == list(peer.get_feature_names_out())
    assert abs(alphabetical(ours, X) - wanted).max() < 1e-5


def test_bow_and_sequence_share_a_dictionary():
    train = ["PÃO pa\u0303o\ud800sal sal sal mel"]
    bow = BagOfWords(words=2).fit(train)
    assert bow.feature_names() == ["sal", "pao"]
    assert bow.transform(["pão pão"]).toarray().tolist() == [[0, 1]]
    sequence = WordSequence(words=2, length=4).fit(train)
    assert sequence.transform(["pão mel sal"]).tolist() == [[2, 0, 1, 0]]


@pytest.mark.parametrize("cls", [Tfidf, BagOfWords])
def test_no_words(cls):
    with pytest.raises(DataError, match="has a word"):
        cls().fit(["", "???"])


def test_repeated_saved_term_is_refused():
    with pytest.raises(ModelError, match="repeats"):
        BagOfWords().set_state({"terms": np.frombuffer(b"a\na\n", np.uint8)}, 1)


def test_max_df_drops_the_common_terms():
    texts = ["a b c", "a b d", "a e", "a f"]
    assert sorted(Tfidf(max_df=0.5).fit(texts).feature_names()) == ["b", "c", "d", "e", "f"]
    with pytest.raises(DataError, match="within min-df and max-df"):
        Tfidf(max_df=0.1).fit(["a", "a", "a"])


def test_the_first_lines_characters_are_a_block_of_their_own():
    tfidf = Tfidf(first_line_chars=0.5)
    row = tfidf.fit_transform(["abc\nd"]).toarray()[0]
    names = ["abc", "d", "first-line: abc", "first-line: abc ", "first-line:abc "]
    assert sorted(tfidf.feature_names()) == names
    assert np.linalg.norm(row[2:]) / np.linalg.norm(row[:2]) == pytest.approx(0.5)


@pytest.mark.parametrize("width", [1, 64, 65, 5000, 300_000])
def test_sorted_rows_equal_scipys_selection(width):
    rng = np.random.default_rng(width)
    matrix = sparse.random(40, width, min(0.7, 50 / width), "csr", np.float32, rng)
    matrix = matrix[:, rng.permutation(width)]  # which leaves the rows unsorted
    for columns in None, rng.permutation(width)[: width // 2]:
        expected = (matrix if columns is None else matrix[:, columns]).sorted_indices()
        found = sorted_rows(matrix.copy(), columns)
        assert found.shape == expected.shape
        for part in "indptr", "indices", "data":
            np.testing.assert_array_equal(getattr(found, part), getattr(expected, part))


@pytest.mark.parametrize("threads", [2, 5])
def test_threads_change_no_feature(threads, monkeypatch):
    monkeypatch.setattr(counts, "_CHARACTERS_PER_THREAD", 1000)
    rng = np.random.default_rng(0)
    texts = [" ".join(map(str, rng.integers(row + 1, size=4))) for row in range(11_000)]
    alone, shared = (Tfidf(ngrams=(1, 2), max_features=9000) for _ in range(2))
    X, context = alone.fit_transform(texts), Context(threads=threads)
    assert (shared.fit_transform(texts, None, context) != X).nnz == 0
    assert shared.feature_names() == alone.feature_names()
    assert (shared.transform(texts, context) != X).nnz == 0


@pytest.mark.parametrize(
    "make",
    [BagOfWords, lambda: Tfidf(analyzer="char", first_line=0.5, first_line_chars=0.5, min_df=2)],
)
@given(old=TEXTS, new=TEXTS)
def test_concealed_texts_give_the_features_of_the_texts(make, old, new):
    old = [*old, "abc abc", "abc"]
    plain, mixed = make().fit(old + new), make().conceal(old) + new
    X = make().fit(mixed).transform(mixed)
    assert (plain.transform(old + new) != X).nnz == 0


def test_the_hashes_that_saved_models_hold_never_change():
    saved = BagOfWords()
    saved.set_state(BagOfWords().fit(["padaria"]).get_state(), BagOfWords.state_version)
    assert saved.feature_names() == ["#d05c809adf987508"]
