"""What a code list's notes add, and how well `recode` chooses among a split code's candidates.

Phrases that stand verbatim in their code's notes are left out of the first models' tests. The
weights of the notes were chosen on uksic2007's training part, with ISCO-08 as a check. For
`recode`, the map lists the pairs that occur in the corpus, and coded rows come from the training
part.
"""

import argparse
import dataclasses
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from common import arguments, load, print_table
from textcat_core import Corpus, LabelSpace, LabelTable, Pipeline, read_label_table
from textcat_recode import recode

SIC = "uksic2007"


def spaced(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "


def not_verbatim(test: Corpus, table: LabelTable) -> Corpus:
    """Less the phrases that stand in their code's notes, or in an exclusion that cites it."""
    space = LabelSpace(table.leaves, table)
    notes = defaultdict(str, {label: spaced(" ".join(own)) for label, own in table.notes.items()})
    for column, passage in space.notes:
        notes[space.names[column]] += spaced(passage)
    rows = enumerate(zip(test.texts or (), test.labels, strict=True))
    return test.take(row for row, (text, own) in rows if spaced(text) not in notes[own[0]])


def isco(data: Path) -> tuple[Corpus, LabelTable]:
    """Every second example occupation of ISCO-08, and its table without any of the examples."""
    table, queries = read_label_table(data / "formats/isco08.xlsx"), []
    notes = dict(table.notes)
    for label in table.leaves:
        lists = [note for note in notes[label] if note.startswith("Example")]
        notes[label] = tuple(note for note in notes[label] if note not in lists)
        lines = (line.strip("- ") for note in lists for line in note.splitlines()[1:])
        queries += [(line, label) for line in lines if line]
    table, (texts, labels) = dataclasses.replace(table, notes=notes), zip(*queries, strict=True)
    whole = not_verbatim(Corpus(texts=list(texts), labels=list(labels)), table)
    return whole.take(range(1, len(whole), 2)), table


def figures(model: Pipeline, test: Corpus) -> str:
    """Percent whose first label is right / that have it among five."""
    pairs = zip(model.predict(test.texts), test.labels, strict=True)
    hits = [[each["label"] in own for each in record["suggestions"]] for record, own in pairs]
    return " / ".join(f"{100 * np.mean([any(row[:k]) for row in hits]):.1f}" for k in (1, 5))


def first_models(given: argparse.Namespace, sic: LabelTable) -> Iterator[list[str]]:
    lists = {SIC: (not_verbatim(load(given.data, SIC, "test"), sic), sic), "ISCO": isco(given.data)}
    for name, (test, table) in lists.items():
        tables = dataclasses.replace(table, notes={}, excludes={}), table
        for clf in given.methods:
            models = (Pipeline(clf, lang="en", labels=t, jobs=given.jobs).fit() for t in tables)
            yield [f"{name}, {len(test):,}", clf, *(figures(model, test) for model in models)]


def trained(given: argparse.Namespace, sic: LabelTable) -> Iterator[list[str]]:
    train, test = (load(given.data, SIC, part) for part in ("train", "test"))
    model = Pipeline(lang="en", labels=sic, single=True, jobs=given.jobs).fit(train)
    yield ["auto --single", figures(model, test), figures(model, not_verbatim(test, sic))]


def recoded(given: argparse.Namespace, sic: LabelTable) -> Iterator[list[str]]:
    with gzip.open(given.data / SIC / "test.jsonl.gz", "rt", encoding="utf-8") as file:
        rows = [json.loads(line) for line in file]
    old = Corpus(texts=[row["text"] for row in rows], labels=[row["old_labels"] for row in rows])
    train = load(given.data, SIC, "train")
    order = np.random.default_rng(0).permutation(len(train)).tolist()
    for clf in given.methods:
        for count in 0, 500, 2000:
            how = {"coded": train.take(order[:count]), "clf": clf, "jobs": given.jobs}
            records = recode(old, given.data / SIC / "from-2003.csv", sic, lang="en", **how)
            status = np.array([record["status"] for record in records])
            right = np.array(
                [a["labels"] == b["labels"] for a, b in zip(records, rows, strict=True)]
            )
            split, accepted = status != "mapped", status == "accept"
            shares = right[split], accepted[split], right[accepted]
            cells = (f"{100 * share.mean():.1f}" if len(share) else "" for share in shares)
            yield [clf, str(count), str(split.sum()), *cells]


PARTS = {
    "first": (first_models, ["no examples", "method", "titles", "with notes"]),
    "trained": (trained, [SIC, "test part", "less verbatim"]),
    "recode": (recoded, ["method", "coded", "split rows", "right", "accepted", "right of those"]),
}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--methods", nargs="+", default=["auto", "semantic"])
    parser.add_argument("--jobs", type=int, default=1)
    given = parser.parse_args()
    sic = read_label_table(given.data / SIC / "labels.csv")
    for rows, header in map(PARTS.__getitem__, given.parts):
        print_table(header, rows(given, sic))


if __name__ == "__main__":
    main()
