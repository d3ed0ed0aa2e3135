"""Labels as labelling tools and libraries save them."""

import json
import zipfile
from collections import Counter

import pytest

from textcat_core import DataError, Pipeline, read_corpus

NAMES = ["bakery", "cafe", "garage"]
TEXTS = ["rye loaf", "buns and tea", "flat white", "new clutch", "tea, then tyres", "plum tart"]
LABELS = [["bakery"], ["bakery", "cafe"], ["cafe"], ["garage"], ["cafe", "garage"], ["bakery"]]
BITS = [[int(name in labels) for name in NAMES] for labels in LABELS]
POSITIONS = [[str(NAMES.index(label)) for label in labels] for labels in LABELS]
ROWS = list(zip(range(1, 7), TEXTS, LABELS, BITS, strict=True))
URIS = [[f"http://example.org/{label}" for label in labels] for labels in LABELS]
BRACKETED = [[f"<{uri}>" for uri in uris] for uris in URIS]

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def by_name(bits):
    return dict(zip(NAMES, bits, strict=True))


def choice(labels):
    return labels[0] if len(labels) == 1 else {"choices": labels}


def cell(value):
    return value if isinstance(value, str) else json.dumps(value)


def annotation(labels, question="kind", **more):
    result = {"from_name": question, "type": "choices", "value": {"choices": labels}}
    return {"id": 7, "completed_by": 1, "result": [result]} | more


def task(number, text, *annotations, **data):
    return {"id": number, "data": {"text": text} | data, "annotations": list(annotations)}


@pytest.mark.parametrize(
    "spell",
    [
        str,
        lambda bits: str(tuple(bits)),
        lambda bits: str(bits).replace(",", ""),
        lambda bits: "[" + " ".join(f"{bit}." for bit in bits) + "]",
        lambda bits: f"array({bits}, dtype=int8)",
        lambda bits: str(list(map(bool, bits))),
        lambda bits: str([0.05 + 0.9 * bit for bit in bits]),
        lambda bits: " ".join(map(str, bits)),
        lambda bits: ",".join(map(str, bits)),
    ],
)
def test_a_vector_in_a_cell_names_labels_by_position(read, delimited, spell):
    corpus = read("a.csv", delimited([["text", "labels"], *([t, spell(b)] for _, t, _, b in ROWS)]))
    assert (corpus.labels, corpus.label_names()) == (POSITIONS, ["0", "1", "2"])


@pytest.mark.parametrize("kind", [int, float, bool, lambda bit: 0.1 + 0.8 * bit])
def test_a_vector_in_json(read, kind):
    records = ({"text": text, "label": list(map(kind, bits))} for _, text, _, bits in ROWS)
    assert read("a.jsonl", lines(records)).labels == POSITIONS


def test_vectors_in_python():
    records = Pipeline(clf="knn:k=1").fit(TEXTS, BITS).predict(TEXTS[2:4])
    assert [record["labels"] for record in records] == POSITIONS[2:4]


@pytest.mark.parametrize("labels", [[["0"], ["0", "1"], ["1"]], [["0.1", "0.2"], ["0.2", "0.7"]]])
def test_labels_that_only_resemble_a_vector(read, labels):
    records = ({"text": f"text {i}", "labels": each} for i, each in enumerate(labels))
    assert read("a.jsonl", lines(records)).labels == labels


def test_named_columns_beat_the_vector_that_repeats_them(read, delimited):
    rows = [["text", *NAMES, "labels"], *([text, *bits, bits] for _, text, _, bits in ROWS)]
    assert read("a.csv", delimited(rows)).labels == LABELS


@pytest.mark.parametrize(
    "spell",
    [
        lambda labels, bits: cell(choice(labels)),
        lambda labels, bits: str(choice(labels)),
        lambda labels, bits: str(by_name(map(float, bits))),
        lambda labels, bits: json.dumps(by_name(map(bool, bits))),
        lambda labels, bits: str([{"name": label} for label in labels]),
        lambda labels, bits: str(
            [{"label": n, "score": b * 0.8} for n, b in by_name(bits).items()]
        ),
        lambda labels, bits: "{" + ",".join(labels) + "}",
        lambda labels, bits: f"c({json.dumps(labels)[1:-1]})",
        *(lambda labels, bits, mark=mark: mark.join(labels) for mark in [*"# /+、，\t", "::"]),
    ],
)
def test_objects_and_separators_in_a_cell(read, delimited, spell):
    rows = [["id", "text", "label"], *([i, t, spell(ls, bits)] for i, t, ls, bits in ROWS)]
    assert read("a.csv", delimited(rows)).labels == LABELS


@pytest.mark.parametrize(
    "labels",
    [
        ["credit card", "debit card", "loan", "student loan"],
        ["C#", "F#", "C++", "TCP/IP", "R&D"],
        ["0111-3/01", "4721-1/02"],
        ["农、林、牧、渔业", "制造业"],
    ],
)
def test_labels_that_hold_a_separator_stay_whole(read, delimited, labels):
    corpus = read("a.csv", delimited([["text", "label"], *([f"on {x}", x] for x in labels)]))
    assert corpus.labels == [[label] for label in labels]


@pytest.mark.parametrize(
    ("cells", "flag", "labels"),
    [
        (["a#b", "c#d"], "--label-sep '#'", "a b c d"),
        (["a#b", "c#d"], "--label-sep none", "a#b c#d"),
        (["a b", "b c", "x y", "a", "b", "c"], "--label-sep space", "a b c x y"),
        (["a/b", "a", "b"], "--label-sep '/'", "a b"),
        (["a/b", "a", "b"], "--label-sep none", "a a/b b"),
        (["a, b", "c, d;e", "f, g|h", "i, j", "k, l"], "--label-sep ','", None),
        (["a,b", "c;d", "c;e"], "--label-sep ';' --label-sep ','", "a b c d e"),
        (["06,10", "47,21"], "--label-sep none", "06,10 47,21"),
    ],
)
def test_a_doubtful_separator_is_asked_about(advised, delimited, cells, flag, labels):
    rows = [["text", "label"], *([f"text {i}", each] for i, each in enumerate(cells))]
    said, found = advised("a.csv", delimited(rows), flag)
    assert f"a.csv, line 2: is {cells[0]!r} one label or several?" in said
    expected = labels.split() if labels else sorted(", ".join(cells).split(", "))
    assert sorted(found["label_counts"]) == expected


@pytest.mark.parametrize("question", ["label", "sentiment", "my_question"])
@pytest.mark.parametrize("delimiter", ",\t")
def test_label_studios_tables(read, delimited, question, delimiter):
    header = ["annotation_id", "annotator", "created_at", "id", "lead_time", question, "text"]
    rows = [[i, 1, "2024-05-01", i, 1.0, cell(choice(ls)), text] for i, text, ls, _ in ROWS]
    corpus = read("a.csv", delimited([header, *rows], delimiter))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_choices_beat_a_label_that_was_imported(read, delimited):
    header = ["annotation_id", "annotator", "id", "kind", "label", "text"]
    rows = [[i, 1, i, cell(choice(labels)), "old", text] for i, text, labels, _ in ROWS]
    assert read("a.csv", delimited([header, *rows])).labels == LABELS
    tasks = [task(i, text, annotation(labels), label="old") for i, text, labels, _ in ROWS]
    assert read("a.json", json.dumps(tasks)).labels == LABELS


def test_a_single_choice_beside_an_imported_label_is_asked_about(read):
    text = "annotation_id,annotator,id,label,sentiment,text\n1,1,1,old,up,a\n2,1,2,old,down,b\n"
    with pytest.raises(DataError, match="--label-column label, or --label-column sentiment"):
        read("a.csv", text)
    assert read("a.csv", text, label_column="sentiment").labels == [["up"], ["down"]]


def test_bookkeeping_among_flags(read, delimited):
    rows = [[text, i % 2, *bits] for i, text, _, bits in ROWS]
    assert read("a.csv", delimited([["text", "is_valid", *NAMES], *rows])).labels == LABELS
    corpus = read("a.csv", delimited([["text", "agreement", *NAMES], *rows]))
    assert "agreement" in corpus.label_names()
    rows = [["text", "checked", *NAMES], *([text, 1, *bits] for _, text, _, bits in ROWS)]
    corpus = read("a.csv", delimited(rows))
    assert (corpus.labels, corpus.reading["unused_columns"]) == (LABELS, ["checked"])


def test_which_of_a_tasks_annotations_counts(read):
    tasks = [
        task(1, "later", annotation(["a"]), annotation(["b"])),
        task(2, "truth", annotation(["a"], ground_truth=True), annotation(["b"])),
        task(3, "cancelled", annotation(["a"]), annotation(["b"], was_cancelled=True)),
        task(4, "none of them", {"id": 9, "result": []}),
        task(5, "not yet") | {"predictions": [annotation(["a"])]},
    ]
    with pytest.warns(UserWarning, match="a task that nobody has annotated. It is left out"):
        corpus = read("a.json", json.dumps(tasks, indent=1))
    assert corpus.labels == [["b"], ["a"], ["a"], []]


TAXONOMY = {"from_name": "kind", "value": {"taxonomy": [["food", "bakery"], ["cars"]]}}
ONES = "annotation_id,annotator,id,lead_time,sentiment,text\n1,1,1,1.0,up,a\n2,1,2,1.0,down,b\n"
BY_NUMBER = [{"text": f"text {n}", "annotations": [{"label": n, "user": 1}]} for n in (1, 2)]


@pytest.mark.parametrize(
    ("name", "text", "labels"),
    [
        ("tags.csv", "text,tags\na,<c#><linq>\nb,<linq>\n", [["<c#>", "<linq>"], ["<linq>"]]),
        ("tree.json", lines([task(1, "a", {"result": [TAXONOMY]})]), [["food > bakery", "cars"]]),
        ("ones.csv", ONES, [["up"], ["down"]]),
        ("numbers.jsonl", lines(BY_NUMBER), [["1"], ["2"]]),
    ],
)
def test_rarer_forms_of_labels(read, name, text, labels):
    assert read(name, text).labels == labels


def test_two_questions_need_a_flag(read):
    both = {"result": annotation(["a"])["result"] + annotation(["glad"], "mood")["result"]}
    text = json.dumps([task(1, "a text", both)])
    with pytest.raises(DataError, match=r"any of 'kind', 'mood'.*--label-column mood"):
        read("a.json", text)
    assert read("a.json", text, label_column="mood").labels == [["glad"]]


FORMS = {
    "Label Studio's JSON": lambda i, t, ls, b: task(i, t, annotation(ls)),
    "its JSON-MIN": lambda i, t, ls, b: {"id": i, "text": t, "label": choice(ls)},
    "doccano": lambda i, t, ls, b: {"id": i, "text": t, "label": ls, "Comments": []},
    "doccano's data": lambda i, t, ls, b: {"id": i, "data": t, "label": ls, "Comments": ["hm"]},
    "Prodigy's choice": lambda i, t, ls, b: {"text": t, "accept": ls, "answer": "accept"},
    "spaCy": lambda i, t, ls, b: {"text": t, "cats": by_name(map(float, b)), "ents": []},
    "spaCy's pairs": lambda i, t, ls, b: [t, {"cats": by_name(b)}],
    "spaCy 2": lambda i, t, ls, b: {
        "paragraphs": [
            {"raw": t, "cats": [{"label": n, "value": v} for n, v in by_name(b).items()]}
        ]
    },
    "Annif": lambda i, t, ls, b: {"text": t, "subjects": [{"label": x} for x in ls]},
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("dump", [lines, lambda records: json.dumps(records, indent=2)])
def test_json_exports(read, form, dump):
    corpus = read("a.json", dump([FORMS[form](*row) for row in ROWS]))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


@pytest.mark.parametrize("indent", [None, 2])
def test_records_inside_one_object(read, indent):
    records = [{"text": text, "labels": labels} for _, text, labels, _ in ROWS]
    by_column = {"text": dict(enumerate(TEXTS)), "labels": dict(enumerate(LABELS))}
    for whole in [{"version": 1, "data": records}], [by_column], records:
        corpus = read("a.json", "\n".join(json.dumps(each, indent=indent) for each in whole))
        assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_an_archive_is_named_as_one(tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("admin.jsonl", lines([{"text": "a", "label": ["b"]}]))
    with pytest.raises(DataError, match=r"an archive of 'admin\.jsonl'\. Unpack it"):
        read_corpus(tmp_path / "export.zip")


def verdicts(names):
    return [
        {"text": text, "label": name, "_task_hash": 1, "answer": "accept" if bit else "reject"}
        for _, text, _, bits in ROWS
        for name, bit in by_name(bits).items()
        if name in names
    ]


def test_rejected_examples_are_negatives(read):
    corpus = read("a.jsonl", lines(verdicts(["bakery"])))
    assert corpus.labels == [["bakery"] if bits[0] else [] for bits in BITS]
    corpus = read("a.jsonl", lines(verdicts(NAMES)))
    assert (corpus.texts, corpus.labels) == (TEXTS, LABELS)


def test_the_last_verdict_counts_and_a_pass_does_not(read):
    later = [
        {"text": TEXTS[1], "label": "cafe", "answer": "reject"},
        {"text": "passed", "label": "cafe", "answer": "ignore"},
    ]
    with pytest.warns(UserWarning, match="line 20 was neither accepted nor rejected"):
        corpus = read("a.jsonl", lines(verdicts(NAMES) + later))
    assert corpus.labels == [LABELS[0], ["bakery"], *LABELS[2:]]


@pytest.mark.parametrize(
    ("column", "words"), [("correct", ["no", "yes"]), ("status", ["rejected", "accepted"])]
)
@pytest.mark.parametrize("is_verdict", [True, False])
def test_a_column_that_may_be_a_verdict(advised, delimited, column, words, is_verdict):
    rows = [["text", "label", column], *([t, "bakery", words[b[0]]] for _, t, _, b in ROWS)]
    flag = f"--verdict-column {column}" if is_verdict else "--verdict-column none"
    said, found = advised("a.csv", delimited(rows), flag)
    assert f"a.csv, line 4: {column!r} says {words[0]}" in said
    assert found["label_counts"] == {"bakery": 3 if is_verdict else 6}


def test_annifs_short_texts(read, delimited):
    rows = [[text, " ".join(uris)] for text, uris in zip(TEXTS, BRACKETED, strict=True)]
    assert read("a.tsv", delimited(rows, "\t")).labels == BRACKETED
    assert read("a.tsv", delimited([["no subject", ""], *rows], "\t")).labels == [[], *BRACKETED]
    assert read("a.csv", delimited([["text", "subject_uris"], *rows])).labels == BRACKETED


def test_annifs_full_texts(write, tmp_path):
    for (i, text, labels, _), uris in zip(ROWS, URIS, strict=True):
        pairs = list(zip(uris, labels, strict=True))
        write(f"tsv/{i}.txt", text)
        write(f"tsv/{i}.tsv", "".join(f"<{uri}>\t{label}\n" for uri, label in pairs))
        write(f"key/{i}.txt", text)
        write(f"key/{i}.key", "\n".join(labels))
        subjects = [{"uri": uri, "label": label} for uri, label in pairs]
        write(f"json/{i}.json", json.dumps({"text": text, "subjects": subjects}, indent=1))
    for folder, expected in ("tsv", BRACKETED), ("key", LABELS), ("json", URIS):
        corpus = read_corpus(tmp_path / folder)
        assert (corpus.texts, corpus.labels) == (TEXTS, expected)
    assert read_corpus(tmp_path / "tsv").table.titles["<http://example.org/cafe>"] == "cafe"
    write("json/7.json", '{"subjects": []}')
    with pytest.raises(DataError, match=r"7\.json: the record has no 'text'"):
        read_corpus(tmp_path / "json")


def test_flairs_texts_of_several_lines(read):
    text = "".join(f'__label__{ls[0]}\t"{t}\nopen ""late""\ncall"\n' for _, t, ls, _ in ROWS)
    corpus = read("a.txt", text)
    assert corpus.texts == [f'{text}\nopen "late"\ncall' for text in TEXTS]
    assert Counter(labels[0] for labels in corpus.labels) == {"bakery": 3, "cafe": 2, "garage": 1}


def test_a_line_without_a_label_is_named(read):
    with pytest.warns(UserWarning, match="line 2 has no __label__"):
        read("a.txt", "__label__a one text\nthat goes on\n__label__b another\n")
