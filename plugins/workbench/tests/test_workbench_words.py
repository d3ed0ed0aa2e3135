"""The page's three languages say the same things, and the page asks for nothing that they lack."""

import json
import re
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "serve/src/textcat_serve/page"
SCREENS = [PAGE / "screens", Path(__file__).parents[1] / "src/textcat_workbench/screens"]
FORMS = {"en": {"one", "other"}, "pt": {"one", "other"}, "cs": {"one", "few", "other"}}


def blanks(phrase):
    return set(re.findall(r"\{(\w+)\}", phrase))


def words_of(folder, language):
    return json.loads((folder / f"words/{language}.json").read_bytes())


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
    scripts = [*PAGE.glob("*.js"), *PAGE.glob("coding/*.js"), *screens.glob("*.js")]
    source = "\n".join(path.read_text("utf-8") for path in scripts)
    asked = set(re.findall(r'\bt\(\s*"([^"]+)"', source))
    families = tuple(re.findall(r"\bt\(\s*`([^$`]+)\$", source))
    words = words_of(PAGE, "en") | words_of(screens, "en")
    assert asked - words.keys() == set()
    assert {key for key in words if not key.startswith(families)} - asked == set()
