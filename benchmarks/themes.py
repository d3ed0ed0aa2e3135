"""`discover` beside BERTopic, on the same vectors, as means of three seeds.

Times are CPU seconds on one thread, after encoding and after each side has compiled.
"""

import functools
import json
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

from common import arguments, enlarge, in_fresh_process, label_table, load, print_table
from textcat_core import Context, Corpus, LabelTable, Pipeline, registry
from textcat_discover.discovering import ENGLISH_ENCODER, discover

SEEDS = range(3)
INTENTS = "banking77", "clinc150"
QUESTIONS = "general-election", "important-issues", "party-likes", "person-likes", "terrorists"
CODE_LIST = 40
"""About as many themes as the survey's own code lists have."""
PARTS = "intents", "surveys", "missing", "first", "scale"


class Encoder:
    """Remembers its vectors, and counts its own time."""

    def __init__(self) -> None:
        self.model = registry.create("representation", f"encoder:model={ENGLISH_ENCODER}")
        self.vectors: dict[str, Any] = {}
        self.seconds = 0.0

    def __call__(self, texts: Sequence[str]) -> Any:
        start = time.process_time()
        if new := sorted(set(texts) - self.vectors.keys()):
            self.vectors.update(zip(new, self.model.encode(new, Context(threads=1)), strict=True))
        vectors = np.stack([self.vectors[text] for text in texts])
        self.seconds += time.process_time() - start
        return vectors


ENCODER = Encoder()


def ours(texts: Sequence[str], **options: Any) -> tuple[list[list[str]], float]:
    """Each row's themes, or the reason that it has none; and the seconds."""
    start = time.process_time() - ENCODER.seconds
    found = discover(texts, **{"encoder": ENCODER, "lang": "en", "jobs": 1} | options)
    seconds = time.process_time() - ENCODER.seconds - start
    reasons = {row: reason for reason, rows in found.set_apart.items() for row in rows}
    return [own or [reasons[row]] for row, own in enumerate(found.rows)], seconds


def count_of(rows: Sequence[Sequence[str]]) -> int:
    return len({theme for own in rows for theme in own if theme.startswith("T")})


class Bertopic:
    """Its defaults, with the outliers reassigned. `kept` holds its results between runs."""

    def __init__(self, kept: Path | None) -> None:
        self.kept = kept
        self.results = json.loads(kept.read_text()) if kept and kept.exists() else {}

    def __call__(self, corpus: Corpus, seed: int) -> dict[str, Any]:
        if (key := f"{corpus.name} {seed}") not in self.results:
            self.results[key] = self.run(corpus.texts, seed) if self.is_warm else None
            if self.kept:
                self.kept.write_text(json.dumps(self.results))
        return self.results[key]

    @functools.cached_property
    def is_warm(self) -> bool:
        """UMAP compiles one search for neighbours below 4,096 texts, and another from there."""
        for count in 300, 4100:
            self.run(sorted(ENCODER.vectors)[:count], 0)
        return True

    def run(self, texts: Any, seed: int) -> dict[str, Any]:
        from bertopic import BERTopic
        from umap import UMAP

        def reassigned() -> list[int]:
            topics = model.topics_
            if -1 in topics:
                topics = model.reduce_outliers(
                    texts, topics, strategy="embeddings", embeddings=vectors
                )
            return list(map(int, topics))

        vectors, start = ENCODER(texts), time.process_time()
        umap = UMAP(15, 5, metric="cosine", min_dist=0.0, low_memory=False, random_state=seed)
        model = BERTopic(umap_model=umap).fit(texts, vectors)
        seconds, topics = time.process_time() - start, reassigned()
        model.reduce_topics(texts, CODE_LIST + 1)
        return {"topics": topics, "seconds": seconds, "reduced": reassigned()}


def agreement(corpus: Corpus, clusters: Sequence[Any]) -> list[float]:
    """Accuracy under the best one-to-one matching, and NMI, in percent."""
    truth = [labels[0] for labels in corpus.labels]
    table = contingency_matrix(truth, clusters)
    accuracy = table[linear_sum_assignment(-table)].sum() / len(truth)
    return [100 * accuracy, 100 * normalized_mutual_info_score(truth, clusters)]


def samples(corpus: Corpus, seed: int) -> Iterator[tuple[str, Corpus]]:
    """All of it; 10 of its intents; and all its intents, thinned from whole down to a tenth."""
    by_label = defaultdict(list)
    for row, labels in enumerate(corpus.labels):
        by_label[labels[0]].append(row)
    rng = np.random.default_rng(seed)
    groups = [rng.permutation(by_label[label]) for label in rng.permutation(sorted(by_label))]
    shares = np.geomspace(1, 0.1, len(groups))
    skewed = [rows[: round(len(rows) * share)] for rows, share in zip(groups, shares, strict=True)]
    for kind, some in ("all", groups), ("10 intents", groups[:10]), ("skewed", skewed):
        sample = corpus.take(rng.permutation(np.concatenate(some)).tolist())
        sample.name = f"{corpus.name}, {kind}"
        yield sample.name, sample


def intents(data: Path, bertopic: Bertopic) -> Iterator[list[str]]:
    corpora = [load(data, name, "test") for name in INTENTS]
    ENCODER([text for corpus in corpora for text in corpus.texts])
    ours(corpora[0].texts[:200])
    runs = defaultdict(list)
    for corpus in corpora:
        for seed in SEEDS:
            for name, sample in samples(corpus, seed):
                peer, figures = bertopic(sample, seed), []
                number = len(sample.label_names())
                for options in {"themes": number}, {"themes": number, "encoder": None}, {}:
                    rows, seconds = ours(sample.texts, seed=seed, **options)
                    figures += agreement(sample, [own[0] for own in rows])
                figures += [count_of(rows), seconds, *agreement(sample, peer["topics"])]
                runs[name].append([*figures, len(set(peer["topics"])), peer["seconds"]])
    form = "{:.1f} / {:.1f}|{:.1f} / {:.1f}|" + "|".join(2 * ["{:.1f} / {:.1f}, {:.0f}|{:.2f}"])
    for name, figures in runs.items():
        yield [name, *form.format(*np.mean(figures, axis=0)).split("|")]


def mapped_f1(train: Corpus, test: Corpus, rows: Sequence[Sequence[Any]]) -> float:
    """Test micro-F1, each theme standing for the commonest code of its training rows.

    A code that nearly every row has is left out, or every theme would stand for it.
    """
    counts = Counter(label for labels in train.labels for label in labels)
    trivial = {label for label, count in counts.items() if count > 0.9 * len(train)}
    seen: dict[Any, Counter[str]] = defaultdict(Counter)
    for labels, own in zip(train.labels, rows, strict=False):
        for theme in own:
            seen[theme].update(label for label in labels if label not in trivial)
    right = total = 0
    for labels, own in zip(test.labels, rows[len(train) :], strict=True):
        given = {code for theme in own for code, _ in seen[theme].most_common(1)}
        right += len(given.intersection(labels))
        total += len(given) + len(set(labels) - trivial)
    return 200 * right / total


def surveys(data: Path, bertopic: Bertopic) -> Iterator[list[str]]:
    for question in QUESTIONS:
        train, test = (load(data, f"anes2008/{question}", part) for part in ("train", "test"))
        both, runs = Corpus(texts=train.texts + test.texts, name=question), []
        for seed in SEEDS:
            peer, figures = bertopic(both, seed), []
            for topics in peer["topics"], peer["reduced"]:
                rows, _ = ours(both.texts, themes=len(set(topics)), seed=seed)
                figures += [len(set(topics)), mapped_f1(train, test, rows)]
                figures.append(mapped_f1(train, test, [[topic] for topic in topics]))
            rows, _ = ours(both.texts, seed=seed)
            runs.append([*figures, count_of(rows), mapped_f1(train, test, rows)])
        form = "{:.0f}|{:.1f} / {:.1f}|{:.0f}|{:.1f} / {:.1f}|{:.0f}|{:.1f}"
        yield [question, *form.format(*np.mean(runs, axis=0)).split("|")]


def missing(data: Path) -> Iterator[list[str]]:
    """A label comes back if it is most of a theme that holds a third of the label's texts."""
    pool, table = load(data, "banking77", "test"), label_table(data, "banking77")
    coded = load(data, "banking77", "train-10shot")
    sizes = Counter(labels[0] for labels in pool.labels)
    for name, examples in ("titles", None), ("titles and ten examples a label", coded):
        runs = []
        for seed in SEEDS:
            gone = set(np.random.default_rng(seed).permutation(sorted(sizes))[:17])
            kept = LabelTable({k: title for k, title in table.titles.items() if k not in gone})
            rows, _ = ours(pool.texts, labels=kept, examples=examples, seed=seed)
            themes: dict[str, Counter[str]] = defaultdict(Counter)
            for labels, own in zip(pool.labels, rows, strict=True):
                themes[own[0]].update(labels if own[0].startswith("T") else ())
            main = [(*own.most_common(1)[0], own.total()) for own in themes.values() if own]
            back = {k for k, count, size in main if 2 * count > size and 3 * count >= sizes[k]}
            runs.append([len(back & gone), len(main), sum(k in gone for k, _, _ in main)])
        yield [name, *(f"{figure:.1f}" for figure in np.mean(runs, axis=0))]


def first(data: Path) -> Iterator[list[str]]:
    """How often `auto`, trained on the table alone, gives a text one of its own themes first."""
    for name in "banking77", "anes2008/terrorists":
        texts = load(data, name, "test" if name in INTENTS else "train").texts
        found = discover(texts, encoder=ENCODER, jobs=1)
        shown = {row for theme in found.themes for row in theme.examples}
        rows = [row for row, own in enumerate(found.rows) if own and row not in shown]
        table = found.label_table()
        shares = []
        for each in LabelTable(table.titles, table.parents), table:
            model = Pipeline(labels=each, lang="en", jobs=1).fit(Corpus(texts=[]))
            given = [each["labels"] for each in model.predict([texts[row] for row in rows])]
            hits = [bool({*own} & {*found.rows[r]}) for r, own in zip(rows, given, strict=True)]
            shares.append(f"{100 * np.mean(hits):.1f}")
        yield [name, *shares]


def at_scale(data: Path, count: int, with_vectors: bool) -> float:
    """Varied copies of clinc150. A copy's vector is its words' sum, which takes no time to make."""
    texts = enlarge(load(data, "clinc150", "train"), 7).texts
    texts = [texts[row] for row in np.random.default_rng(0).permutation(len(texts))[:count]]
    encoding = 0.0

    def encode(some: Sequence[str]) -> Any:
        nonlocal encoding
        start = time.process_time()
        words = registry.create("representation", "tfidf").fit_transform(some)
        vectors = words @ np.random.default_rng(0).standard_normal((words.shape[1], 384), "f4")
        encoding += time.process_time() - start
        return vectors

    options = {"encoder": encode if with_vectors else None, "lang": "en", "jobs": 1}
    discover(texts[:200], **options)
    start = time.process_time() - encoding
    discover(texts, **options)
    return time.process_time() - encoding - start


def scale(data: Path) -> Iterator[list[str]]:
    for name, with_vectors in ("vectors and words", True), ("words", False):
        runs = [in_fresh_process(at_scale, data, n, with_vectors) for n in (10_000, 100_000)]
        yield [name, *(f"{seconds:.1f} s, {peak:.2f} GB" for seconds, peak in runs)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--keep", type=Path, help="a JSON file for BERTopic's results")
    given = parser.parse_args()
    bertopic = Bertopic(given.keep)
    tables = {
        "intents": (
            ["", "number given", "on words", "not given", "seconds", "BERTopic", "seconds"],
            intents(given.data, bertopic),
        ),
        "surveys": (
            ["", "themes", "ours / BERTopic", "themes", "ours / BERTopic", "own number", "ours"],
            surveys(given.data, bertopic),
        ),
        "missing": (["the list has", "back", "proposed", "mainly missing"], missing(given.data)),
        "first": (["", "titles", "with the examples"], first(given.data)),
        "scale": (["", "10,000", "100,000"], scale(given.data)),
    }
    for part in given.parts:
        print_table(*tables[part])


if __name__ == "__main__":
    main()
