"""Clusters as themes: their codes, titles, examples and groups."""

import itertools
from collections.abc import Container, Mapping, Sequence

import numpy as np

from textcat_discover import titles
from textcat_discover.arranging import group_themes, place_themes
from textcat_discover.assigning import Clusters
from textcat_discover.phrases import Member, rank_phrases
from textcat_discover.results import Theme
from textcat_discover.rows import Rows

EXAMPLES = 10
_MOST_READ = 150
_CANDIDATES = 100
_VARIETY, _BREVITY = 0.4, 0.05
_LONGEST_QUOTE = 300

Members = dict[int, list[int]]
"""A theme's passages, each with the rows that it put there."""


def describe(
    members: Mapping[int, Members], rows: Rows, clusters: Clusters, taken: Container[str], seed: int
) -> tuple[dict[int, Theme], list[Theme]]:
    """The theme of each cluster, and the groups; both with the largest first."""
    if not members:
        return {}, []
    rows_of = {at: set[int]().union(*own.values()) for at, own in members.items()}
    order = sorted(members, key=lambda at: (-len(rows_of[at]), min(rows_of[at])))
    sizes = [len(rows_of[at]) for at in order]
    samples = [_sample(members[at], clusters) for at in order]
    read = [[Member(rows.passages.clauses[p], w) for p, w in own.items()] for own in samples]
    phrases = rank_phrases(read, sizes, rows.vocabulary)
    names = titles.theme_titles(phrases, [rows.passages.texts[next(iter(s))] for s in samples])

    centroids = clusters.centroids[np.array(order)]
    cosines = centroids.products(centroids)
    families = group_themes(cosines, seed)
    places = place_themes(cosines, families, seed)

    def size_of(family: Sequence[int]) -> int:
        return len(set[int]().union(*(rows_of[order[n]] for n in family)))

    families.sort(key=size_of, reverse=True)
    group_codes = _codes("G", len(families), taken)
    parents = {n: code for code, own in zip(group_codes, families, strict=True) for n in own}
    themes = []
    for n, code in enumerate(_codes("T", len(order), taken)):
        shown = _varied(list(samples[n])[:_CANDIDATES], rows, clusters)
        theme = Theme(
            code=code,
            title=names[n],
            parent=parents.get(n),
            phrases=titles.key_phrases(phrases[n]),
            size=sizes[n],
            examples=[members[order[n]][passage][0] for passage in shown],
            quotes=[titles.shortened(rows.passages.texts[p], _LONGEST_QUOTE) for p in shown],
            position=places[n].round(3).tolist(),
        )
        themes.append(theme)

    shared = [
        titles.group_phrases([phrases[n] for n in f], [sizes[n] for n in f]) for f in families
    ]
    headings = titles.group_titles(shared, [names[family[0]] for family in families])
    groups = [
        Theme(
            code=code,
            title=title,
            parent=None,
            phrases=own,
            size=size_of(family),
            examples=[themes[n].examples[0] for n in family[:EXAMPLES]],
            quotes=[themes[n].quotes[0] for n in family[:EXAMPLES]],
            position=places[family].mean(axis=0).round(3).tolist(),
        )
        for code, title, own, family in zip(group_codes, headings, shared, families, strict=True)
    ]
    return dict(zip(order, themes, strict=True)), groups


def _codes(letter: str, count: int, taken: Container[str]) -> list[str]:
    """`T01`, `T02`, …, which a spreadsheet takes for neither a number nor a date."""
    codes = (f"{letter}{number:0{max(2, len(str(count)))}}" for number in itertools.count(1))
    return list(itertools.islice((code for code in codes if code not in taken), count))


def _sample(members: Members, clusters: Clusters) -> dict[int, float]:
    """The most typical passages and an even sample of the others, in that order, with weights."""
    fits = {p: max(float(clusters.cosines[p]), 0.01) for p in members}
    ranked = sorted(members, key=lambda p: -fits[p] * len(members[p]) ** 0.1)
    some = ranked[:EXAMPLES] + ranked[EXAMPLES :: 1 + len(ranked) // _MOST_READ]
    return {p: fits[p] * len(members[p]) ** 0.5 for p in some}


def _varied(passages: Sequence[int], rows: Rows, clusters: Clusters) -> list[int]:
    """The first passage, and then by maximal marginal relevance: typical, short and unlike."""
    candidates = rows.vectors[np.array(passages)]
    fits, cosines = clusters.cosines[passages], candidates.products(candidates)
    lengths = np.array([len(rows.passages.texts[passage]) for passage in passages])
    fits = fits - _BREVITY * np.maximum(np.log2(lengths / np.median(lengths)), 0)
    chosen = [0]
    while len(chosen) < min(EXAMPLES, len(passages)):
        gains = fits - _VARIETY * cosines[chosen].max(axis=0)
        gains[chosen] = -np.inf
        chosen.append(int(gains.argmax()))
    return [passages[at] for at in chosen]
