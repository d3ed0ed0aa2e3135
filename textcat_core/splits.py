"""Seeded splits that are stratified by label and keep groups and equal texts together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import scipy  # which loads scipy.sparse only when it is used
from numpy.typing import NDArray

from textcat_core.errors import DataError

Rows = NDArray[np.intp]


class Split(NamedTuple):
    train: Rows
    held: Rows


def linked(keys: NDArray[np.uint64], groups: NDArray[np.uint64] | None) -> NDArray[np.uint64]:
    """Keys that are equal for documents joined by any chain of equal texts and shared groups."""
    if groups is None or not groups.any():
        return keys
    from scipy.sparse import csgraph  # slow to import

    grouped = np.flatnonzero(groups)
    distinct, text = np.unique(keys, return_inverse=True)
    _, first, group = np.unique(groups[grouped], return_index=True, return_inverse=True)
    edges = text[grouped], text[grouped[first][group]]
    graph = scipy.sparse.csr_matrix((np.ones(len(grouped)), edges), (len(distinct),) * 2)
    _, component = csgraph.connected_components(graph, directed=False)
    return distinct[np.unique(component, return_index=True)[1]][component[text]]


def k_folds(
    Y: scipy.sparse.csr_matrix, groups: NDArray[np.integer], k: int, seed: int
) -> list[Split]:
    distinct = len(np.unique(groups))
    if k > distinct:
        raise DataError(
            f"Cannot make {k} folds from {distinct} distinct documents. "
            "Use fewer folds, or give a test file with --test."
        )
    fold = _assign_folds(Y, groups, k, seed)
    return [Split(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(k)]


def example_folds(
    Y: scipy.sparse.csr_matrix,
    groups: NDArray[np.uint64],
    is_example: NDArray[np.bool_],
    k: int,
    seed: int,
) -> list[Split]:
    """`k` folds that train only on the examples, and between them hold out every document.

    Any other document goes with an example of its group, or else into one more split.
    """
    own = groups[is_example]
    parts = [np.isin(groups, own[fold.held]) for fold in k_folds(Y[is_example], own, k, seed)]
    parts.append(~np.isin(groups, own))
    return [Split(np.flatnonzero(is_example & ~p), np.flatnonzero(p)) for p in parts if p.any()]


def hold_out(
    Y: scipy.sparse.csr_matrix,
    groups: NDArray[np.integer],
    count: int,
    seed: int,
    coarse: bool = False,
) -> Split:
    """Hold out `count` documents, or as near as whole groups allow, but never all of them.

    They are drawn from equal folds. Stratifying straight into a large and a small part would put
    every rare label in the large one, and so make the held-out documents too easy.
    `coarse` groups may each exceed the count: rather than hold out too few, it takes the smallest.
    """
    _, first, group, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    k = max(1, min(len(groups) // count, len(sizes), 20))
    fold = _assign_folds(Y, groups, k, seed)[first]
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    candidates = shuffled[np.argsort(fold[shuffled], kind="stable")][:-1]
    chosen = np.zeros(len(sizes), dtype=bool)
    room = count
    for candidate in candidates:
        if sizes[candidate] <= room:
            chosen[candidate] = True
            room -= sizes[candidate]
    larger = shuffled[~chosen[shuffled] & (sizes[shuffled] > room)]
    if coarse and room > count / 2 and len(larger) > 1:
        chosen[larger[sizes[larger].argmin()]] = True
    if not chosen.any():
        chosen[candidates[:1]] = True
    return Split(np.flatnonzero(~chosen[group]), np.flatnonzero(chosen[group]))


def _assign_folds(
    Y: scipy.sparse.csr_matrix, groups: NDArray[np.integer], k: int, seed: int
) -> Rows:
    """Iterative stratification (Sechidis et al., 2011) over groups of equal texts.

    Groups are placed rarest label first, each in the fold that has least of that label, and then
    fewest documents. A fold that has its share of the documents takes no more.
    """
    _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows = np.arange(len(group))
    counts = scipy.sparse.csr_matrix((np.ones(len(group)), (group, rows))) @ Y
    rarity = np.argsort(np.argsort(np.asarray(counts.sum(axis=0)).ravel(), kind="stable"))
    counts = scipy.sparse.csr_matrix(
        (counts.data, rarity[counts.indices], counts.indptr), counts.shape
    )
    counts.sort_indices()
    unlabelled = Y.shape[1]
    rarest = np.append(counts.indices, unlabelled)[counts.indptr[:-1]]
    rarest[np.diff(counts.indptr) == 0] = unlabelled

    rng = np.random.default_rng(seed)
    order = np.lexsort((rng.random(len(sizes)), rarest))
    orders = [rng.permutation(k).tolist() for _ in range(64)]
    starts, labels, amounts = counts.indptr.tolist(), counts.indices.tolist(), counts.data.tolist()
    have = [[0.0] * k for _ in range(unlabelled + 1)]
    filled = [0] * k
    full = len(group) / k
    fold = np.empty(len(sizes), dtype=np.intp)
    for turn, g in enumerate(order.tolist()):
        # The last groups go to folds that are still empty.
        limit = 1 if len(sizes) - turn <= filled.count(0) else full
        of_label = have[rarest[g]]
        best = min(orders[turn % 64], key=lambda f: (filled[f] >= limit, of_label[f], filled[f]))
        fold[g] = best
        filled[best] += int(sizes[g])
        for at in range(starts[g], starts[g + 1]):
            have[labels[at]][best] += amounts[at]
    return fold[group]
