"""The page's three languages say the same things, and the page asks for nothing that they lack."""

import json
import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[1] / "src/textcat_serve/page"
WORDS = {path.stem: json.loads(path.read_bytes()) for path in PAGE.glob("words/*.json")}
SOURCE = "\n".join(path.read_text("utf-8") for path in PAGE.rglob("*.js"))
FORMS = {"en": {"one", "other"}, "pt": {"one", "other"}, "cs": {"one", "few", "other"}}


def blanks(phrase):
    return set(re.findall(r"\{(\w+)\}", phrase))


@pytest.mark.parametrize("language", FORMS)
def test_every_language_has_every_phrase_with_its_blanks_and_plural_forms(language):
    assert WORDS[language].keys() == WORDS["en"].keys()
    for key, entry in WORDS[language].items():
        english = WORDS["en"][key]
        if isinstance(english, str):
            assert blanks(entry) == blanks(english), key
        else:
            assert entry.keys() == FORMS[language], key
            for form, phrase in entry.items():
                assert blanks(phrase) == blanks(english.get(form, english["other"])), key


def test_the_phrases_are_those_that_the_page_asks_for():
    asked = set(re.findall(r'\bt\(\s*"([^"]+)"', SOURCE))
    families = tuple(re.findall(r"\bt\(\s*`([^$`]+)\$", SOURCE))
    assert asked - WORDS["en"].keys() == set()
    assert {key for key in WORDS["en"] if not key.startswith(families)} - asked == set()
