"""Whatever is saved in a format, an encoding and a compression reads back the same."""

import bz2
import csv
import gzip
import io
import json
import tempfile
import unicodedata
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from textcat_core import read_corpus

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
        return read_corpus(path)


@pytest.mark.filterwarnings("ignore:.*(has no __label__|quotes make one row)")
@pytest.mark.parametrize(("encoding", "sentence"), ENCODINGS, ids=[e for e, _ in ENCODINGS])
@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=15)
@given(data=st.data(), stored=storage, form=st.sampled_from(["NFC", "NFD"]))
def test_texts(name, encoding, sentence, data, stored, form):
    pieces = st.sampled_from([*sentence.split(), *" ,;|\t\n\"'\\[{"])
    row = st.tuples(
        st.lists(pieces, max_size=8).map("".join),
        st.lists(st.sampled_from(LABELS), max_size=3, unique=True),
    )
    rows = [(sentence, ["NA", "06.10"]), *data.draw(st.lists(row, max_size=6))]
    if name == "fasttext.txt":
        rows = [(" ".join(text.split()), labels) for text, labels in rows]
    texts, labels = map(list, zip(*(r for r in rows if r[0].strip() or r[1]), strict=True))
    saved = [unicodedata.normalize(form if "utf" in encoding else "NFC", text) for text in texts]
    corpus = saved_and_read(name, FORMATS[name](saved, labels), encoding, stored)
    assert (corpus.texts, corpus.labels) == (texts, labels)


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
    return "\n".join([f"{len(X)} {X.shape[1]} 3"] * counts + lines) + "\n"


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
