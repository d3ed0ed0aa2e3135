"""Every message of the service and the workbench has its translations, and no entry is stale."""

import ast
import json
import logging
import re
from pathlib import Path

import pytest

from textcat_serve.translation import LEAD_INS, Catalog, language_of, sentences

ROOT = Path(__file__).parents[3]
SERVE, WORKBENCH = (ROOT / f"plugins/{name}/src/textcat_{name}" for name in ("serve", "workbench"))
READERS = [
    ROOT / "textcat_core",
    *(ROOT / f"plugins/{k}/src" for k in ("formats", "rules", "count", "discover")),
]
CATALOG = Catalog(WORKBENCH / "catalog")
SENTENCE, SQL = re.compile(r"[a-z]{2}.* .*\S[.?]$"), re.compile(r"\b(SELECT|WHERE|VALUES)\b")

FOR_THE_TERMINAL = {
    SERVE: "addresses command listening predictor reloading stall_seconds",
    WORKBENCH: "backup cautions commands copying starting store summary _refuse_late_map",
}
"""Modules and functions whose sentences reach no page."""
NOT_SENT = {"note", "warn", "echo", "print", "Field", "Query", "Path"}
"""Calls whose sentences are logged or are documentation."""


def entries_of(package):
    files = sorted((package / "catalog").iterdir())
    return [(f, key, own) for f in files for key, own in json.loads(f.read_bytes()).items()]


def templates(node, skipped=()):
    """Each string of the code, with {} for what varies, and its line. Docstrings are none."""
    called = ast.unparse(node.func).rpartition(".")[2] if isinstance(node, ast.Call) else None
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    if (called or getattr(node, "name", None)) in skipped:
        return
    if isinstance(node, ast.JoinedStr):
        yield (
            "".join(p.value if type(p) is ast.Constant else "{}" for p in node.values),
            node.lineno,
        )
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.value, node.lineno
    for child in ast.iter_child_nodes(node):
        if not (isinstance(node, ast.JoinedStr) and isinstance(child, ast.Constant)):
            yield from templates(child, skipped)


def strings_of(folder, skipped=()):
    for path in sorted(folder.rglob("*.py")):
        if path.stem not in skipped:
            for text, line in templates(ast.parse(path.read_bytes()), skipped):
                yield text, f"{path.relative_to(ROOT)}:{line}"


@pytest.mark.parametrize("package", [SERVE, WORKBENCH], ids=["serve", "workbench"])
def test_every_sentence_that_can_reach_the_page_is_in_the_catalog(package):
    known = {key for folder in {SERVE, package} for _, key, _ in entries_of(folder)}
    lacking = {
        sentence: place
        for text, place in strings_of(package, {*FOR_THE_TERMINAL[package].split(), *NOT_SENT})
        if SENTENCE.search(text) and not SQL.search(text)
        for sentence, _ in sentences(re.sub(r"^\{\} (?=[A-Z])", "", text))
        if sentence not in known and re.search("[a-z]{2}", sentence)
    }
    blank = json.dumps(dict.fromkeys(LEAD_INS, "…"), ensure_ascii=False)
    assert not lacking, (
        f"Add these to a file in {(package / 'catalog').relative_to(ROOT)}, with {{0}}, {{1}} for "
        "the blanks in Portuguese and Czech. If no page can show one, name its module or function "
        "in FOR_THE_TERMINAL.\n"
        + "\n".join(f"{json.dumps(text)}: {blank},   <- {place}" for text, place in lacking.items())
    )


def test_every_entry_is_whole_and_its_words_are_still_in_the_code():
    """A reader's message is made of several strings, so each run of words is sought alone."""
    code = "\n".join(text for each in (SERVE, WORKBENCH, *READERS) for text, _ in strings_of(each))
    entries, faults = [*entries_of(SERVE), *entries_of(WORKBENCH)], []
    keys = [key for _, key, _ in entries]
    for file, key, own in entries:
        runs = [run.strip() for run in re.split(r'\{\}|[.,:?"]', key)]
        if file.stem != "libraries" and (gone := [run for run in runs if run not in code]):
            faults.append(f"{file.name}: no message has {gone[0]!r}; reword or remove {key!r}")
        blanks = [set(map(int, re.findall(r"\{(\d)(?:!t)?\}", text))) for text in own.values()]
        if own.keys() != LEAD_INS.keys() or blanks[0] != blanks[1] or keys.count(key) > 1:
            faults.append(f"{file.name}: {key!r} must stand once, with the same blanks in each")
        elif key.endswith((".", "?")):
            message = key.format(*(f"<{n}>" for n in range(key.count("{}"))))
            for language, text in own.items():
                wanted = re.sub(r"\{(\d)(?:!t)?\}", r"<\1>", text)
                if (got := CATALOG.translate(message, language)) != wanted or "{" in wanted:
                    faults.append(f"{file.name}: {key!r} comes out as {got!r}")
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("english", "portuguese"),
    [
        ("Ana M. Silva has a link already.", "Ana M. Silva já tem um link."),
        ("The code list has no {0} 'a. B'.", "A lista de códigos não tem {0} 'a. B'."),
        ("a.csv, line 1,200: the label is missing.", "a.csv, linha 1\xa0200: falta o código."),
        ("No space left on device", "o disco está cheio"),
        (
            "Nobody has seen this before. Nor has anyone this. Send it again.",
            "Mensagem em inglês: Nobody has seen this before. Nor has anyone this. Envie de novo.",
        ),
    ],
)
def test_a_message_is_translated_around_what_users_wrote(english, portuguese):
    assert CATALOG.translate(english, "pt") == portuguese


def test_the_best_liked_of_our_languages_is_taken():
    asked = ["", "*", "de, CS;q=0.5", "en;q=0.8, pt-BR", "pt;q=0", "en, pt", "pt;q=x"]
    assert [*map(language_of, asked)] == ["en", "en", "cs", "pt", "en", "en", "en"]


def test_replies_are_english_unless_another_language_is_asked_for(ana):
    assert ana.do("codes/add", 422, label="10")["error"] == "The code list has 10 already."
    ana.client.headers["Accept-Language"] = "cs"
    assert ana.do("codes/add", 422, label="10")["error"] == "V číselníku už 10 je."
    assert ana.do("codes/add", 422, label=" ")["error"] == "label: nesmí být prázdné."
    index = [{"phrase": "pão", "code": ["10"]}, {"phrase": "Pão", "code": ["20"]}]
    assert ana.do("codes/tables", 422, index=index)["error"] == (
        "Rejstřík dává 1krát téže frázi různé kódy. Z každé dvojice ponechte jeden řádek:\n"
        '  řádek 1 má "pão" jako 10, ale řádek 2 má "Pão" jako 20'
    )
    ana.project.bench.worker.problem = "A model is being trained already."
    assert ana.get()["problem"] == "Jeden model se už trénuje."


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_what_the_preview_says_of_awkward_files_is_translated(project_with, caplog):
    caplog.set_level(logging.INFO, "textcat")
    ana, said = project_with(), []
    ana.client.headers["Accept-Language"] = "pt"
    for path in sorted((ROOT / "plugins/formats/tests/cases").iterdir()):
        upload = ana.upload(path.name, path.read_bytes())
        for kind in "examples", "labels":
            shown = ana.post(f"{upload}/preview", kind=kind)
            said += filter(None, [shown["problem"], *shown["warnings"]])
    assert "two-sheets.xlsx tem várias abas: 'Sheet', 'Feb'." in said
    english = [message for message in said if LEAD_INS["pt"] in message]
    assert not english, "Add these to the workbench's catalog/readers.json:\n" + "\n".join(english)
