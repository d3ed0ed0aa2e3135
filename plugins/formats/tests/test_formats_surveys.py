"""Survey tools' exports: several header rows, and a column for each choice."""

import datetime
import json
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

from textcat_core import DataError, ReadingError, preview_table, read_corpus, stream_corpus

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CASES = Path(__file__).parent / "cases"
NAMES = ["price", "delivery", "support"]
ANSWERS = {
    "The bill was higher than agreed": ["price"],
    "Parcel came four days late": ["delivery"],
    "Nobody answered the phone": ["support"],
    "Too dear and it arrived late": ["price", "delivery"],
    "Courier left the box in the rain": ["delivery"],
    "Agent was rude about my refund": ["support"],
    "Fees keep going up": ["price"],
    "Late again and no reply to my mail": ["delivery", "support"],
}
AREAS = [f"Areas (choice={name})" for name in NAMES]


def answers(corpus):
    assert len(corpus) == len(ANSWERS)
    return dict(zip(corpus.texts, corpus.labels, strict=True))


def ticked(yes, no):
    """Each answer with a cell for each choice."""
    return [
        [text, *((yes or name) if name in own else no for name in NAMES)]
        for text, own in ANSWERS.items()
    ]


@pytest.mark.parametrize(
    ("name", "text", "labels", "header_rows"),
    [
        ("qualtrics.csv", "Q1", ["Q2"], 3),
        ("qualtrics.csv", "What went wrong?", ["Which areas does it concern?"], 3),
        ("qualtrics.csv", "What went wrong?", ["Q2"], 3),
        ("monkey.csv", "What went wrong?", ["Which areas?"], 2),
        ("monkey.csv", "What went wrong?", NAMES, 2),
        ("monkey.csv", "What went wrong?", ["4..6"], 2),
        ("redcap.csv", None, AREAS, 1),
        ("redcap.csv", None, ["Areas"], 1),
        ("redcap.csv", None, [], 1),
    ],
)
@pytest.mark.parametrize("is_given", [False, True])
def test_exports(name, text, labels, header_rows, is_given):
    given = {"header_rows": header_rows} if is_given else {}
    corpus = read_corpus(CASES / name, text_column=text, label_columns=labels, **given)
    assert (answers(corpus), corpus.reading["header_rows"]) == (ANSWERS, header_rows)
    assert answers(read_corpus(CASES / name, hints=corpus.reading)) == ANSWERS
    [batch] = stream_corpus(CASES / name, hints=corpus.reading)
    assert (batch.texts, len(batch.origin.top)) == (list(ANSWERS), header_rows)


def test_qualtrics_workbook_has_no_import_ids(read, xlsx):
    header = [
        ["StartDate", "Progress", "Q1", "Q2_1", "Q2_2", "Q2_3", "Q2_3_TEXT"],
        ["Start Date", "Progress", "Why?", *(f"Areas - Selected Choice - {n}" for n in NAMES), "?"],
    ]
    start = [datetime.datetime(2024, 3, 1, 10), 100]
    for yes, no in (None, ""), (1, ""), (1, 0), (1, -99):
        book = xlsx(Sheet0=header + [[*start, *row, "so"] for row in ticked(yes, no)])
        assert answers(read("a.xlsx", book, text_column="Q1", label_column="Q2")) == ANSWERS


def test_survey_monkeys_numbers_and_other_choice(read, delimited):
    header = [["Why?", "Areas", "", "", ""], ["Open-Ended Response", *NAMES, "Other"]]
    rows = [[*row, "no idea" if at > 5 else ""] for at, row in enumerate(ticked(None, ""))]
    rows[-1][-1] = "the app"
    corpus = read("a.csv", delimited(header + rows), text_column="Why?", label_column="Areas")
    assert corpus.labels[5:] == [["support"], ["price", "Other"], ["delivery", "support", "Other"]]
    rows = [[t, *(at + 1 if c else "" for at, c in enumerate(own)), ""] for t, *own in ticked(1, 0)]
    corpus = read("a.csv", delimited(header + rows), text_column="Why?", label_column="Areas")
    assert answers(corpus) == ANSWERS


def test_survey_monkeys_single_choice_leaves_the_other_answer(read):
    text = "Why?,Area,\nOpen-Ended Response,Response,Other\nlate,delivery,\nslow,Other,the app\n"
    corpus = read("a.csv", text, text_column="Why?", label_column="Area")
    assert corpus.labels == [["delivery"], ["Other"]]


@pytest.mark.parametrize("form", ["areas/{}", "areas___{}", "areas[{}]", "areas [{}]"])
@pytest.mark.parametrize("label", ["areas", None])
def test_a_questions_columns_in_kobo_redcap_and_limesurvey(read, delimited, form, label):
    header = ["_id", "comment", *map(form.format, NAMES), "areas"]
    rows = [[at, *row, " ".join(ANSWERS[row[0]])] for at, row in enumerate(ticked(1, "0"))]
    assert answers(read("a.csv", delimited([header, *rows], ";"), label_column=label)) == ANSWERS


def test_two_questions_of_ticks_are_asked_about(advised, delimited):
    header = ["text", *(f"areas___{name}" for name in NAMES), "via___web", "via___app"]
    rows = [[*row, at % 2, 1 - at % 2] for at, row in enumerate(ticked(1, 0))]
    flags = "--label-column via___web --label-column via___app"
    assert advised("a.csv", delimited([header, *rows]), flags)[1]["labels"] == 2


@pytest.mark.parametrize(
    "words",
    ["Checked Unchecked", "Selected Not_selected", "Y N", "oui non", "vybráno nevybráno", "✓ "],
)
@pytest.mark.parametrize("kind", ["csv", "jsonl", "xlsx"])
def test_any_words_for_yes_and_no(read, delimited, xlsx, words, kind):
    header, rows = ["text", *NAMES], ticked(*(w.replace("_", " ") for w in words.split(" ")))
    records = "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows)
    data = {"csv": delimited([header, *rows]), "jsonl": records, "xlsx": xlsx(s=[header, *rows])}
    assert answers(read(f"a.{kind}", data[kind], label_columns=NAMES)) == ANSWERS


@pytest.mark.parametrize(("yes", "no"), [("kyllä", "ei"), ("1", "2")])
def test_two_unknown_words_are_asked_about_once(read, delimited, yes, no):
    text = delimited([["text", *NAMES], *ticked(yes, no)])
    with pytest.raises(ReadingError, match=f"--missing {no} if that means no"):
        read("a.csv", text, label_columns=NAMES)
    corpus = read("a.csv", text, label_columns=NAMES, missing=no)
    assert answers(corpus) == answers(read("b.csv", text, hints=corpus.reading)) == ANSWERS
    assert read("a.csv", text, label_columns=NAMES, missing="none").label_names() == sorted(
        [yes, no]
    )


def test_a_second_header_row_that_only_the_user_can_tell(read, write):
    text = "q1,q2\nWhat went wrong?,Which area?\nlate,delivery\ndear,price\n"
    columns = {"text_column": "q1", "label_column": "q2"}
    corpus = read("a.csv", text, header_rows=2, **columns)
    assert corpus.texts == ["late", "dear"]
    for later in text, "q1,q2\nlate,\ndear,\n", "Survey\n\n" + text:
        [batch] = stream_corpus(write("b.csv", later), hints=corpus.reading)
        assert batch.texts == ["late", "dear"]
    for rows in 2, 4:  # from the row of names, or from the top
        assert len(read("c.csv", "Survey\n\n" + text, header_rows=rows, **columns)) == 2
    corpus = read("d.csv", "text,label\nlate,a\n", header_rows=0, text_column=1, label_column=2)
    assert corpus.texts == ["text", "late"]


@pytest.mark.parametrize(
    "first", ["NA,late,NA,a", "A1,late,7,a", "1,text,7,label", "test,late,7,a", ",late,,a"]
)
def test_an_odd_first_row_is_a_document(read, first):
    rows = "".join(f"{n},dear {n},{n},b\n" for n in range(2, 9))
    assert len(read("a.csv", f"id,text,age,label\n{first}\n{rows}")) == 8


def test_a_question_about_columns_gives_their_wording():
    with pytest.raises(ReadingError, match=r"'StartDate', .*'Q1: What went wrong\?'"):
        read_corpus(CASES / "qualtrics.csv")


def test_a_preview_needs_no_roles():
    shown = preview_table(CASES / "monkey.csv")
    assert shown["header"][2:4] == ["What went wrong?", "Which areas? - price"]
    assert (shown["rows"][0][0], shown["reading"]["header_rows"]) == ("1100", 2)
    assert preview_table(CASES / "two-sheets.xlsx")["sheets"] == ["Sheet", "Feb"]


@pytest.fixture(params=["sav", "dta"])
def survey_file(request, tmp_path):
    """Answers with a coded area, a tick for each area, and a respondent who refused."""
    rows = [[*row, NAMES.index(ANSWERS[row[0]][0]) + 1] for row in ticked(1, 2)]
    refused = 9 if request.param == "sav" else "a"
    frame = pd.DataFrame(
        [*rows, ["No comment", *[refused] * 4]], columns=["q1", "a1", "a2", "a3", "area"]
    )
    wording = {name: {1: "Yes", 2: "No", refused: "Refused"} for name in ("a1", "a2", "a3")}
    wording["area"] = {1: "Price, fees", 2: "Delivery", 3: "Support", refused: "Refused"}
    missing = dict.fromkeys(wording, [refused])  # noqa: RUF024
    key = "missing_ranges" if request.param == "sav" else "missing_user_values"
    path = tmp_path / f"survey.{request.param}"
    getattr(pyreadstat, f"write_{request.param}")(
        frame,
        path,
        column_labels=["What went wrong?", *(f"Areas - {name}" for name in NAMES), "Main area"],
        variable_value_labels=wording,
        **{key: missing},
    )
    return path


def test_value_labels_and_missing_values(survey_file):
    corpus = read_corpus(survey_file, text_column="q1", label_column="Main area")
    assert corpus.labels[:3] == [["Price, fees"], ["Delivery"], ["Support"]]
    assert (corpus.blanks[-1], corpus.reading["missing"]) == (True, ["Refused"])
    corpus = read_corpus(survey_file, text_column="What went wrong?", label_column="Areas")
    assert answers(corpus.without_blanks("skip")) == ANSWERS


def test_a_label_table_of_codes_takes_the_codes(survey_file):
    known = ["1", "2", "3"]
    corpus = read_corpus(survey_file, text_column="q1", label_column="area", known_labels=known)
    assert corpus.labels[:3] == [["1"], ["2"], ["3"]]


def test_a_file_that_is_cut_short(survey_file):
    survey_file.write_bytes(survey_file.read_bytes()[:700])
    with pytest.raises(DataError, match=r"survey.* cannot be read as a \.(sav|dta) file"):
        read_corpus(survey_file)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("argilla-flat.jsonl", {}),
        ("argilla-flat.jsonl", {"label_column": "label.responses"}),
        ("argilla-nested.json", {}),
        ("argilla-nested.json", {"text_column": "fields.text", "label_column": "responses.label"}),
    ],
)
def test_argillas_exports(name, options):
    corpus = read_corpus(CASES / name, **options)
    assert answers(corpus) == ANSWERS
    [batch] = stream_corpus(CASES / name, hints=corpus.reading)
    assert batch.texts == list(ANSWERS)


def test_only_a_submitted_response_counts(read):
    states = [["submitted", "submitted", "draft"], ["discarded"], None]
    given = [[["a"], ["b"], ["c"]], [["a"]], None]
    rows = zip("xyz", given, states, strict=True)
    records = ({"text": t, "q.responses": r, "q.responses.status": s} for t, r, s in rows)
    with pytest.warns(UserWarning, match="line 2 has not been labelled.*as are 1 more"):
        assert read("a.jsonl", "\n".join(map(json.dumps, records))).labels == [["b"]]


def test_a_path_into_any_objects(read, write):
    records = [{"doc": {"body": {"pt": t}}, "meta": {"tags": own}} for t, own in ANSWERS.items()]
    text = "\n".join(map(json.dumps, records))
    corpus = read("a.jsonl", text, text_column="doc.body.pt", label_column="meta.tags")
    assert answers(corpus) == ANSWERS
    [batch] = stream_corpus(write("b.jsonl", text), hints=corpus.reading)
    assert (batch.texts, batch.header) == (list(ANSWERS), ["doc", "meta"])
    with pytest.raises(DataError, match=r"line 1: the record has no 'doc\.title'"):
        read("a.jsonl", text, text_column="doc.title", label_column="meta.tags")


@pytest.mark.parametrize("name", ["Answer", "response", "Respostas", "Odpověď"])
def test_the_header_of_a_lone_column_of_answers_is_no_answer(tmp_path, name):
    (path := tmp_path / "answers.csv").write_text(f"{name}\ncold food\nslow delivery\n", "utf-8")
    assert [batch.texts for batch in stream_corpus(path)] == [["cold food", "slow delivery"]]
