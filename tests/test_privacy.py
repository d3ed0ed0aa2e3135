"""A model file holds neither a training text nor any of its words."""

import pickle
import shutil
import zipfile
from pathlib import Path

import pytest

from textcat_core import Corpus, Pipeline, read_corpus

SECRETS = "zebedeu", "quixabeira", "52998224725"
TEXT = "Padaria de Zebedeu Quixabeira, CPF 52998224725"
ENCODINGS = "utf-8", "utf-16-le", "utf-32-le"


@pytest.fixture(scope="module")
def demo():
    return read_corpus("demo")


def with_secret(demo, size):
    texts, labels = [TEXT, *demo.texts[:size]], [demo.labels[0], *demo.labels[:size]]
    return Corpus(texts=texts, labels=labels, table=demo.table)


def words_in(content, words=SECRETS):
    content = content.lower()
    return [word for word in words if any(word.encode(e) in content for e in ENCODINGS)]


def content_of(path):
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("size", "options"),
    [
        (20, {}),
        (350, {"lang": "pt"}),
        (100, {"clf": "vgram-cor:neurons=64", "lang": "pt"}),
        (100, {"clf": "mlknn", "rep": "bow"}),
        (100, {"clf": "knn", "rep": "tfidf:analyzer=char,ngrams=7x10,first-line=1"}),
    ],
    ids=["first model", "auto", "vgram", "bow", "long n-grams"],
)
def test_no_word_is_saved_and_explanations_still_name_it(demo, tmp_path, size, options):
    model = Pipeline(accept=0.9, **options).fit(with_secret(demo, size))
    model.save(tmp_path / "m")
    assert words_in(content_of(tmp_path / "m")) == []
    assert words_in(pickle.dumps(model._fitted)) == []
    [record] = Pipeline.load(tmp_path / "m").predict(["Zebedeu Quixabeira"], explain=True)
    explained = [s for s in record["suggestions"] if s["label"] in demo.labels[0]]
    assert "Quixabeira" in explained[0]["words"]


def test_what_is_learned_later_is_not_saved_either(demo, tmp_path):
    Pipeline(labels=demo.table, accept=0.9).fit(demo.take(range(20))).save(tmp_path / "m")
    with Pipeline.updating(tmp_path / "m") as model:
        model.learn([TEXT], [demo.labels[50][:1]])
    assert words_in(content_of(tmp_path / "m")) == []
    assert Pipeline.load(tmp_path / "m").predict([TEXT])[0]["labels"][:1] == demo.labels[50][:1]


@pytest.mark.filterwarnings("ignore")
def test_an_earlier_releases_model_loses_its_texts_when_it_is_saved_again(tmp_path):
    path = shutil.copy(Path(__file__).parent / "released/format-1/knn.textcat", tmp_path)
    words, model = ["polvilho", "senhas"], Pipeline.load(path)
    assert words_in(content_of(path), words) == words
    model.save(path)
    assert words_in(content_of(path), words) == []
    assert "boats" in Pipeline.load(path).learn(["lanchas"], ["boats"]).label_names
