"""Long texts: how they are cut, what their vectors are, and what the user is told."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textcat_core import Corpus, ModelError, Pipeline, Spec, cross_validate, registry
from textcat_encoders.passages import cut, thinned

FILLER = "the week went by as it does "
"""Seven tokens, which fill a passage of nine."""


def encoder(model, **more):
    return registry.create("representation", spec("encoder", model, **more))


def spec(name, model, **more):
    return str(Spec.of(name, {"model": str(model), "tokens": 9, **more}))


def counts(said, about):
    return [int(n) for n in re.findall(rf"(\d+) text\(s\) are longer than {about}", said)]


@given(st.text("ab  ", min_size=1).filter(str.strip), st.integers(1, 9), st.integers(1, 30))
def test_passages_hold_every_token_once_within_the_limits(text, tokens, characters):
    passages = cut(text, [m.span() for m in re.finditer(r"\S", text)], tokens, characters)
    assert "".join(p.text for p in passages).replace(" ", "") == text.replace(" ", "")
    for passage in passages:
        assert len(passage.text.replace(" ", "")) == passage.tokens <= tokens
        assert len(passage.text) <= characters


def test_passages_are_about_equal_and_end_between_words():
    text = " ".join(["abc"] * 11)
    passages = cut(text, [m.span() for m in re.finditer(r"\S", text)], 30, 1000)
    assert [p.text.split() for p in passages] == [["abc"] * 5, ["abc"] * 6]


def test_a_huge_text_keeps_its_ends_and_loses_blanks_first():
    assert thinned("abcdefghijklmn", 3, 2) == "ab gh mn"
    assert thinned(f"{' ' * 30}a{' ' * 99}b{' ' * 30}", 3, 2) == "a b"


@pytest.mark.parametrize("prompt", ["", "query: "])
def test_a_long_text_is_the_mean_of_its_passages_by_tokens(tiny, prompt):
    ours = encoder(tiny, prompt=prompt, tokens=11 if prompt else 9)
    parts = ["we sell fresh bread and sweet cakes", "they repair old cars and trucks"]
    alone = ours.encode(parts)
    mean = 7 * alone[0] + 6 * alone[1]
    for text in " ".join(parts), " ".join(parts).upper(), (" " * 500).join(parts):
        np.testing.assert_allclose(ours.encode([text])[0], mean / np.linalg.norm(mean), atol=1e-5)


def test_over_the_budget_passages_are_spread_to_the_end(tiny):
    ours, seven = encoder(tiny, passages=3), [f"{word} " * 7 for word in "abcdefg"]
    spread, whole = ours.encode(["".join(seven), "".join(seven[::3])])
    assert np.array_equal(spread, whole)
    bread, cars = ours.encode([FILLER * 9999 + end * 7 for end in ("bread ", "cars ")])
    assert np.argmax(ours.encode(["bread", "cars"]) @ (bread - cars)) == 0
    assert bread @ cars < 0.95


def test_static_embeddings_read_passages_too(tiny, tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding
    from tokenizers import Tokenizer

    words = StaticEmbedding(Tokenizer.from_file(str(tiny / "tokenizer.json")), embedding_dim=64)
    SentenceTransformer(modules=[words]).save(str(tmp_path / "static"))
    long, ends = encoder(tmp_path / "static", passages=2).encode(
        ["cars " * 7 + FILLER * 9 + "bread " * 7, "cars " * 7 + "bread " * 7]
    )
    np.testing.assert_allclose(long, ends, atol=1e-6)


def test_short_texts_keep_their_vectors_and_cache_entries(tiny, monkeypatch):
    from textcat_encoders.network import Network

    short, long = [f"text {n}" for n in range(60)] + [FILLER], FILLER + "bread " * 7
    before = encoder(tiny, passages=1).encode([*short, long])
    seen, vectors = [], Network.vectors
    monkeypatch.setattr(Network, "vectors", lambda n, t, *a: seen.extend(t) or vectors(n, t, *a))
    after = encoder(tiny).encode([*short, long])
    assert np.array_equal(after[:-1], before[:-1])
    assert not set(seen) & {*short}
    assert after[-1] @ before[-1] < 0.95
    np.testing.assert_allclose(after[-1:], encoder(tiny).encode([long]), atol=1e-5)


def test_one_request_of_many_passages_leaves_nothing_on_disk(tiny, tmp_path):
    encoder(tiny, passages=60).encode([FILLER * 60])
    assert not (tmp_path / "cache").exists()


def test_an_earlier_state_reads_only_the_start_even_when_saved_again(tiny):
    state, texts = encoder(tiny).fit(()).get_state(), [FILLER + "bread " * 7, FILLER]
    opened, saved_again = encoder(tiny), encoder(tiny)
    opened.set_state({key: state[key] for key in state.keys() - {"passages"}}, 2)
    saved_again.set_state(opened.get_state(), opened.state_version)
    for each in opened, saved_again:
        np.testing.assert_allclose(*each.encode(texts), atol=1e-5)
    with pytest.raises(ModelError, match="claims 0 passages"):
        opened.set_state(state | {"passages": 0}, 3)


def late_topics():
    """A third of these 36 are over a budget of three passages."""
    topics = {"bakery": "bread cakes pastry", "garage": "brakes tyres engines"}
    names = list(topics) * 18
    texts = [f"{FILLER * (1, 2, 5)[n % 3]}{n} {topics[name]}" for n, name in enumerate(names)]
    return Corpus(texts=texts, labels=names)


def test_a_late_topic_is_found_and_long_texts_are_counted_once(tiny, textcat, tmp_path):
    corpus = late_topics()
    rows = "".join(f"{t},{n[0]}\n" for t, n in zip(corpus.texts, corpus.labels, strict=True))
    (tmp_path / "a.csv").write_text("text,label\n" + rows)
    model = "--clf", "knn", "--rep", spec("encoder", tiny, passages=3), "--accept", 0.5
    for command in (
        ("train", "a.csv", *model, "-o", "m.textcat"),
        ("evaluate", "m.textcat", "a.csv"),
    ):
        said = textcat(*command).stderr
        assert counts(said, "the encoder's budget of 3 passage") == [12]
        assert "semantic:passages=8" in said
    new = [FILLER * 20 + end for end in ("croissants buns loaves", "clutches gearboxes exhausts")]
    records = Pipeline.load(tmp_path / "m.textcat").predict(new, top=1)
    assert [record["suggestions"][0]["label"] for record in records] == ["bakery", "garage"]


def test_folds_and_batches_give_one_count(tiny, caplog):
    from concurrent.futures import ThreadPoolExecutor

    corpus, rep = late_topics(), spec("encoder", tiny, passages=3)
    caplog.set_level("INFO", "textcat")
    with ThreadPoolExecutor(1) as executor:
        cross_validate(corpus, Pipeline("knn", rep=rep, executor=executor), folds=2)
        model = Pipeline("knn", rep=rep, executor=executor).fit(corpus.take(range(2)))
        list(model.stream([corpus.take(range(9)), corpus.take(range(9, 30))]).batches)
    assert counts(caplog.text, "the encoder's") == [12, 10]


def test_finetune_says_that_it_reads_only_the_start(tiny, caplog):
    caplog.set_level("INFO", "textcat")
    model = Pipeline(spec("finetune", tiny, tokens=20, epochs=1, layers=1)).fit(late_topics())
    model.predict([FILLER * 3, FILLER])
    assert counts(caplog.text, "the first 20 tokens") == [12, 1]
    assert "a higher `tokens`, up to 256" in caplog.text


def test_the_presets_pass_the_budget_on():
    corpus = Corpus(texts=[f"{n} word" for n in range(300)], labels=["a", "b"] * 150)
    members = Pipeline("best:passages=3,tokens=256", lang="en").resolve(corpus).members
    assert sum("passages=3" in member.rep for member in members) == 10
    assert members[-1].rep == "utf8:length=4096"
