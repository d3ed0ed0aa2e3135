"""Real encoders, from the vectors to whole jobs. One file, so that one worker imports torch."""

import hashlib
import json
import shutil
import zipfile

import numpy as np
import pytest

from textcat_core import (
    ConfigError,
    Context,
    Corpus,
    LabelTable,
    ModelError,
    Pipeline,
    Spec,
    registry,
)

TEXTS = ["Fresh bread", "We repair the brakes of cars and lorries", "cakes", "a long text " * 30]
KINDS = {
    "bakery": "bread cakes rolls pastry buns baguettes",
    "garage": "brakes tyres engines clutches exhausts gearboxes",
    "school": "lessons pupils teachers homework exams classes",
}
NEW = ["we sell croissants", "we sell carburettors", "we sell tutoring"]


def shops(count):
    rng, names = np.random.default_rng(0), list(KINDS) * (count // 3)
    words = (rng.choice(KINDS[name].split(), 3) for name in names)
    return Corpus(texts=[f"we sell {' '.join(own)}" for own in words], labels=names)


def spec(name, model, **more):
    return str(Spec.of(name, {"model": str(model), **more}))


def encoder(model, **more):
    return registry.create("representation", spec("encoder", model, **more))


@pytest.mark.parametrize("float32", ["", "1"])
def test_vectors_are_the_librarys_whatever_their_batch(real, monkeypatch, float32):
    from sentence_transformers import SentenceTransformer

    from textcat_encoders.source import Source

    monkeypatch.setenv("TEXTCAT_ENCODER_FLOAT32", float32)
    ours = encoder(real).encode(TEXTS)
    theirs = SentenceTransformer(str(Source.find(real).folder)).encode(TEXTS)
    assert (ours * theirs).sum(axis=1).min() > 0.999
    crowded = encoder(real).encode([*TEXTS, *shops(45).texts], Context(threads=2))
    np.testing.assert_allclose(crowded[:4], ours, atol=1e-5)


def test_long_blank_and_odd_texts(tiny):
    start = "one two three four five six"
    X = encoder(tiny, tokens=8, passages=1).encode(
        [f"{start} bread", f"{start} cars", " ?! ", "", "a\ud800"]
    )
    assert np.array_equal(X[0], X[1])
    assert np.linalg.norm(X, axis=1) == pytest.approx([1, 1, 0, 0, 1], abs=1e-5)


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.mark.parametrize(
    ("prompts", "default", "used"),
    [
        ({"query": "find: ", "document": "passage: "}, None, ""),
        ({"query": "find: ", "classification": "sort: "}, None, "sort: "),
        ({"any": "read: "}, "any", "read: "),
    ],
)
def test_only_a_default_or_classification_prompt_is_used_unasked(
    tiny, copied, prompts, default, used
):
    edit(copied / "config_sentence_transformers.json", prompts=prompts, default_prompt_name=default)
    for prompt, asked in (used, {}), ("query: ", {"prompt": "query: "}):
        expected = encoder(tiny).encode([f"{prompt}bread"])
        assert np.array_equal(encoder(copied, **asked).encode(["bread"]), expected)


def test_a_first_version_state_keeps_the_query_prompt_that_it_was_trained_with(tiny, copied):
    edit(copied / "config_sentence_transformers.json", prompts={"query": "find: "})
    weights = hashlib.sha256((copied / "model.safetensors").read_bytes()).digest()
    state = {"revision": None, "folder": str(copied), "dimensions": 384}
    opened, saved_again = encoder(copied), encoder(copied)
    opened.set_state(state | {"checksum": hashlib.sha256(weights).hexdigest()}, 1)
    saved_again.set_state(opened.get_state(), opened.state_version)
    for each in opened, saved_again:
        assert np.array_equal(each.encode(["bread"]), encoder(tiny).encode(["find: bread"]))


@pytest.mark.parametrize("name", ["1_Pooling/config.json", "config.json", "tokenizer.json"])
def test_a_model_notices_a_changed_config_or_tokenizer(copied, tmp_path, name):
    Pipeline("knn", rep=spec("encoder", copied)).fit(shops(12)).save(path := tmp_path / "m.textcat")
    (copied / "notes.txt").write_text("Not part of the encoder.")
    Pipeline.load(path)
    edit(copied / name, changed=True)
    with pytest.raises(ModelError, match=f"changed since training: {name}"):
        Pipeline.load(path)


def test_no_cache_serves_the_vectors_of_another_config(copied):
    texts = [f"text {n}" for n in range(60)]
    before = encoder(copied).encode(texts)
    edit(copied / "config.json", num_hidden_layers=1)
    after = encoder(copied).encode(texts)
    assert (before * after).sum(axis=1).max() < 0.99
    np.testing.assert_allclose(after[:1], encoder(copied).encode(texts[:1]), atol=1e-5)


@pytest.fixture
def encoded(monkeypatch, real):
    from textcat_encoders.network import Network

    seen, vectors = [], Network.vectors
    monkeypatch.setattr(Network, "vectors", lambda n, t, *a: seen.extend(t) or vectors(n, t, *a))
    return seen


def test_the_disk_cache_spares_the_next_command(tiny, encoded, tmp_path):
    texts = [f"text {n}" for n in range(60)]
    first = encoder(tiny).encode(texts)
    assert np.array_equal(encoder(tiny).encode([*texts, "new"])[:60], first)
    assert (encoded.count("text 7"), encoded.count("new")) == (1, 1)
    encoder(tiny, tokens=9).encode(texts)
    assert encoded.count("text 7") == 2
    (tmp_path / "cache/vectors/cache.db").write_bytes(b"damaged" * 1000)
    assert np.array_equal(encoder(tiny).encode(texts), first)


def test_the_disk_cache_is_bounded(real, monkeypatch, tmp_path):
    from textcat_encoders.cache import encode_cached

    monkeypatch.setenv("TEXTCAT_VECTOR_CACHE_MB", "1")
    for part in "ab":
        texts = [f"{part}{n}" for n in range(2000)]
        encode_cached(lambda some: np.ones((len(some), 384), np.float32), texts, "")
    assert sum(path.stat().st_size for path in tmp_path.rglob("cache.db*")) < 2 << 20


def test_semantic_knows_words_that_it_was_not_shown(textcat, real, tmp_path):
    corpus = shops(60)
    rows = zip(corpus.texts, corpus.labels, strict=True)
    (tmp_path / "a.csv").write_text("text,label\n" + "".join(f"{t},{n[0]}\n" for t, n in rows))
    textcat("train", "a.csv", "--clf", "semantic", "--lang", "en", "--single", "-o", "m.textcat")
    texts = [part for text in [*NEW, "xyzzy"] for part in ("--text", text)]
    lines = textcat("predict", "m.textcat", *texts, "--explain").stdout.splitlines()
    records = list(map(json.loads, lines))
    assert [record["labels"] for record in records] == [*([name] for name in KINDS), []]
    assert "croissants" in records[0]["suggestions"][0]["words"]
    assert (tmp_path / "m.textcat").stat().st_size < 2_000_000


def test_a_first_model_from_titles_learns(real):
    table = LabelTable({"a": "bakery shop", "b": "car repair shop", "c": "school shop"})
    model = Pipeline("semantic", lang="en", labels=table).fit()
    assert [r["labels"] for r in model.predict(["croissant shop", "brake shop"])] == [["a"], ["b"]]
    model.learn(Corpus(texts=["croissant shop"], labels=["c"]))
    assert model.predict(["croissant shop"])[0]["labels"] == ["c"]


def test_best_trains_once_and_is_saved_without_code(tiny, tmp_path, monkeypatch, caplog):
    from textcat_encoders import tuning

    runs, tune = [], tuning.tune
    monkeypatch.setattr(tuning, "tune", lambda m, data, _, *a: runs.append(tune(m, data, 2, *a)))
    caplog.set_level("INFO", "textcat")
    model = Pipeline(spec("best", tiny), accept=0.9).fit(shops(330))
    assert (len(runs), caplog.text.count("will take about")) == (1, 1)
    model.save(tmp_path / "m.textcat")
    texts = ["we sell bread buns cakes", "we sell tyres brakes engines", ""]
    records = Pipeline.load(tmp_path / "m.textcat").predict(texts, explain=True)
    assert records == model.predict(texts, explain=True)
    assert [record["labels"] for record in records] == [["bakery"], ["garage"], []]
    assert [record["status"] for record in records] == ["accept", "accept", "review"]
    names = zipfile.ZipFile(tmp_path / "m.textcat").namelist()
    assert {name.rpartition(".")[2] for name in names} == {"json", "npy"}


def test_finetune_learns_the_order_of_words(tiny):
    rng = np.random.default_rng(0)
    labels = rng.choice(["ab", "ba"], 200).tolist()
    order = {"ab": "cat dog", "ba": "dog cat"}
    filler = " ".join(KINDS.values()).split()
    texts = [f"{order[name]} {' '.join(rng.choice(filler, 3))}" for name in labels]

    model = Pipeline(spec("finetune", tiny, batch=8, epochs=4), single=True)
    records = model.fit(texts[:150], labels[:150]).predict(texts[150:])
    assert np.mean([r["labels"] == [n] for r, n in zip(records, labels[150:], strict=True)]) > 0.95


def test_a_model_notices_that_its_encoder_changed_or_went(copied, tmp_path):
    Pipeline("knn", rep=spec("encoder", copied)).fit(shops(12)).save(path := tmp_path / "m.textcat")
    with (copied / "model.safetensors").open("r+b") as file:
        file.seek(-4, 2)
        file.write(b"\1\2\3\4")
    with pytest.raises(ModelError, match="trained with other weights"):
        Pipeline.load(path)
    shutil.rmtree(copied)
    with pytest.raises(ModelError, match=r"the folder .*copied, is missing"):
        Pipeline.load(path)


def test_pickles_and_code_are_refused(copied, tmp_path):
    modules = json.loads((copied / "modules.json").read_text())
    modules[1]["type"] = "own.Pooling"
    (copied / "modules.json").write_text(json.dumps(modules))
    (copied / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ConfigError, match="needs code of its own"):
        encoder(copied).encode(["a"])
    assert not (tmp_path / "ran").exists()
    (copied / "model.safetensors").rename(copied / "pytorch_model.bin")
    with pytest.raises(ConfigError, match="no safetensors weights"):
        encoder(copied).encode(["a"])


def test_a_missing_download_is_explained(real, monkeypatch):
    import huggingface_hub as hub

    with pytest.raises(ConfigError, match="no folder, nor a hub name"):
        encoder("./nowhere").encode(["a"])
    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(ConfigError, match=r"at revision 0+ is not on this machine, and HF_HUB"):
        encoder(real, revision="0" * 40).encode(["a"])

    def unreachable(*_, **__):
        raise ConnectionError("no route")

    monkeypatch.setattr(hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(hub, "snapshot_download", unreachable)
    with pytest.raises(ConfigError, match=r"could not be downloaded \(no route\)"):
        encoder("some/model").encode(["a"])
