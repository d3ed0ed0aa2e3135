import gzip
import unicodedata

import pytest

from textcat_core import ConfigError, DataError
from textcat_lemma.preprocessors import AnyLanguage, Czech, Portuguese


def test_portuguese_forms_meet():
    text = "comércio de peças e máquinas\nvarejistas pelo"
    plain = "COMERCIO DE PECAS E MAQUINAS\nVAREJISTAS PELO"
    texts = [text, plain, unicodedata.normalize("NFD", text)]
    assert Portuguese().transform(texts) == ["comércio peça e máquina\nvarejista"] * 3


def test_czech_names_and_missing_accents():
    assert Czech().transform(["v Brně", "V BRNE", "jidla"]) == ["v brno", "v brno", "jídlo"]


def test_english_negations_stay_as_typed():
    lemmas = AnyLanguage().transform(["Don't go, he won’t; the dogs' bowls", "does"])
    assert lemmas == ["don't go, he won’t; the dog' bowl", "do"]


def test_turkish_capitals():
    texts = ["IŞIKLAR İNŞAATLAR", "Işıklar İnşaatlar", "ışıklar inşaatlar"]
    assert AnyLanguage(lang="tr").transform(texts) == ["ışık inşaat"] * 3


def test_one_string_is_not_taken_for_a_list_of_letters():
    with pytest.raises(DataError, match="not one string"):
        Portuguese().transform("peças")


def test_a_word_never_becomes_several():
    """The dictionary has "evocar,evocado" for it."""
    assert AnyLanguage(lang="pt").transform(["evocado"]) == ["evocado"]


@pytest.mark.parametrize(("lang", "message"), [("xx", "no lemmatizer"), ("ms", "prepositions")])
def test_unsupported_language(lang, message):
    with pytest.raises(ConfigError, match=message):
        AnyLanguage(lang=lang, drop_prepositions=True).transform(["a"])


@pytest.mark.parametrize(
    ("lang", "treebank", "least"), [("cs", "pud", 0.935), ("pt", "bosque", 0.915)]
)
def test_accuracy(data_dir, lang, treebank, least):
    path = data_dir / "lemmas" / f"{lang}_{treebank}-ud-test.conllu.gz"
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = [line.split("\t") for line in lines]
    rows = [row for row in rows if row[0].isdigit() and row[1].isalpha()]
    words, lemmatize = [row[1] for row in rows], AnyLanguage(lang=lang).transform
    lemmas = lemmatize(words)
    assert lemmatize([" ".join(words)])[0].split() == lemmas
    right = sum(lemma == row[2].lower() for lemma, row in zip(lemmas, rows, strict=True))
    assert right / len(rows) >= least
