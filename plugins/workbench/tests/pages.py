"""What the browser tests share: a small project, and coding at its page."""

import csv

import pytest

from plugins.workbench.tests.coders import BAKERY
from textcat_core import Pipeline

GARAGE = "4520001"
SMALL = {BAKERY: "padaria", GARAGE: "oficina"}


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    """A model that accepts nothing, 3 rows, and a branch of more codes than one request gives."""
    folder = tmp_path_factory.mktemp("start")
    many = [(f"99{n:03}", f"outro {n}", "99", "") for n in range(250)]
    rows = [("label", "title", "parent", "synonyms"), *((k, v, "", "") for k, v in SMALL.items())]
    write_csv(folder / "codes.csv", [*rows, ("99", "outros", "", "diversos"), *many])
    texts = "padaria central", "padaria e oficina", "oficina do bairro"
    write_csv(folder / "new.csv", [("cidade", "text"), *zip("ABC", texts, strict=True)])
    pipeline = Pipeline("linear", decision="top:k=1").fit([*SMALL.values()], [*SMALL])
    pipeline.save(folder / "m.textcat")
    return ["--model", folder / "m.textcat", "--labels", folder / "codes.csv"], folder / "new.csv"


@pytest.fixture
def small(review, small_files, tmp_path):
    known, batch = small_files
    return lambda **env: review(tmp_path / "project", *known, "--add", batch, **env)


def write_csv(path, rows, encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file).writerows(rows)
    return path


def code(person, label):
    """One key if the model is right; else the label's code, typed."""
    person.wait()
    if (ticked := person["#ticked .chip"].all_text_contents()) != [label]:
        if ticked:
            person.press("0")
        person.type(f"/{label}")
        person.press("Enter")
        person.has_ticked(label)
    person.press("Enter")


def reviewing(visit, server, name):
    person = visit(server, name)
    person.go("review")
    return person


def decisions(server):
    rows = server.client().get("/v1/project/rows", params={"source": "person"}).json()["rows"]
    return {r["text"]: ([each["label"] for each in r["labels"]], r["decided_by"]) for r in rows}


def give(person, button, path, content):
    path.write_text(content, "utf-8")
    with person.page.expect_file_chooser() as chooser:
        person.click(button)
    chooser.value.set_files(path)
