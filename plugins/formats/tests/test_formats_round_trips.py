"""Whatever is saved in a format, an encoding and a compression reads back the same."""

import bz2
import csv
import gzip
import io
import json
import re
import tempfile
import unicodedata
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from textcat_core import OutputTable, ReadingError, read_corpus, read_label_table, registry

PORTUGUESE, CZECH = "comércio de pães, açúcar e avó", "příliš žluťoučký kůň úpěl"
ENCODINGS = [
    *[(name, PORTUGUESE + CZECH + "😀") for name in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be")],
    ("cp1252", PORTUGUESE),
    ("cp1250", CZECH),
    ("iso-8859-2", CZECH),
]
LABELS = ["0111301", "111301", "06.10", "06.1", "5242-6/01", "NA", "=1+1", "<script>", "[red]"]


def as_table(texts, labels, delimiter, join):
    file = io.StringIO()
    rows = [[t, join(ls)] for t, ls in zip(texts, labels, strict=True)]
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows([["text", "tags"], *rows])
    return file.getvalue()


def as_json(texts, labels, indent):
    records = [{"text": t, "labels": ls} for t, ls in zip(texts, labels, strict=True)]
    if indent is None:
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    return json.dumps(records, indent=indent or None, ensure_ascii=not indent)


def as_fasttext(texts, labels):
    prefixes = ("".join(f"__label__{label} " for label in row) for row in labels)
    return "".join(f"{prefix}{text}\n" for prefix, text in zip(prefixes, texts, strict=True))


def as_records(texts, labels, record):
    return json.dumps(list(map(record, texts, labels)), ensure_ascii=False) + "\n"


def as_task(text, labels):
    return {"data": {"text": text}, "annotations": [{"result": [{"value": {"choices": labels}}]}]}


def as_choices(texts, labels):
    rows = enumerate(zip(texts, labels, strict=True))
    records = [{"id": i, "text": t, "accept": ls, "answer": "accept"} for i, (t, ls) in rows]
    return json.dumps(records)


def as_text_arff(texts, labels):
    lines = [f"@relation 'r: -C {len(LABELS)}'", *(f"@attribute '{x}' {{0,1}}" for x in LABELS)]
    lines += ["@attribute text string", "@data"]
    for text, own in zip(texts, labels, strict=True):
        escaped = re.sub(r"['\\]", r"\\\g<0>", text).replace("\n", "\\n")
        lines.append(",".join(str(int(x in own)) for x in LABELS) + f",'{escaped}' % a note")
    return "\n".join(lines) + "\n"


FORMATS = {
    "comma.csv": partial(as_table, delimiter=",", join=";".join),
    "semicolon.csv": partial(as_table, delimiter=";", join=",".join),
    "pipe.txt": partial(as_table, delimiter="|", join=json.dumps),
    "python.csv": partial(as_table, delimiter=",", join=repr),
    "tab.tsv": partial(as_table, delimiter="\t", join="|".join),
    "lines.jsonl": partial(as_json, indent=None),
    "compact.json": partial(as_json, indent=0),
    "pretty.data": partial(as_json, indent=2),
    "fasttext.txt": as_fasttext,
    "choices.csv": partial(as_table, delimiter=",", join=lambda ls: json.dumps({"choices": ls})),
    "scores.csv": partial(as_table, delimiter=";", join=lambda ls: repr(dict.fromkeys(ls, 1.0))),
    "studio.json": partial(as_records, record=as_task),
    "spacy.json": partial(as_records, record=lambda t, ls: [t, {"cats": dict.fromkeys(ls, 1)}]),
    "annif.json": partial(
        as_records, record=lambda t, ls: {"text": t, "subjects": [{"uri": x} for x in ls]}
    ),
    "prodigy.json": as_choices,
    "meka.arff": as_text_arff,
}
storage = st.tuples(
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.booleans(),
    st.sampled_from([("", bytes), (".gz", gzip.compress), (".bz2", bz2.compress)]),
)


def saved_and_read(name, text, encoding, stored):
    newline, final_newline, (suffix, pack) = stored
    text = text if final_newline else text.removesuffix("\n")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name + suffix)
        path.write_bytes(pack(text.replace("\n", newline).encode(encoding)))
        try:
            return read_corpus(path)
        except ReadingError as error:  # a text's lines may look like rows
            assert {"quoting": "csv"} in [choice for choice, _ in error.choices]  # noqa: PT017
            return read_corpus(path, quoting="csv")


@pytest.mark.filterwarnings("ignore:.*has no __label__")
@pytest.mark.parametrize("name", FORMATS)
@given(data=st.data(), stored=storage, form=st.sampled_from(["NFC", "NFD"]))
def test_texts(name, data, stored, form):
    encoding, sentence = data.draw(st.sampled_from(ENCODINGS))
    pieces = st.sampled_from([*sentence.split(), *" ,;|\t\n\"'\\[{%#"])
    row = st.tuples(
        st.lists(pieces, max_size=8).map("".join),
        st.lists(st.sampled_from(LABELS), max_size=3, unique=True),
    )
    rows = [(sentence, ["NA", "06.10"]), *data.draw(st.lists(row, max_size=6))]
    if name == "fasttext.txt":
        rows = [(" ".join(text.split()), labels) for text, labels in rows]
    if name == "meka.arff":
        rows = [(text, sorted(labels, key=LABELS.index)) for text, labels in rows]
    texts, labels = map(list, zip(*(r for r in rows if r[0].strip() or r[1]), strict=True))
    saved = [unicodedata.normalize(form if "utf" in encoding else "NFC", text) for text in texts]
    corpus = saved_and_read(name, FORMATS[name](saved, labels), encoding, stored)
    assert (corpus.texts, corpus.labels) == (texts, labels)


words = st.lists(st.sampled_from([*PORTUGUESE.split(), "=1+1", '"', ";"]), min_size=2, max_size=5)
texts = words.map(lambda each: "pão " + " ".join(each))
label_sets = st.lists(st.sampled_from(LABELS), min_size=1, max_size=3, unique=True)


@pytest.mark.parametrize("name", ["xlsx", "parquet", "jsonl"])
@given(rows=st.lists(st.tuples(texts, label_sets.map(tuple)), min_size=1, max_size=6))
def test_what_the_writers_save(name, rows):
    if name == "parquet":
        pytest.importorskip("pyarrow")
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, f"a.{name}")).open("wb") as file:
            table = OutputTable(own=["text", "labels"], added=[], batches=[rows])
            registry.create("writer", name).write(table, file)
        corpus = read_corpus(path)
    assert list(zip(corpus.texts, map(tuple, corpus.labels), strict=True)) == rows


@pytest.mark.parametrize("join", ["#".join, " ".join, str, None])
@given(data=st.data(), stored=storage)
def test_joined_names_and_vectors(join, data, stored):
    names = ["bakery", "cafe", "garage"]
    drawn = data.draw(st.lists(st.lists(st.booleans(), min_size=3, max_size=3), max_size=8))
    Y = np.array([*np.eye(3), [1, 1, 0], [0, 1, 1], *drawn], int).tolist()
    names = ["0", "1", "2"] if join is str else names
    labels = [[name for name, bit in zip(names, y, strict=True) if bit] for y in Y]
    if join is None:
        text = "text,bakery,cafe,garage\n" + "".join(f"rye,{a},{b},{c}\n" for a, b, c in Y)
    else:
        text = as_table(["rye"] * len(Y), Y if join is str else labels, ",", join)
    assert saved_and_read("a.csv", text, "utf-8", stored).labels == labels


@pytest.mark.parametrize("name", ["t.csv", "t.ttl"])
@given(rows=st.lists(st.tuples(texts, st.integers(0, 99)), min_size=1, max_size=8))
def test_label_tables(name, rows):
    titles = {f"urn:code:{i}": title for i, (title, _) in enumerate(rows)}
    parents = {f"urn:code:{i}": f"urn:code:{n % i}" for i, (_, n) in enumerate(rows) if i}
    file = io.StringIO()
    if name == "t.csv":
        listed = ([label, title, parents.get(label)] for label, title in titles.items())
        csv.writer(file).writerows([["label", "title", "parent"], *listed])
    else:
        file.write("@prefix s: <http://www.w3.org/2004/02/skos/core#> .\n")
        file.writelines(f"<{k}> s:prefLabel {json.dumps(title)} .\n" for k, title in titles.items())
        file.writelines(f"<{k}> s:broader <{parent}> .\n" for k, parent in parents.items())
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(file.getvalue().encode())
        table = read_label_table(Path(folder, name))
    assert (table.titles, table.parents) == (titles, parents)


def as_arff(X, Y, is_sparse):
    header = ["@relation 'r: -C 3'", *(f"@attribute {k} {{0,1}}" for k in range(3))]
    header += [*(f"@attribute 'f {k}' numeric" for k in range(X.shape[1])), "@data"]
    rows = [[*map(int, y), *x] for x, y in zip(X.tolist(), Y, strict=True)]
    if is_sparse:
        lines = ["{" + ", ".join(f"{i} {v}" for i, v in enumerate(r) if v) + "}" for r in rows]
    else:
        lines = [",".join(map(str, row)) for row in rows]
    return "\n".join(header + lines) + "\n"


def as_libsvm(X, Y, counts):
    lines = [
        ",".join(map(str, np.flatnonzero(y)))
        + " "
        + " ".join(f"{i}:{value}" for i, value in enumerate(x) if value)
        for x, y in zip(X.tolist(), Y, strict=True)
    ]
    return (f"{len(X)} {X.shape[1]} 3\n" if counts else "") + "\n".join(lines) + "\n"


FEATURE_FORMATS = {
    "dense.arff": partial(as_arff, is_sparse=False),
    "sparse.arff": partial(as_arff, is_sparse=True),
    "plain.svm": partial(as_libsvm, counts=False),
    "counts.xmc": partial(as_libsvm, counts=True),
}


@pytest.mark.parametrize("name", FEATURE_FORMATS)
@given(seed=st.integers(0, 999), stored=storage, encoding=st.sampled_from(["utf-8-sig", "utf-16"]))
def test_features(name, seed, stored, encoding):
    random = np.random.default_rng(seed)
    X = random.normal(size=(6, 4)) * (random.random((6, 4)) < 0.4)
    Y = random.random((6, 3)) < 0.4
    X[0, -1], Y[0, 0] = -1e-30, True
    corpus = saved_and_read(name, FEATURE_FORMATS[name](X, Y), encoding, stored)
    assert sparse.issparse(corpus.features) == (name != "dense.arff")
    np.testing.assert_array_equal(sparse.csr_matrix(corpus.features).toarray(), X)
    assert corpus.labels == [list(map(str, np.flatnonzero(y))) for y in Y]
