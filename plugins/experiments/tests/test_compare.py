import csv
import dataclasses
import io
import json
import re
from collections import Counter
from pathlib import Path

import pytest
from scipy import stats

from textcat_core import ConfigError, Pipeline
from textcat_experiments import compare, writers

GOOD, FAIR, BAD = "noisy", "noisy:noise=0.3", "noisy:noise=1"

pytestmark = pytest.mark.usefixtures("fits")


def written(writer, result):
    writer.write(result, file := io.BytesIO())
    return file.getvalue().decode()


@pytest.mark.parametrize("significance", ["paired-t", "corrected", "bootstrap"])
def test_better_methods_win_and_identical_ones_tie(corpus, significance):
    metrics = "ranking-loss,micro-f1,macro-f1"
    result = compare(corpus, [BAD, GOOD, GOOD], folds=5, metrics=metrics, significance=significance)
    assert [(s.method, s.score) for s in result.order] == [(GOOD, 3), ("noisy #2", 3), (BAD, -6)]
    assert [test.verdict for test in result.tests] == list("≺≺≡") * 3
    assert {test.p for test in result.tests if test.a == GOOD} == {1}
    assert result.best("ranking-loss") == [GOOD, "noisy #2"]


def test_p_values_are_of_the_folds(corpus):
    plain, corrected = (
        compare(corpus, [GOOD, FAIR, BAD], folds=5, metrics="micro-f1", significance=name)
        for name in ("paired-t", None)
    )
    stricter = []
    for test in plain.tests:
        t = stats.ttest_rel(*(plain.methods[m].metrics["micro-f1"] for m in (test.a, test.b)))
        assert test.p == pytest.approx(t.pvalue)
        stricter.append(2 * stats.t.sf(abs(t.statistic) / (1 + 5 / 4) ** 0.5, 4))
    assert min(test.p for test in corrected.tests) == pytest.approx(3 * min(stricter))


def test_a_fixed_test_part_takes_the_bootstrap(corpus, unseen, fits):
    data_set = dataclasses.replace(corpus, test=unseen)
    with pytest.raises(ConfigError, match="needs folds"):
        compare(data_set, [GOOD, BAD], significance="corrected")
    assert not fits
    result = compare(corpus, [GOOD, FAIR], test=unseen)
    assert result.significance == "bootstrap"
    assert result.tests == compare(data_set, [GOOD, FAIR]).tests
    assert compare(data_set, [GOOD, BAD], folds=2).significance == "corrected"


def test_subsets_train_each_member_once(corpus, unseen, fits):
    options = {"combiners": ["average", "majority"], "test": unseen, "dev": 0.25}
    result = compare(corpus, [GOOD, FAIR, BAD], subsets=True, **options)
    assert list(result.short_names.values()) == [
        *("1", "2", "3"),
        *("average(1+2)", "average(1+3)", "average(2+3)", "average(1+2+3)", "majority(1+2+3)"),
    ]
    assert Counter(fits) == {(noise, n): 1 for noise in (0, 0.3, 1) for n in (90, 120)}
    pair = result.methods[f"average({GOOD} + {BAD})"].config
    assert [member.clf for member in pair.members] == ["noisy:noise=0.0", "noisy:noise=1.0"]
    assert len(compare(corpus, [GOOD, FAIR, BAD], **options).methods) == 5


def test_methods_of_every_kind(corpus):
    config = Pipeline(GOOD).resolve(corpus)
    result = compare(corpus, {"a": GOOD, "b": Pipeline(GOOD), "c": config}, folds=2)
    assert {test.difference for test in result.tests} == {0}
    assert len(result.to_rows()) == 3 * len(result.methods["a"].metrics)


@pytest.mark.parametrize(
    ("methods", "options", "message"),
    [
        (GOOD, {}, "two methods or more"),
        ([GOOD, BAD], {"combiners": "majority"}, "needs 3 members"),
        ([GOOD, BAD], {"significance": "sign"}, "Unknown significance"),
        ([GOOD] * 30, {"subsets": True}, "more than 300 methods"),
    ],
)
def test_mistakes(corpus, methods, options, message):
    with pytest.raises(ConfigError, match=message):
        compare(corpus, methods, **options)


def test_names_are_escaped_in_every_format(corpus):
    name = r"=a_b|<i> & 5% $x$ \z"
    result = compare(corpus, {name: GOOD, "[plain]": BAD}, folds=3, metrics="ranking-loss")
    assert r"| 1 | =a\_b\|\<i\> \& 5% \$x\$ \\z |" in written(writers.MarkdownWriter(), result)
    latex = written(writers.LatexWriter(), result)
    assert r"=a\_b\textbar{}\textless{}i\textgreater{} \& 5\% \$x\$ \textbackslash{}z" in latex
    assert r"1 $\succ$ 2" in latex
    assert latex.isascii()
    first, second = csv.DictReader(io.StringIO(written(writers.CsvWriter(), result)))
    assert (first["method"], first["score"], second["score"]) == (f"'{name}", "1", "-1")


@pytest.mark.parametrize("writer", [writers.MarkdownWriter, writers.LatexWriter, writers.CsvWriter])
def test_no_name_brings_a_control_character(corpus, writer):
    result = compare(corpus, {"\x1b[2J\x9b": GOOD, "b": BAD}, folds=2, metrics="ranking-loss")
    text = written(writer(), result)
    assert "x1b" in text
    assert not {"\x1b", "\x9b"} & set(text)


def test_no_name_becomes_a_formula(corpus):
    names = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1+1"]
    result = compare(corpus, dict.fromkeys(names, GOOD), folds=2, metrics="ranking-loss")
    rows = csv.DictReader(io.StringIO(written(writers.CsvWriter(), result)))
    assert [row["method"] for row in rows] == [f"'{name}" for name in names]


def test_command(textcat, files):
    Path("bad.toml").write_text(f'[[members]]\nclf = "{BAD}"\n')
    command = ["compare", "train.jsonl", "--clf", GOOD, "--clf", "bad.toml", "--folds", 4]
    shown = textcat(*command).stdout
    assert re.search(r"micro-f1 +\* 0\.\d{4} ± 0\.\d{4} +0\.", shown)
    assert re.search(r"ranking-loss +1 ≻ 2", shown)
    printed = json.loads(textcat(*command, "--json", "-o", "out.json", "-o", "out.tex").stdout)
    assert printed == json.loads(Path("out.json").read_text())
    assert [standing["method"] for standing in printed["order"]] == [GOOD, "bad.toml"]
    run = textcat("pipeline", "train.jsonl", "--clf", GOOD, "--folds", 4, "--json")
    alone = json.loads(run.stdout)
    assert printed["methods"][GOOD] | {"seconds": 0} == alone | {"seconds": 0}


def test_many_methods_are_rows_without_pairs(textcat, files):
    members = [part for n in range(4) for part in ("--clf", f"noisy:noise=0.{n}")]
    shown = textcat("compare", "train.jsonl", "--test", "test.jsonl", *members, "--subsets").stdout
    assert re.search(r"^average\(1\+2\+4\) +\*? ?0\.", shown, re.MULTILINE)
    assert "×" not in shown


@pytest.mark.parametrize(("path", "message"), [("x.doc", ".md"), ("train.jsonl", "is an input")])
def test_a_bad_output_is_refused_before_any_work(textcat, files, fits, path, message):
    result = textcat("compare", "train.jsonl", "--clf", GOOD, "--clf", BAD, "-o", path, status=2)
    assert message in result.stderr
    assert not fits


@pytest.mark.parametrize("command", ["compare --clf knn", "tune --grid clf.c=0.5,1"])
def test_a_missed_target_is_flagged_with_no_output_file(textcat, command):
    """The last group has the labels the other way round."""
    rows = [
        f"{words} {group}w{n},{'xy'[kind ^ (group == 3)]},g{group}"
        for group in range(4)
        for kind, words in enumerate(["car road", "apple fruit"])
        for n in range(26)
    ]
    Path("flip.csv").write_text("\n".join(["text,labels,g", *rows]))
    options = "flip.csv --group-column g --clf linear --folds 4 --accept 0.8 --accept-on top"
    assert "was missed" in textcat(*f"{command} {options}".split()).output
