import pytest
from simplemma.strategies.dictionaries import DefaultDictionaryFactory

from textcat_lemma import dictionary
from textcat_lemma.dictionary import Dictionary

WORDS = {"peca": "pecar", "pecas": "pecar", "peça": "pedir", "peçonhas": "peçonha", "кот": "кот"}


@pytest.fixture
def decoded(tmp_path, monkeypatch):
    """The languages that were decoded, each as the five words above."""
    asked = []

    def get_dictionary(self, lang):
        asked.append(lang)
        return WORDS

    monkeypatch.setenv("TEXTCAT_CACHE", str(tmp_path))
    monkeypatch.setattr(
        dictionary.DefaultDictionaryFactory, "_get_dictionary_uncached", get_dictionary
    )
    return asked


def test_the_pages_hold_all_of_simplemmas_dictionary():
    whole, ours = DefaultDictionaryFactory().get_dictionary("en"), Dictionary("en")
    assert (dict(ours), len(ours)) == (dict(whole), len(whole))


def test_a_dictionary_is_decoded_once(decoded):
    assert dict(Dictionary("pt")) == dict(Dictionary("pt")) == WORDS
    assert decoded == ["pt"]


def test_spellings_share_a_page(decoded):
    words = Dictionary("pt")
    assert words.spellings("pêca") == ["peca", "peça"]
    assert words.spellings("peconhas") == ["peçonhas"]
    assert words.spellings("other") == words.spellings("кот") == []


@pytest.mark.parametrize("spoil", [lambda b: b"", lambda b: b[:-9], lambda b: b[:20] + b[21:]])
def test_a_damaged_cache_is_made_again(decoded, tmp_path, spoil):
    Dictionary("pt")
    [path] = tmp_path.glob("dictionaries/*")
    path.write_bytes(spoil(path.read_bytes()))
    assert dict(Dictionary("pt")) == dict(Dictionary("pt")) == WORDS
    assert decoded == ["pt", "pt"]


def test_a_cache_that_cannot_be_written_costs_only_time(decoded, tmp_path):
    (tmp_path / "dictionaries").touch()
    assert dict(Dictionary("pt")) == WORDS
