"""The library call."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

from textcat_core import (
    ConfigError,
    Context,
    Corpus,
    DataError,
    LabelTable,
    Spec,
    read_label_table,
    registry,
)
from textcat_core.compute import available_threads
from textcat_discover.answers import Answer, read_answers
from textcat_discover.assigning import (
    Assigned,
    Clusters,
    assign,
    count_distinct,
    find_clusters,
    units_of,
)
from textcat_discover.describing import Members, describe
from textcat_discover.languages import language_of
from textcat_discover.listed import Listed
from textcat_discover.results import REASONS, Discovery, Reason
from textcat_discover.rows import Rows, read_rows
from textcat_discover.vectors import Encode

ENGLISH_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FEWEST_ANSWERS = 10
MOST_THEMES = 2000


def discover(
    texts: Iterable[str | None],
    *,
    themes: int | None = None,
    labels: LabelTable | str | os.PathLike[str] | None = None,
    examples: Corpus | None = None,
    lang: str | None = None,
    encoder: str | Encode | None = "auto",
    seed: int = 0,
    jobs: int | None = None,
    device: str = "auto",
    progress: Callable[[str, int, int], None] | None = None,
) -> Discovery:
    """Propose a code list for these texts, and put each text under it.

    Args:
        texts: One a row. None and NaN are blank.
        themes: How many to find; by default, as many as the texts bear out.
        labels: An existing code list, or its file. Only themes that it lacks are proposed.
        examples: Documents that are coded with those labels.
        lang: The texts' language. English, Portuguese and Czech are recognised without it.
        encoder: A model's name on the hub, its folder, or a function from texts to vectors. `auto`
            takes the language's default if the extra is installed. None uses words alone.
        seed: The same seed gives the same result.
        jobs: Threads.
        device: Where the encoder runs.
        progress: Called as `progress(task, done, total)`.

    Raises:
        DataError: There are too few different answers.
    """
    if themes is not None and themes not in range(2, MOST_THEMES + 1):
        raise ConfigError(f"themes must be a whole number from 2 to {MOST_THEMES}; got {themes!r}.")
    themes = themes and int(themes)
    if seed < 0:
        raise ConfigError(f"seed must be 0 or more; got {seed}.")
    if examples is not None and labels is None:
        raise ConfigError("Coded examples need their code list, as labels.")
    table = read_label_table(labels, lang=lang) if isinstance(labels, str | os.PathLike) else labels
    context = Context(seed=seed, threads=jobs or available_threads(), device=device)
    context.progress = progress or context.progress

    answers = read_answers(Corpus(texts=cast(list[str], texts)).texts or [])
    given = [row for row, answer in enumerate(answers) if not answer.reason]
    _check_enough(answers, given, themes)
    lang = _without_region(lang) if lang else _language(answers)
    name, encode = _encoder(encoder, lang, context)
    listed = Listed.of(table or LabelTable(), examples)
    rows = read_rows([*(answers[row] for row in given), *listed.answers], lang, encode, context)
    clusters, assigned = _find(rows, len(given), listed, themes, context)

    members: dict[int, Members] = defaultdict(lambda: defaultdict(list))
    for row, own in assigned.items():
        for at, passage in own.items():
            members[at][passage].append(given[row])
    if not members and not listed.labels:
        raise DataError(f"The {len(given):,} answers have too little in common to form a theme.")
    proposed, groups = describe(members, rows, clusters, table.titles if table else (), seed)

    found = {given[row]: own for row, own in assigned.items()}
    by_row = [found.get(row, {}) for row in range(len(answers))]
    cosines = clusters.cosines.clip(0, 1).round(3).tolist()
    set_apart: dict[Reason, list[int]] = {reason: [] for reason in REASONS}
    for row, answer in enumerate(answers):
        if not by_row[row]:
            set_apart[answer.reason or ("no_fit" if row in found else "listed")].append(row)
    return Discovery(
        themes=list(proposed.values()),
        groups=groups,
        rows=[[proposed[at].code for at in own] for own in by_row],
        scores=[[cosines[passage] for passage in own.values()] for own in by_row],
        set_apart={reason: own for reason, own in set_apart.items() if own},
        lang=lang,
        encoder=name,
    )


def _find(
    rows: Rows, count: int, listed: Listed, themes: int | None, context: Context
) -> tuple[Clusters, Assigned]:
    """Cluster the first `count` rows. The result leaves out those that the list covers."""
    wanted = None if listed.labels else themes
    units = units_of(rows, range(count), wanted)
    clusters = find_clusters(rows, units, wanted, context)
    assigned = assign(rows, units, clusters, wanted)
    if not listed.labels:
        return clusters, assigned
    assigned = listed.lacking(assigned, rows, clusters)
    units = {row: list(own.values()) for row, own in assigned.items() if own}
    if not themes or count_distinct(units) < themes:
        return clusters, assigned
    clusters = find_clusters(rows, units, themes, context)
    # A row's other points are the list's, so it gets no further themes here.
    return clusters, assigned | assign(replace(rows, points={}), units, clusters, themes)


def _check_enough(answers: Sequence[Answer], given: Sequence[int], themes: int | None) -> None:
    if not answers:
        raise DataError("There are no texts to find themes in.")
    if not given:
        raise DataError(
            f"There is nothing to find themes in: of {len(answers):,} texts, each is blank, has no "
            "letters, or only says “don't know” or “nothing”. Is it the right column?"
        )
    distinct = len({tuple(w for c in answers[row].clauses for w in c.words) for row in given})
    if distinct == 1 and len(given) > 1:
        raise DataError(
            f"All {len(given):,} answers say the same, so there are no themes to tell apart. "
            "Is it the right column?"
        )
    if themes and distinct < themes:
        raise DataError(
            f"{themes:,} themes need as many different answers; there are {distinct:,}."
        )
    if not themes and len(given) < FEWEST_ANSWERS:
        raise DataError(
            f"Finding themes takes at least {FEWEST_ANSWERS} answers; there are {len(given)}."
        )


def _language(answers: Sequence[Answer]) -> str | None:
    some = answers[:: 1 + len(answers) // 2000]
    return language_of(word for each in some for clause in each.clauses for word in clause.words)


def _without_region(lang: str) -> str:
    return lang.lower().replace("_", "-").partition("-")[0]


def chosen_encoder(choice: str | None, lang: str | None) -> Any:
    """The `encoder` representation that `discover` takes, or None. It downloads nothing yet."""
    is_installed = any(not each.problem() for each in registry.matches("representation", "encoder"))
    if choice is None or (choice == "auto" and not is_installed):
        return None
    is_english = _without_region(lang or "") == "en"
    model = choice if choice != "auto" else ENGLISH_ENCODER if is_english else None
    spec = Spec.of("encoder", {"model": model} if model else {})
    return registry.create("representation", str(spec))


def _encoder(
    choice: str | Encode | None, lang: str | None, context: Context
) -> tuple[str | None, Encode | None]:
    if callable(choice):
        return "custom", choice
    if not (encoder := chosen_encoder(choice, lang)):
        return None, None
    return encoder.model, lambda texts: encoder.encode(texts, context)
