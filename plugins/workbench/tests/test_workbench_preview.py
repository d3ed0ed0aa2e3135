"""The preview's record and questions, and that a file is always read as it was confirmed."""

import contextlib
import json
import re
from collections import Counter
from pathlib import Path

import pytest

from textcat_core import ReadingError, TextcatError, read_corpus, read_label_table
from textcat_workbench import export, listing, removal
from textcat_workbench.batches import batches
from textcat_workbench.contents import read_contents
from textcat_workbench.importing import add_file
from textcat_workbench.preview import preview_file
from textcat_workbench.problems import for_page
from textcat_workbench.readings import reading_of, settled
from textcat_workbench.routes.files import Reading
from textcat_workbench.row_search import find_rows
from textcat_workbench.store import Store
from textcat_workbench.workbench import Workbench

CASES = Path(__file__).parents[2] / "formats/tests/cases"
EVERY_CASE = sorted(path.name for path in CASES.iterdir())

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture
def store(tmp_path):
    with contextlib.closing(Store(tmp_path / "project", create=True)) as store:
        yield store


@pytest.fixture
def preview(store):
    return lambda name, kind="examples", **reading: preview_file(store, CASES / name, kind, reading)


def read_again(store, file):
    with store.reading() as db:
        row = db.execute("SELECT * FROM files WHERE id = ?", [file]).fetchone()
    return read_corpus(store.locate(row["path"]), **reading_of(store, row))


@pytest.mark.parametrize("kind", ["batch", "examples", "labels"])
def test_no_file_gets_a_flag_or_a_choice_that_the_page_cannot_send(preview, kind):
    for name in EVERY_CASE:
        shown = preview(name, kind)
        json.dumps(shown)
        assert bool(shown["found"]) != bool(shown["problem"]), name
        assert not re.search(r"--[a-z]|/cases/", shown["problem"] or ""), shown["problem"]
        assert {key for each in shown["choices"] for key in each} <= Reading.model_fields.keys()


def test_the_record_and_the_labels_of_a_survey_are_shown(preview):
    shown = preview("qualtrics.csv", text_columns=["Q1"], label_columns=["Q2"])
    assert shown["subheader"][4] == "What went wrong?"
    assert (shown["reading"]["header_rows"], len(shown["rows"])) == (3, 8)
    counts = {each["label"]: each["rows"] for each in shown["found"]["some"]}
    assert counts == {"price": 3, "delivery": 4, "support": 3}


def test_a_code_list_shows_its_own_columns_and_takes_other_roles(preview):
    shown = preview("soc-index.csv", "labels")
    code, title, jobs = shown["header"]
    assert shown["reading"]["labels_columns"]["synonyms"] == [jobs]
    roles = {"label": [code], "title": [jobs], "synonyms": [title]}
    changed = preview("soc-index.csv", "labels", labels_columns=roles)
    assert changed["found"]["some"][0]["title"] == shown["rows"][0][2]


def test_the_settled_options_read_every_file_as_it_was_read():
    compared = 0
    for path in CASES.iterdir():
        with contextlib.ExitStack() as stack:
            stack.enter_context(contextlib.suppress(TextcatError))
            first = read_corpus(path)
            stack.pop_all()
            again = read_corpus(path, **settled(json.loads(json.dumps(first.reading))))
            assert (again.ids, again.texts, again.labels) == (first.ids, first.texts, first.labels)
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("name", ["soc-small.csv", "soc-index.csv", "hs-small.csv", "subclass.ttl"])
def test_the_settled_options_read_a_code_list_as_it_was_read(name):
    first = read_label_table(CASES / name)
    assert read_contents(CASES / name, "labels", settled(first.reading), first).table == first


def test_a_label_that_the_code_list_kept_whole_stays_whole_without_it(store, tmp_path):
    (codes := tmp_path / "codes.csv").write_text('label,title\n"a;b",Both\nc,C\nd,D\n')
    (coded := tmp_path / "coded.csv").write_text('text,labels\none,"a;b"\ntwo,"c;d"\n')
    listed = add_file(store, codes, "labels", {}, "Ana")
    file = add_file(store, coded, "examples", {}, "Ana")
    removal.remove_file(store, listed, "Ana")
    assert read_again(store, file).labels == [["a;b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("top", "line", "text", "label"),
    [("", "none", "2", "3"), ("sep=,\nShops\n\nn,what,kind\n", 4, "what", "kind")],
)
def test_a_file_of_an_earlier_release_is_read_by_its_record(
    store, tmp_path, top, line, text, label
):
    (path := tmp_path / "old.csv").write_text(top + '7,bread,"a, b"\n8,cars,NA\n9,milk,1\n')
    given = {"text_columns": [text], "label_columns": [label]}
    file = add_file(store, path, "examples", given | {"label_sep": ","}, "Ana")
    how = {"given": given, "taken": given | {"format": "csv", "header_line": line}}
    with store.writing() as db:
        db.execute("UPDATE files SET reading = ?", [json.dumps(how)])
    assert read_again(store, file).labels == [["a, b"], ["NA"], ["1"]]


def test_no_header_is_an_option_though_it_is_zero(store):
    assert Workbench(store, 1, 1, "cpu").reading("batch", {"header_rows": 0}) == {"header_rows": 0}


def test_a_total_is_exported_but_neither_counted_nor_listed(store):
    bench = Workbench(store, 1, 1, "cpu")
    file = add_file(store, CASES / "totals.csv", "batch", {}, "Ana")
    with store.reading() as db:
        [listed] = listing.files(db)
        assert listed["rows"] == listed["open"] == bench.overview()["rows"]["total"] == 2
        assert len(find_rows(db, bench.service.codes, 0, 50)["rows"]) == 2
        table = export.finished_table(store, db, batches(db, None), Counter())
        at = len(table.own) + list(table.added).index("source")
        assert [row[at] for rows in table.batches for row in rows] == ["open", "open", ""]
    removal.remove_file(store, file, "Ana")
    assert bench.overview()["rows"]["total"] == 0


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (ReadingError("Which?", ({"sheet": "a"}, "or not")), "Which?"),
        (
            "It failed. Add documents. Try another --seed or classifier.",
            "It failed. Add documents.",
        ),
        ("Line 2 has 'a --b'. Is it right?", "Line 2 has 'a --b'. Is it right?"),
    ],
)
def test_advice_on_flags_is_not_for_the_page(error, shown):
    assert for_page(error) == shown
