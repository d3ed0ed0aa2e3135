"""Pin a release: `python -m tests.released.pin COMMIT`, in its checkout, with every extra.

That writes tests/released/COMMIT/, which tests/test_released_*.py find and nobody rewrites.
plugins/provisional is not generated: it is copied from the pin before, to be extended.
"""

import contextlib
import csv
import json
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import textcat_core as core
from tests.released import answers
from tests.released.driving import RELEASES, json_lines, read, serving, textcat
from tests.released.flags import flags
from tests.test_docs import script

TREE = Path(core.__file__).parent.parent
KINDS = ["preprocessor", "representation", "classifier", "combiner", "metric"]
NEW = ["loja de roupas e moda", "DISTRIBUIDORA DE BEBIDAS", "de", "comércio", "xyzzy", "órgão"]
EVERY_SETTING = (
    "--clf knn --clf title-match --lang pt --rep tfidf --combiner average --decision top:k=2 "
    "--labels labels.csv --titles --top-labels 5 --accept 0.6 --accept-on top --seed 7"
)


def pin(folder):
    for part in "examples", "plugins", "stored":
        (folder / part).mkdir(parents=True)
    for page in [TREE / "README.md", *TREE.glob("docs/*.md")]:
        if program := script(page):
            (folder / "examples" / f"{page.stem}.py").write_text(program, encoding="utf-8")
    with contextlib.chdir(folder / "plugins"):
        for kind in KINDS:
            textcat(f"new-plugin my-{kind} --kind {kind}")
    for earlier in RELEASES[-1:]:
        shutil.copytree(earlier / "plugins/provisional", folder / "plugins/provisional")
    with contextlib.chdir(folder / "stored"):
        write_data()
        expected = {"records": store_models(), "configs": store_configs()} | store_feedback()
    write(folder / "stored.json", expected, depth=3)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        shutil.copytree(folder / "stored", ".", dirs_exist_ok=True)
        write(folder / "keys.json", answers.keys(), depth=2)
    hooks = re.findall(
        r"^\| `(textcat_\w+)` \| \[?(\w+)", (TREE / "docs/hooks.md").read_text("utf-8"), re.M
    )
    write(folder / "hooks.json", dict(hooks), depth=1)
    write(folder / "flags.json", flags(), depth=2)


def write_data():
    """The demo's documents with its commonest labels, as texts and as ready features."""
    demo = core.read_corpus("demo")
    common = sorted(dict(Counter(label for row in demo.labels for label in row).most_common(6)))
    corpus = demo.take(
        [row for row, labels in enumerate(demo.labels) if set(labels) <= {*common}][:80]
    )
    rows = zip(corpus.ids, corpus.texts, corpus.labels, strict=True)
    lines = (_line({"id": id_, "text": text, "labels": labels}) for id_, text, labels in rows)
    Path("companies.jsonl").write_text("\n".join(lines) + "\n", encoding="utf-8")
    parents = [[code, f"Divisão {code}", ""] for code in sorted({label[:2] for label in common})]
    leaves = [[label, demo.table.titles[label], label[:2]] for label in common]
    _write_csv("labels.csv", [["label", "title", "parent"], *parents, *leaves])
    new = [[f"n{row}", text, "Vitória"] for row, text in enumerate(NEW, 1)]
    _write_csv("new.csv", [["id", "text", "city"], *new])
    with open("features.svm", "w") as file:
        for text, labels in zip(corpus.texts[:24], corpus.labels, strict=False):
            counts = (f"{at}:{text.lower().count(c)}" for at, c in enumerate("aeiocprt", 1))
            print(",".join(labels), *counts, file=file)


def store_models():
    textcat("train features.svm --clf knn:k=3 -o features.textcat")
    accept = "--labels labels.csv --accept 0.7 --accept-on top"
    textcat(f"train companies.jsonl --clf knn {accept} -o accept.textcat")
    lines = [
        "predict features.textcat features.svm --top 2",
        "predict accept.textcat new.csv --top 2 --explain",
    ]
    return {line: json_lines(textcat(line)) for line in lines}


def store_configs():
    """Two, since a config has either a development share or inner folds."""
    found = {}
    for name, holding_out in (
        ("dev.toml", "--dev 0.3 --no-refit"),
        ("folds.toml", "--inner-folds 2"),
    ):
        textcat(
            f"tune companies.jsonl {EVERY_SETTING} {holding_out} --grid decision.k=2,3 -o {name}"
        )
        found[name] = (
            core.Pipeline(config=name).resolve(core.read_corpus("companies.jsonl")).to_dict()
        )
    return found


def store_feedback():
    """Reviewed documents, one of them twice and one with no label, and a pasted text."""
    textcat("predict accept.textcat new.csv -o review.jsonl")
    a, b, *_ = core.Pipeline.load("accept.textcat").label_names
    with serving("accept.textcat --review review.jsonl --feedback feedback.jsonl") as client:
        queue = [client.get(f"/v1/review/{position}").json() for position in (1, 2)]
        first, second = ({"id": each["id"], "text": each["text"]} for each in queue)
        pasted = {"text": 'Pães, "bolos"\ne café'}
        for document, labels in (first, [a]), (second, []), (pasted, [a, b]), (first, [b]):
            client.post("/v1/feedback", json=document | {"labels": labels}).raise_for_status()
        paths = ["/v1/review", "/v1/review/1", "/v1/review/2"]
        review = {path: client.get(path).json() for path in paths}
    latest = {record["id"]: record for record in read("feedback.jsonl")}
    return {"review": review, "feedback": latest}


def write(path, value, depth):
    path.write_text(_layout(value, depth) + "\n", encoding="utf-8")


def _layout(value, depth, indent="\n"):
    """JSON with a line per item down to `depth`."""
    if not (depth and value and isinstance(value, dict | list)):
        return _line(value)
    inner = indent + " "
    if isinstance(value, list):
        return f"[{','.join(inner + _layout(item, depth - 1, inner) for item in value)}{indent}]"
    items = (f"{inner}{_line(key)}: {_layout(v, depth - 1, inner)}" for key, v in value.items())
    return f"{{{','.join(items)}{indent}}}"


def _line(value):
    return json.dumps(value, ensure_ascii=False)


def _write_csv(path, rows):
    with open(path, "w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    pin(Path(__file__).resolve().parent / sys.argv[1])
