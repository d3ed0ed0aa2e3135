"""Pin a release: `python -m tests.released.pin COMMIT`, in its checkout, with every extra.

That writes tests/released/COMMIT/, which tests/test_released_*.py find and nobody rewrites.
"""

import contextlib
import csv
import json
import os
import sys
from collections import Counter
from pathlib import Path

import textcat_core as core
from tests.released.driving import json_lines, project_answers, read, retrain, serving, textcat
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
    with contextlib.chdir(folder / "stored"):
        write_data()
        expected = {"records": store_models(), "configs": store_configs()}
        expected |= {"feedback": store_feedback(), "project": store_project()}
    (folder / "stored.json").write_text(_layout(expected, depth=3) + "\n", encoding="utf-8")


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
    """One of ready features, one that can learn, the default recipe, and one with shortlists."""
    accept = "--labels labels.csv --accept 0.7 --accept-on top"
    ranked = "--clf linear --clf knn --combiner rank:trees=5 --shortlist 4"
    textcat("train features.svm --clf knn:k=3 -o features.textcat")
    textcat(f"train companies.jsonl --clf knn {accept} -o accept.textcat")
    textcat(f"train companies.jsonl --lang pt {accept} -o auto.textcat")
    textcat(f"train companies.jsonl {ranked} {accept} -o shortlists.textcat")
    lines = ["predict features.textcat features.svm --top 2"]
    for name in "accept", "auto", "shortlists":
        lines.append(f"predict {name}.textcat new.csv --top 2 --explain")
    return {line: json_lines(textcat(line)) for line in lines}


def store_configs():
    """Two, since a config has either a development share or inner folds."""
    corpus, found = core.read_corpus("companies.jsonl"), {}
    for name, flags in ("dev.toml", "--dev 0.3 --no-refit"), ("folds.toml", "--inner-folds 2"):
        textcat(f"tune companies.jsonl {EVERY_SETTING} {flags} --grid decision.k=2,3 -o {name}")
        found[name] = core.Pipeline(config=name).resolve(corpus).to_dict()
    return found


def store_feedback():
    """A document that was corrected, one with no label, and one with no id."""
    a, b, *_ = core.Pipeline.load("accept.textcat").label_names
    first, second = {"id": "n5", "text": "xyzzy"}, {"id": "n6", "text": "órgão"}
    pasted = {"text": 'Pães, "bolos"\ne café'}
    with serving("serve accept.textcat --feedback feedback.jsonl") as client:
        for document, labels in (first, [a]), (second, []), (pasted, [a, b]), (first, [b]):
            client.post("/v1/feedback", json=document | {"labels": labels}).raise_for_status()
    return {record["id"]: record for record in read("feedback.jsonl")}


def store_project():
    """Two batches, a given model and a retrained one, and every kind of event."""
    a, b, *_ = core.Pipeline.load("accept.textcat").label_names
    later = [["DISTRIBUIDORA  de bebidas", "007"], ["salão de beleza", "8"], ["=1+1", ""]]
    _write_csv("later.csv", [["text", "branch"], *later])
    os.environ["LOGNAME"] = "first"  # the name under which the command adds its files
    files = "--model accept.textcat --train companies.jsonl --add new.csv --add later.csv"
    events = [
        (2, "decide", {"version": 0, "labels": [a, b]}),
        (5, "decide", {"version": 0, "labels": []}),
        (3, "decide", {"version": 0, "labels": [a]}),
        (3, "reopen", {"version": 1}),
        (4, "decide", {"version": 0, "labels": [b]}),
        (4, "undo", {"version": 1}),
    ]
    with serving(f"review project {files}") as client:
        for document, action, body in events:
            body |= {"who": "second", "session": "tab"}
            client.post(f"/v1/project/documents/{document}/{action}", json=body).raise_for_status()
        retrain(client)
        return project_answers(client)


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
