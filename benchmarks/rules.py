"""An index as a first model, and what an index and rules add to the time of `predict`.

The index is uksic2007's training part. The rules are made from it, and serve only to be timed.
"""

import dataclasses
import time
from collections import Counter

from common import arguments, label_table, load, print_table
from textcat_core import Corpus, Pipeline

NAME = "uksic2007"
RULES = 300
ROUNDS = 4


def rules_from(train: Corpus) -> list[dict[str, str]]:
    """A rule on each of the commonest words but for the first 50, with the actions in turn."""
    codes: dict[str, str] = {}
    counts = Counter[str]()
    for text, labels in zip(train.texts or (), train.labels, strict=True):
        words = [word for word in text.lower().split() if word.isalpha()]
        counts.update(words)
        codes |= dict.fromkeys(words, labels[0])
    rows = []
    for at, (word, _) in enumerate(counts.most_common(50 + RULES)[50:]):
        then = ("assign", "forbid", "review", "means")[at % 4]
        value = {"review": "", "means": f"{word} trade"}.get(then, codes[word])
        rows.append({"when": word, "then": then, "value": value})
    return rows


def main() -> None:
    given = arguments(__doc__).parse_args()
    train, test = (load(given.data, NAME, part) for part in ("train", "test"))
    running = {"labels": label_table(given.data, NAME), "jobs": 1}
    options = running | {"lang": "en", "single": True}
    index = given.data / NAME / "train.jsonl.gz"

    def accuracy(model: Pipeline) -> str:
        records = model.predict(test.texts)
        right = sum(r["labels"] == own for r, own in zip(records, test.labels, strict=True))
        return f"{100 * right / len(test):.1f}"

    def microseconds(model: Pipeline) -> float:
        start = time.process_time()
        model.predict(test.texts)
        return 1e6 * (time.process_time() - start) / len(test)

    def timings(clf: str) -> list[str]:
        indexed = Pipeline(clf, **options, index=index).fit()
        ruled = Pipeline(clf, **options, index=index, rules=rules_from(train)).fit()
        plain = Pipeline(config=dataclasses.replace(indexed.config, index=None), **running).fit(
            train
        )
        rounds = [list(map(microseconds, (plain, indexed, ruled))) for _ in range(ROUNDS)]
        return [f"`{clf}`", *(f"{min(times):.0f}" for times in zip(*rounds, strict=True))]

    first = Pipeline(**options, index=index).fit()
    print_table(["first model", "right, %"], [["code list and index", accuracy(first)]])
    header = ["CPU µs a text", "phrases as documents", "as an index", f"and {RULES} rules"]
    print_table(header, map(timings, ("linear", "auto")))


if __name__ == "__main__":
    main()
