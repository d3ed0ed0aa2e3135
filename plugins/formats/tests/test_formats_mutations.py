"""Whatever a file holds, reading it gives a corpus or one of our errors."""

import io
import json
import random
import re
import zipfile

import pytest

from textcat_core import DataError, ReadOptions, registry

pytestmark = pytest.mark.filterwarnings("ignore")

ARFF = "@relation 'r: -C 1'\n@attribute A {0,1}\n"
TASK = {"result": [{"from_name": "k", "value": {"choices": ["a"], "taxonomy": [["b", "c"]]}}]}
SAMPLES = {
    "table": 'Title\nid;text;labels;n\n1;"a; ""b""";a|b;2\n2;pão;b;3\nTotal;;;5\n',
    "flags": "text,a,b,labels\nx,1,0,[1 0]\ny,0,1,[0 1]\nz,1,1,[1 1]\n",
    "objects": "text\tcats\nx\t{'a': 1.0, 'b': 0}\ny\t[{\"name\": \"a\"}]\nz\t['a', 'b']\n",
    "separated": "text,label,answer\nx,a#b,accept\ny,a,reject\nz,b,ignore\n",
    "annif": "rye\t<urn:a> <urn:b>\noil\t<urn:b>\n",
    "codes": "Level,2017 NAICS Code,Title EN,synonyms\n1,31-33,Making,a;b\n2,311,Food,\n",
    "levels": "Seção,Divisão,Denominação\nA,,Agro\n,01,Lavoura\n",
    "studio": json.dumps([{"id": 1, "data": {"text": "x"}, "annotations": [TASK, TASK]}], indent=1),
    "lines": '{"text": "x", "label": [1, 0.0]}\n["y", {"cats": {"a": 1}}]\n',
    "wrapped": '{"text": {"0": "x"}, "labels": {"0": [{"label": "a", "score": 0.7}]}}',
    "fasttext": '__label__a "x\ny"\n__label__b __label__c z\n',
    "dense": ARFF + "@attribute x real\n@attribute n {1,'b c'}\n@data\n1,?,1 % no\n0\t2\t'b c'\n",
    "sparse": ARFF + "@attribute t string\n@attribute d date\n@data\n{0 1, 1 'a\\'b'}, {2}\n",
    "xmc": "2 3 2\n0,1 0:1 2:0.5\n1 1:2 # no\n",
}
PIECES = [*",;|\t\n\r\"'\\[]{}()<>:#%?@ 01-.=²é\0", "null", "NaN", "1e999", "[]", "{}", "9" * 30]


def mutated(text, rng):
    parts = re.findall(r"\w+|\W", text)
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(parts) + 1)
        new = rng.choice([[], [rng.choice(PIECES)], parts[rng.randrange(len(parts) + 1) :][:3]])
        parts[start : start + rng.choice([0, 1, 1, 3])] = new
    return "".join(parts)


def outcomes(path):
    """Of the readers themselves: the core would turn any exception into one of ours."""
    reader, source, options = registry.create("reader", "auto"), str(path), ReadOptions()
    found = []
    for work in reader.read, reader.read_labels, lambda *each: list(reader.stream(*each)):
        try:
            work(source, options)
        except DataError as error:
            found.append("refused" if path.name in str(error) else str(error))
        else:
            found.append("read")
    return found


@pytest.mark.parametrize("name", SAMPLES)
def test_mutated_text(write, name):
    rng = random.Random(name)
    found = [outcomes(write("a.txt", mutated(SAMPLES[name], rng))) for _ in range(80)]
    assert {each for three in found for each in three} == {"read", "refused"}


def with_mutated_member(data, rng):
    packed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(packed, "w") as new:
        chosen = rng.choice([n for n in old.namelist() if re.search("sheet|book|styl|cont", n)])
        for name in old.namelist():
            text = old.read(name).decode()
            new.writestr(name, mutated(text, rng) if name == chosen else text)
    return packed.getvalue()


def test_mutated_workbooks(write, xlsx, ods):
    rng, rows = random.Random(0), [["text", "label"], ["rye", 111301], ["oil", "b"]]
    books = [with_mutated_member(data, rng) for data in [xlsx(A=rows), ods(rows)] * 40]
    found = {each for book in books for each in outcomes(write("a.xlsx", book))}
    assert found == {"read", "refused"}


# Linear work takes a moment on these; a parser that backtracks would not end.
UNITS = [" ", "1", "1 ", "'a' ", "\\'", '"', "[", "{'a':", "<a>", "%"]
RUNS = [start + unit * 100_000 for start, unit in zip("[{x" * 4, UNITS, strict=False)]


def read_or_refusal(path):
    """The corpus, or the error's message. Reading it in the other ways fails cleanly too."""
    assert set(outcomes(path)[1:]) <= {"read", "refused"}
    try:
        return registry.create("reader", "auto").read(str(path), ReadOptions())
    except DataError as error:
        return str(error)


def test_a_long_run_in_a_label_or_a_text_is_read_whole(write):
    for run in RUNS:
        cell = run.replace('"', '""')
        table = read_or_refusal(write("a.txt", f'text,label\nx,a\ny,"{cell}!"\n'))
        assert table.labels == [["a"], [f"{run}!"]]
        line = read_or_refusal(write("a.txt", f"__label__a {run}"))
        assert (line.texts, line.labels) == ([run.strip()], [["a"]])


def test_a_long_run_in_a_header_is_a_name_or_makes_it_no_table(write):
    for run in RUNS:
        found = read_or_refusal(write("a.txt", f"{run}\tlabel\nx\ta\n"))
        if len(run) < 250_000:
            assert (found.texts, found.labels) == (["x"], [["a"]])
        else:  # the format is told from the file's beginning, which the tab is past
            assert "holds plain lines" in found


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[{"text": "x", "label": RUN}]', "line 1: (bad JSON|JSON is nested past the limit)"),
        (ARFF + "@attribute RUN\n@data\n1,1\n", "line 3: (expected @attribute|attributes of)"),
        (ARFF + "@attribute x real\n@data\n1,RUN\n", "line 5: the value of 'x' cannot be"),
        ("0 1:1\n1 2:1\n1 RUN\n", "line 3: expected labels and then index"),
    ],
    ids=["json", "attribute", "values", "libsvm"],
)
def test_a_long_run_that_breaks_the_syntax_is_refused_at_its_line(write, content, message):
    for run in RUNS:
        assert re.search(message, read_or_refusal(write("a.txt", content.replace("RUN", run))))
