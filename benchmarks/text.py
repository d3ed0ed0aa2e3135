"""The representations' speed beside scikit-learn, and the lemmatizers' accuracy and speed.

Lemmas are judged on the alphabetic words of two Universal Dependencies test files, ignoring case.
"""

import gzip
import re
import time
import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from common import arguments, in_fresh_process, load, median_seconds, print_table
from textcat_core import registry

TREEBANKS = {"cs": "cs_pud-ud-test.conllu.gz", "pt": "pt_bosque-ud-test.conllu.gz"}
CORPORA = {"reuters21578": "en", "cnae-companies": "pt", "cs-restaurants": "cs"}
ANALYZERS = [("word", (1, 1)), ("word", (1, 2)), ("char", (3, 5))]


def lemmatizer(lang: str) -> Any:
    return registry.get("preprocessor", "lemma")(lang=lang)


def unaccented(text: str) -> str:
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))


def tfidf_speed(data: Path) -> Iterator[list[str]]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    for name in ("reuters21578", "cnae-companies"):
        texts = load(data, name, "train").texts or []
        for analyzer, sizes in ANALYZERS:
            ours = registry.get("representation", "tfidf")(analyzer=analyzer, ngrams=sizes)
            # Without accent stripping, which would slow scikit-learn down further.
            peer = TfidfVectorizer(
                analyzer=analyzer.replace("char", "char_wb"), ngram_range=sizes, sublinear_tf=True
            )
            ours.fit_transform(texts[:50])
            fast, slow = (median_seconds(partial(v.fit_transform, texts)) for v in (ours, peer))
            single = median_seconds(partial(one_by_one, ours, texts[:200])) / 200
            terms = f"{analyzer} {sizes[0]}x{sizes[1]}"
            times = [f"{fast:.3f} s", f"{slow:.2f} s", f"{slow / fast:.1f}×"]
            yield [name, terms, *times, f"{1000 * single:.2f} ms"]


def one_by_one(representation: Any, texts: list[str]) -> None:
    for text in texts:
        representation.transform([text])


def lemma_accuracy(data: Path) -> Iterator[list[str]]:
    for lang, file in TREEBANKS.items():
        with gzip.open(data / "lemmas" / file, "rt", encoding="utf-8") as lines:
            rows = [line.split("\t") for line in lines]
        pairs = [(row[1], row[2].lower()) for row in rows if row[0].isdigit() and row[1].isalpha()]
        words, gold = zip(*pairs, strict=True)
        lemmatize = lemmatizer(lang).transform
        lemmas = lemmatize(words)
        shouted = lemmatize([unaccented(word).upper() for word in words])
        met = share_equal(list(map(unaccented, lemmas)), list(map(unaccented, shouted)))
        yield [lang, f"{len(words):,}", share_equal(lemmas, gold), share_equal(shouted, gold), met]


def share_equal(left: Any, right: Any) -> str:
    return f"{sum(a == b for a, b in zip(left, right, strict=True)) / len(left):.1%}"


def time_lemmatizer(data: Path, name: str) -> list[str]:
    texts = load(data, name, "train").texts or []
    times = []
    for batch in (["word"], texts):
        start = time.perf_counter()
        lemmatizer(CORPORA[name]).transform(batch)
        times.append(time.perf_counter() - start)
    times.append(median_seconds(partial(lemmatizer(CORPORA[name]).transform, texts)))
    return [f"{sum(len(text.split()) for text in texts):,}", *(f"{t:.2f} s" for t in times)]


def lemma_speed(data: Path) -> Iterator[list[str]]:
    for name, lang in CORPORA.items():
        cells, peak = in_fresh_process(time_lemmatizer, data, name)
        yield [f"{name} ({lang})", *cells, f"{1000 * peak:.0f} MB"]


def main() -> None:
    data = arguments(__doc__).parse_args().data
    header = ["corpus", "terms", "`tfidf`", "scikit-learn", "ratio", "one document"]
    print_table(header, tfidf_speed(data))
    header = ["language", "words", "right", "right, from PLAIN CAPITALS", "same feature both ways"]
    print_table(header, lemma_accuracy(data))
    header = ["corpus", "words", "loading", "first pass", "later passes", "process peak"]
    print_table(header, lemma_speed(data))


if __name__ == "__main__":
    main()
