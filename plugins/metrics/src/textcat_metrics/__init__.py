"""Multi-label metrics: the 19 of De Souza et al., and those at a cut-off."""

from textcat_core import Component, hookimpl

__all__: list[str] = []

_DEFAULT = {"one-error", "ranking-loss", "avg-precision", "r-precision", "exact-match"}
_DEFAULT |= {"macro-f1", "micro-precision", "micro-recall", "micro-f1"}

_PAPER = [
    ("one-error", "ranking:OneError", "How often the top label is wrong"),
    ("coverage", "ranking:Coverage", "Rank of the worst true label, minus 1"),
    ("ranking-loss", "ranking:RankingLoss", "Share of (true, false) label pairs out of order"),
    ("avg-precision", "ranking:AveragePrecision", "Mean precision at the true labels' ranks"),
    ("r-precision", "ranking:RPrecision", "Precision of as many top labels as are true"),
    ("hamming-loss", "sets:HammingLoss", "Share of wrong (document, label) decisions"),
    ("exact-match", "sets:ExactMatch", "How often the whole label set is right"),
    *(
        (
            f"{average}-{measure.lower()}{suffix}",
            f"sets:{average.title()}{measure}{'Doc' if suffix and average == 'macro' else ''}",
            f"{measure}, {'averaged' if average == 'macro' else 'pooled'} over {unit}",
        )
        for suffix, unit in (("", "labels"), ("-doc", "documents"))
        for average in ("macro", "micro")
        for measure in ("Precision", "Recall", "F1")
    ),
]

_AT_K = [
    ("precision", "ranking:PrecisionAtK", "precision@k: share of the top k labels that are true"),
    ("recall", "ranking:RecallAtK", "recall@k: share of the true labels in the top k"),
    ("ndcg", "ranking:NdcgAtK", "ndcg@k: normalised discounted gain of the top k"),
    ("psp", "propensity:PropensityScoredPrecision", "psp@k: precision, rare labels counting more"),
    ("psndcg", "propensity:PropensityScoredNdcg", "psndcg@k: nDCG, rare labels counting more"),
]


@hookimpl
def textcat_metrics() -> list[Component]:
    return [
        Component(
            name=name,
            summary=summary,
            target=f"textcat_metrics.{target}",
            tags=(*tags, "default") if name in _DEFAULT else tags,
        )
        for group, tags in ((_PAPER, ("all",)), (_AT_K, ()))
        for name, target, summary in group
    ]
