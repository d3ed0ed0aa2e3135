"""The page's three languages say the same things, and the page asks for nothing that they lack."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "serve/src/textcat_serve/page"
SCREENS = [PAGE / "screens", Path(__file__).parents[1] / "src/textcat_workbench/screens"]
FORMS = {"en": {"one", "other"}, "pt": {"one", "other"}, "cs": {"one", "few", "other"}}


def blanks(phrase):
    return set(re.findall(r"\{(\w+)\}", phrase))


def words_of(folder, language):
    """Those of every feature's file, no two of which may have the same key."""
    parts = [json.loads(path.read_bytes()) for path in folder.glob(f"words/*{language}.json")]
    keys = Counter(key for part in parts for key in part)
    assert [key for key, count in keys.items() if count > 1] == []
    return {key: phrase for part in parts for key, phrase in part.items()}


@pytest.mark.parametrize("language", FORMS)
@pytest.mark.parametrize("folder", [PAGE, *SCREENS], ids=["shared", "serve", "workbench"])
def test_every_language_has_every_phrase_with_its_blanks_and_plural_forms(folder, language):
    words = words_of(folder, language)
    assert words.keys() == words_of(folder, "en").keys()
    for key, english in words_of(folder, "en").items():
        if isinstance(english, str):
            assert blanks(words[key]) == blanks(english), key
        else:
            assert words[key].keys() == FORMS[language], key
            for form, phrase in words[key].items():
                assert blanks(phrase) == blanks(english.get(form, english["other"])), key


@pytest.mark.parametrize("screens", SCREENS, ids=["serve", "workbench"])
def test_the_phrases_are_those_that_the_page_asks_for(screens):
    scripts = [*PAGE.glob("*.js"), *PAGE.glob("coding/*.js"), *screens.rglob("*.js")]
    source = "\n".join(path.read_text("utf-8") for path in scripts)
    asked = set(re.findall(r'\bt\(\s*"([^"]+)"', source))
    families = tuple(re.findall(r"\bt\(\s*`([^$`]+)\$", source))
    words = words_of(PAGE, "en") | words_of(screens, "en")
    assert asked - words.keys() == set()
    assert {key for key in words if not key.startswith(families)} - asked == set()
