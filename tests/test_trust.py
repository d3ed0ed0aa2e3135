"""What `accept` promises, why a document goes to review, and the options around them."""

import json
import random
import warnings
from pathlib import Path

import numpy as np
import pytest

from textcat_core import (
    ConfigError,
    Corpus,
    DataError,
    LabelTable,
    Pipeline,
    cross_validate,
    evaluate,
    registry,
)

FOREIGN = [
    "O deputado, que ontem fugiu dos jornalistas numa padaria, jurou jamais haver visto o dossiê",
    "Segundo testemunhas, ninguém ouviu quando o motorista perdeu os sentidos junto à farmácia",
    "A seleção venceu o amistoso após dois pênaltis duvidosos, e o técnico fugiu num táxi",
]


@pytest.fixture(scope="module")
def sure(demo):
    return Pipeline("linear", accept=0.9, accept_on="top").fit(demo)


def shops(n, seed):
    """Texts that name their shop, only its trade, only its sector, or nothing."""
    rng, texts, labels = random.Random(seed), [], []
    for _ in range(n):
        code = "".join(rng.choice("12") for _ in range(3))
        clues = [f"pista{'x'.join(code[:size])}" for size in range(1, rng.randrange(1, 5))]
        texts.append(" ".join([*clues, *(f"loja{rng.randrange(30)}" for _ in range(3))]))
        labels.append([code])
    codes = {code[:size] for [code] in labels for size in (1, 2, 3)}
    table = LabelTable({c: f"ramo {c}" for c in codes}, {c: c[:-1] for c in codes if len(c) > 1})
    return Corpus(texts=texts, labels=labels, table=table)


def test_each_review_has_its_reason(sure, demo):
    records = sure.predict([demo.texts[0], "", "xyzzy", *FOREIGN])
    assert [r.get("reason") for r in records] == [None, "no-label", *["unfamiliar"] * 4]
    assert [r["status"] for r in records] == ["accept", *["review"] * 5]
    assert max(r["confidence"] for r in records[3:]) > sure.info()["acceptance"]["cutoff"]
    assert [r["main"] for r in records[:2]] == [records[0]["labels"][0], None]


def test_few_texts_like_the_training_ones_are_unfamiliar(demo, tmp_path):
    train, test = demo.split(0.3)
    Pipeline("linear", accept=0.9, accept_on="top").fit(train).save(tmp_path / "m")
    model = Pipeline.load(tmp_path / "m")
    together = model.predict([*test.texts, *FOREIGN])
    reasons = [record.get("reason") for record in together]
    assert reasons[:-3].count("unfamiliar") < 0.12 * len(test)
    assert reasons[-3:] == ["unfamiliar"] * 3
    assert [model.predict([text], ids=[1])[0] for text in test.texts[:1]] == together[:1]


@pytest.mark.parametrize("blanks", [0, 150])
def test_an_empty_answer_is_accepted_only_where_training_has_such_documents(blanks):
    rng = random.Random(0)
    kinds = [*"ab" * 200, *[""] * blanks]
    texts = [f"{kind * 4} {rng.randrange(99)} loja {rng.randrange(99)}" for kind in kinds]
    options = {"decision": "threshold:at=0.7", "accept": 0.8, "unlabelled": "negative"}
    model = Pipeline("linear", **options).fit(texts, [[*kind] for kind in kinds])
    [record] = model.predict(["12 loja 34"])
    assert (record["labels"], record["status"]) == ([], "accept" if blanks else "review")
    assert record.get("reason") == (None if blanks else "unfamiliar")


def test_predict_says_how_many_were_accepted_and_warns_of_an_odd_batch(textcat, sure, demo):
    sure.save("m")
    Path("usual.txt").write_text("\n".join(demo.texts[:40]), encoding="utf-8")
    Path("odd.txt").write_text("\n".join(demo.texts[:20] + FOREIGN * 5), encoding="utf-8")
    usual, odd = textcat("predict", "m", "usual.txt"), textcat("predict", "m", "odd.txt")
    accepted = usual.stdout.count('"accept"')
    assert usual.stderr.splitlines()[-1].startswith(f"{accepted} accepted, {40 - accepted} to")
    assert "unlike the training data" not in usual.stderr
    assert "unlike the training data: 43%" in odd.stderr
    assert "15 unfamiliar" in odd.stderr


def test_titles_given_as_data_promise_nothing(demo):
    names, titles = zip(*demo.table.titles.items(), strict=True)
    typed = [f"{title.upper()}." for title in titles]
    with pytest.warns(UserWarning, match="promises nothing"):
        model = Pipeline(labels=demo.table, accept=0.9).fit(typed, names)
    records = model.predict([*titles, *demo.texts[:50]])
    assert {(r["status"], r["confidence"]) for r in records} == {("review", 0)}
    assert [r["labels"] for r in records[: len(names)]] == [[name] for name in names]


@pytest.mark.parametrize("options", [{}, {"dev": 0.5}, {"dev": "file"}])
def test_no_text_is_on_both_sides_of_a_split(demo, options):
    overlaps = []

    @registry.register("representation", "spy")
    class Spy:
        output = "dense"

        def fit(self, texts, Y):
            self.fitted, self.calls = {text.lower() for text in texts}, 0

        def transform(self, texts):
            self.calls += 1  # the training texts, the titles, and then what is scored
            if self.calls > 2:
                overlaps.append(self.fitted & {text.lower() for text in texts})
            return np.ones((len(texts), 1))

    names, titles = zip(*list(demo.table.titles.items())[:8], strict=True)
    texts, labels = [*demo.texts[:40], *map(str.upper, titles)], [*demo.labels[:40], *names]
    if options.get("dev") == "file":
        options = {"dev": demo.take(range(35, 50))}
    pipeline = Pipeline("knn", rep="spy", labels=demo.table, **options)
    with warnings.catch_warnings(action="ignore"):
        cross_validate(Corpus(texts=texts, labels=labels), pipeline, folds=2)
    assert len(overlaps) >= 4
    assert not any(overlaps)


def test_a_first_model_needs_titles(textcat):
    assert "Give DATA or" in textcat("train", "-o", "m", status=2).stderr
    with pytest.raises(DataError, match="nothing to learn"):
        Pipeline(labels=LabelTable({"a": "", "b": ""})).fit()


def test_the_fallback_is_the_deepest_sure_ancestor(tmp_path):
    Pipeline("linear", single=True, accept=0.9).fit(shops(1500, 0)).save(tmp_path / "m")
    model, test = Pipeline.load(tmp_path / "m"), shops(600, 1)
    clues = ["pista1 pista1x2 pista1x2x1", "pista1 pista1x2", "pista1", ""]
    records = model.predict([f"{clue} loja1 loja2 loja3" for clue in clues])
    assert [record["status"] for record in records] == ["accept", *["review"] * 3]
    found = [record.get("fallback", {}) for record in records]
    assert [(f.get("label"), f.get("level"), f.get("title")) for f in found] == [
        (None, None, None),
        ("12", 2, "ramo 12"),
        ("1", 1, "ramo 1"),
        (None, None, None),
    ]
    acceptance, records = evaluate(model, test).acceptance, model.predict(test.texts)
    coded = [
        truth.startswith(r["fallback"]["label"] if "fallback" in r else r["labels"][0])
        for r, [truth] in zip(records, test.labels, strict=True)
        if "fallback" in r or r["status"] == "accept"
    ]
    assert acceptance["any_level"] == {"coded": len(coded) / 600, "accuracy": np.mean(coded)}
    assert [level["level"] for level in acceptance["levels"]] == [3, 2, 1]
    assert min(level["coded"] for level in acceptance["levels"]) > 0.15
    assert np.mean(coded) > 0.87


def test_evaluate_and_its_report_show_each_level(textcat):
    Pipeline("linear", single=True, accept=0.9).fit(shops(600, 0)).save("m")
    test = shops(200, 1)
    rows = [{"text": t, "labels": each} for t, each in zip(test.texts, test.labels, strict=True)]
    Path("test.json").write_text(json.dumps(rows))
    shown = textcat("evaluate", "m", "test.json", "--report", "r.html").stdout
    coded = evaluate(Pipeline.load("m"), test).acceptance["any_level"]["coded"]
    assert [f"{coded:.1%}"] == [line.split()[2] for line in shown.split("\n") if "any lev" in line]
    assert f'Any level</td><td class="n">{coded:.1%}' in Path("r.html").read_text(encoding="utf-8")


def test_single_gives_one_label_even_from_part_of_a_word(demo):
    members = [{"clf": "linear"}, {"clf": "linear", "rep": "tfidf:analyzer=char"}]
    model = Pipeline(config={"members": members, "decision": "tuned"}, single=True).fit(demo)
    assert {len(r["labels"]) for r in model.predict([*demo.texts[:50], "padariazinha"])} == {1}
    assert Pipeline(config=model.config).resolve(demo) == model.config
    with pytest.raises(ConfigError, match="leave --decision out"):
        Pipeline(single=True, decision="tuned")


def test_predict_decides_otherwise_and_withdraws_what_was_promised(textcat, sure, demo):
    whole = Pipeline("linear", accept=0.7).fit(demo)
    before, after = (whole.predict(demo.texts[:60], decision=d) for d in (None, "top:k=2"))
    assert {len(record["labels"]) for record in after} == {2}
    same = [a["labels"] == b["labels"] for a, b in zip(before, after, strict=True)]
    expected = [kept and r["status"] == "accept" for kept, r in zip(same, before, strict=True)]
    assert [r["status"] == "accept" for r in after] == expected
    assert 0 < sum(expected) < sum(r["status"] == "accept" for r in before)
    assert all("reason" in r for r in after if r["status"] == "review")
    sure.save("m")
    ask = ["predict", "m", "--text", demo.texts[0], "--decision"]
    record = json.loads(textcat(*ask, "top:k=3").stdout)
    assert (len(record["labels"]), record["status"]) == (3, "accept")  # the first is the same
    assert "only be chosen in training" in textcat(*ask, "per-label", status=2).stderr
