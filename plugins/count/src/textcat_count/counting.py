"""The counts of a file, from a model and the files of a sample."""

import dataclasses
import os
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from textcat_core import DataError, LabelTable, Pipeline, note, read_label_table
from textcat_count.estimation import estimate
from textcat_count.matching import Matcher
from textcat_count.randomness import Traits
from textcat_count.results import Counts
from textcat_count.rows import Data, Place
from textcat_count.samples import Coded, new_labels, read_samples, without_blanks
from textcat_count.strata import Codes, Row, Stratum


def count(
    model: Pipeline,
    data: Any,
    sample: Any = None,
    *,
    by: str | None = None,
    weight_column: str | None = None,
    labels: str | os.PathLike[str] | LabelTable | None = None,
    unlabelled: str | None = None,
    population: bool = False,
    progress: Callable[[int], object] = lambda rows: None,
    **reading: Any,
) -> Counts:
    """Each code's share of the data's rows, corrected by people's labels on a random sample.

    Args:
        model: A fitted pipeline that did not train on the sample.
        data: A file of any size, a data frame or a `Corpus`, whose columns are its `fields`.
        sample: Coded rows that were drawn at random from the data, given in the same ways; or a
            list of several draws. With none, the counts are the model's, with no interval.
        by: The column whose values are the groups.
        weight_column: The column of survey weights.
        labels: A code list or its file, which adds codes, titles and parents to the model's.
        unlabelled: Whether a blank label in the sample is `negative`, or its row one to `skip`.
        population: Whether the data is itself a random sample, whose error is added.
        progress: Called with the number of rows read so far.
        **reading: The options of `read_corpus`. Those about labels are the sample's.
    """
    rows = Data(model, data, by, weight_column, reading)
    if labels is not None and not isinstance(labels, LabelTable):
        labels = read_label_table(labels, lang=rows.info["lang"])
    table = model.table | labels if labels else model.table
    drawn = read_samples(sample, rows, table, reading)
    # Unless people gave some a code, rows with no text have none, and need no sample.
    codes_empty = any(row.labels for row in drawn if not row.key)
    sets_empty_aside = bool(drawn) and not codes_empty
    drawn = [row for row in drawn if row.key or codes_empty]
    coded = without_blanks(drawn, unlabelled)
    if skipped := len(drawn) - len(coded):
        note(f"Left out {skipped:,} row(s) of the sample with a blank label.")
    codes = Codes(table, [*model.label_names, *new_labels(coded, table, model.label_names)])
    stratum, traits = Stratum(codes, rows.name), Traits(drawn)
    matcher: Matcher[Row] = Matcher(coded)
    done = weightless = 0
    for batch in rows.scored():
        for place, row in batch:
            matcher.offer(place, row)
        progress(done := done + len(batch))
        weightless += sum(not row.weight for _, row in batch)
        if sets_empty_aside:
            stratum.add_known(row for place, row in batch if not place.key)
            batch = [(place, row) for place, row in batch if place.key]
        stratum.add(row for _, row in batch)
        traits.add([(place, row) for place, row in batch if row.weight])
    if weightless == done:
        raise DataError(f"{rows.name} has no row{' with a weight above 0' if done else 's'}.")
    if weightless:
        note(f"Left out {weightless:,} row(s) with a weight of 0.")
    if empty := sum(sums.rows for sums in stratum.known.values()):
        note(f"{empty:,} row(s) have no text. They count as rows with no code.")
    pairs = [pair for pair in matcher.pairs(rows.name) if pair[2].weight]
    cautions = _check(pairs, traits, rows.name)
    stratum.sample = [row._replace(labels=own.labels or ()) for own, _, row in pairs]
    strata = [stratum]
    if pairs and not traits.is_even(stratum.sample):
        note(f"The sample is not spread over {by!r} as one draw is, so each group has its own.")
        strata = stratum.split()
    counts = estimate(strata, population=population)
    return dataclasses.replace(
        counts, name=rows.name, by=by, weight_column=weight_column, cautions=cautions
    )


def _check(pairs: Sequence[tuple[Coded, Place, Row]], traits: Traits, name: str) -> list[str]:
    """Refuse a sample that was not drawn at random, and return the cautions about it."""
    if not pairs:
        return []
    files: dict[str, list[tuple[Place, Row]]] = {}
    for own, place, row in pairs:
        files.setdefault(own.file, []).append((place, row))
    whole, names = [(place, row) for _, place, row in pairs], " and ".join(files)
    for file, rows in (files | {names: whole}).items():  # a model may know one draw of several
        traits.check_scores(rows, file, name)
    if caution := traits.check_order(whole, names, name):
        warnings.warn(caution, stacklevel=3)
    return [caution] if caution else []
