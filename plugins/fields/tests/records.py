"""Made-up records in which a field matters in a known way."""

import numpy as np

from textcat_core import Corpus

FILLERS = [f"w{n}" for n in range(300)]
TRADES = "repair", "sale", "rental", "making"


def records(count, label_of, seed=0, **extra):
    """Each text has a trade among fillers. `label_of` gets the trade's number, sector and staff."""
    rng = np.random.default_rng(seed)
    trades, sectors = rng.integers(4, size=count), rng.choice(["cars", "shoes"], count)
    staff = rng.lognormal(3, 1, count).round(1)
    texts = [" ".join([TRADES[trade], *rng.choice(FILLERS, 4)]) for trade in trades]
    labels = list(map(label_of, trades, sectors, staff))
    fields = {"sector": sectors, "staff": staff}
    fields |= {name: make(labels, rng) for name, make in extra.items()}
    return Corpus(texts=texts, labels=labels, fields=fields)


def by_trade(trade, sector, staff):
    return TRADES[trade]


def by_both(trade, sector, staff):
    return f"{TRADES[trade]} of {sector}"


def crosswise(trade, sector, staff):
    """Neither the text nor the sector says anything alone."""
    return "AB"[(trade + (sector == "cars")) % 2]


def by_size(trade, sector, staff):
    """Each trade has its own border, and some run the other way."""
    return "AB"[(trade + (staff > (10, 20, 30, 45)[trade])) % 2]


def share_right(model, corpus):
    found = model.predict(corpus)
    return np.mean([{*r["labels"]} == {*own} for r, own in zip(found, corpus.labels, strict=True)])
