"""An index as a first model, and what an index and rules add to the time of `predict`.

The index is uksic2007's training part. The rules are made from it, and serve only to be timed.
"""

import time
from collections import Counter
from collections.abc import Iterator

from common import arguments, enlarge, label_table, load, print_table
from textcat_core import Corpus, Pipeline

NAME = "uksic2007"
RULES = 300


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
    options = {"labels": label_table(given.data, NAME), "lang": "en", "single": True, "jobs": 1}
    index, batch = given.data / NAME / "train.jsonl.gz", enlarge(test, 5)

    def accuracy(model: Pipeline) -> str:
        records = model.predict(test.texts)
        right = sum(r["labels"] == own for r, own in zip(records, test.labels, strict=True))
        return f"{100 * right / len(test):.1f}"

    def microseconds(model: Pipeline) -> str:
        model.predict(test.texts[:100])
        start = time.process_time()
        model.predict(batch.texts)
        return f"{1e6 * (time.process_time() - start) / len(batch):.0f}"

    def timings() -> Iterator[list[str]]:
        plain = Pipeline("linear", **options).fit(train)
        yield ["as documents", microseconds(plain)]
        for name, rules in ("as an index", None), (f"and {RULES} rules", rules_from(train)):
            yield [
                name,
                microseconds(Pipeline("linear", **options, index=index, rules=rules).fit()),
            ]

    models = (
        (name, Pipeline(**options, index=each).fit())
        for name, each in [("none", None), ("training part", index)]
    )
    print_table(["index", "right, %"], ([name, accuracy(model)] for name, model in models))
    print_table(["`linear` on the training part", "CPU µs a text"], timings())


if __name__ == "__main__":
    main()
