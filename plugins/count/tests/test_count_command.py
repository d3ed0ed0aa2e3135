"""`textcat count`, from the draw to the report, with what happens to files on the way."""

import csv
import json
import random
import shutil
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pandas as pd
import pytest

from textcat_core import Corpus, LabelTable, Pipeline
from textcat_count import count, draw, projects
from textcat_count.estimation import estimate
from textcat_count.strata import Codes, Row, Stratum

WORDS = {"bakery": "bread cake roll", "garage": "tyre brake oil", "hotel": "bed room night"}
TABLE = LabelTable(
    {"bakery": "Bakers", "garage": "Garages", "hotel": "<b>Hotels</b>", "zoo": "Zoos"},
    {"bakery": "guests", "hotel": "guests"},
)


def made(size, seed):
    """A fifth of the texts have another code's word."""
    rng, rows = random.Random(seed), []
    for at in range(size):
        label = rng.choices(list(WORDS), [5, 3, 2])[0]
        word = rng.choice(WORDS["bakery" if rng.random() < 0.2 else label].split())
        row = {"id": f"r{at}", "text": f"{rng.getrandbits(40):x} {word}", "labels": label}
        rows.append(row | {"year": 2020 + 2 * at // size, "w": 3 if label == "hotel" else 1})
    return rows


DATA = made(600, 1)
SAMPLE = random.Random(0).sample(DATA, 150)


def save(name, rows, without=(), **dialect):
    with open(name, "w", newline="", encoding="utf-8") as file:
        keys = [key for key in rows[0] if key not in without]
        writer = csv.DictWriter(file, keys, extrasaction="ignore", **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def load(name):
    with open(name, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def fitted(rows, **options):
    texts, labels = ([row[key] for row in rows] for key in ("text", "labels"))
    return Pipeline("linear", jobs=1, **options).fit(texts, labels)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("count") / "m.textcat"
    fitted(made(120, 0), labels=TABLE).save(path)
    return path


@pytest.fixture
def run(textcat, saved):
    shutil.copy(saved, "m.textcat")
    save("data.csv", DATA, ["labels"])
    return lambda *flags, **how: textcat("count", "m.textcat", "data.csv", *flags, **how)


@pytest.fixture
def counted(run):
    """The JSON for a sample of those rows."""

    def go(rows, *flags, without=("year", "w")):
        return json.loads(run("--sample", save("s.csv", rows, without), "--json", *flags).stdout)

    return go


@pytest.fixture
def refused(run):
    return lambda rows, *flags: run("--sample", save("s.csv", rows), *flags, status=2).stderr


def of(found, label, group=None):
    return next(c for c in found["counts"] if (c["label"], c.get("group")) == (label, group))


def holds(record, rows, weight=lambda row: 1):
    hits = sum(weight(row) for row in rows if row["labels"] == record["label"])
    return record["low"] <= hits / sum(map(weight, rows)) <= record["high"]


def test_from_the_draw_through_a_sorted_spreadsheet_to_a_table_that_holds_the_truth(run):
    save("data.csv", [row | {"predicted_labels": "bakery"} for row in DATA])
    run("--draw", 200, "-o", "s.xlsx")
    header, *rows = openpyxl.load_workbook("s.xlsx").active.values
    assert header == ("id", "text", "labels")
    assert len({row[0] for row in rows}) == 200
    assert not any(row[2] for row in rows)
    assert "no row has a label" in run("--sample", "s.xlsx", status=2).stderr
    book, truth = openpyxl.Workbook(), {row["id"]: row["labels"] for row in DATA}
    for row in [header, *sorted((id_, text, truth[id_].title()) for id_, text, _ in rows)]:
        book.active.append(row)
    book.save("s.xlsx")
    assert "would overwrite" in run("--draw", 200, "-o", "s.xlsx", status=2).stderr
    run("--sample", "s.xlsx", "--by", "year", "-o", "t.csv", "--report", "r.html")
    table = {(row["group"], row["label"]): row for row in load("t.csv")}
    for year, label in ((year, label) for year in (2020, 2021) for label in WORDS):
        row, true = (
            table[str(year), label],
            sum(r["labels"] == label for r in DATA if r["year"] == year),
        )
        assert float(row["count_low"]) <= true <= float(row["count_high"])
    assert float(table["2021", "bakery"]["model_share"]) > float(table["2021", "bakery"]["high"])
    assert table["2021", "guests"]["since"] == "2020"
    page = Path("r.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;Hotels" in page
    assert "<b>Hotels" not in page
    assert any(row["text"] in page for row in DATA)
    printed = run("--sample", "s.xlsx", "--by", "year", "--margin", 0.03).stdout
    assert "From 2020 to 2021" in printed
    assert "more random rows give ±3 points" in printed
    assert "No checks give" in run("--sample", "s.xlsx", "--margin", 0.03, "--population").stdout


def test_with_no_sample_every_output_says_uncorrected(run):
    result = run("--json", "-o", "t.xlsx", "--report", "r.html")
    bakery = of(json.loads(result.stdout), "bakery")
    assert (bakery["low"], bakery["high"], bakery["corrected"]) == (None, None, False)
    answers = Pipeline.load("m.textcat").predict([row["text"] for row in DATA])
    assert bakery["count"] == sum("bakery" in record["labels"] for record in answers)
    assert "uncorrected" in [*openpyxl.load_workbook("t.xlsx").active.values][1]
    for text in result.stderr, run().stdout, Path("r.html").read_text(encoding="utf-8"):
        assert "Uncorrected" in text


def test_order_ids_and_repeats_do_not_change_the_counts(counted):
    expected = counted(SAMPLE)
    assert counted(SAMPLE[::-1], without=("id", "year", "w")) == expected
    assert counted([row | {"id": at} for at, row in enumerate(SAMPLE)]) == expected
    assert counted(SAMPLE + SAMPLE[:9], without=("id",)) == expected
    assert counted([row | {"text": f" {row['text'].upper()}"} for row in SAMPLE]) == expected


def test_a_group_is_one_however_it_is_typed(counted):
    def by_region(*spellings):
        rows = (row | {"region": spellings[at % len(spellings)]} for at, row in enumerate(DATA))
        save("data.csv", list(rows), ["labels"])
        return counted(SAMPLE, "--by", "region")["counts"]

    assert by_region("North", "São Paulo", "NORTH.", "são  paulo") == by_region(
        "North", "São Paulo"
    )


def test_a_draw_is_independent_of_a_file_that_was_made_with_its_seed(run):
    labels = random.Random(0).choices(list(WORDS), k=600)
    save("data.csv", [{"text": label} for label in labels])
    run("--draw", 60, "-o", "drawn.csv")
    assert {row["text"] for row in load("drawn.csv")} == set(WORDS)


def test_a_second_draw_enlarges_the_first(run):
    def fill(name):
        return save(name, [DATA[int(row["id"][1:])] for row in load(name)], ["year", "w"])

    run("--draw", 60, "-o", "a.csv")
    run("--draw", 40, "--sample", fill("a.csv"), "-o", "b.csv")
    run("--draw", 100, "-o", "c.csv")
    run("--draw", 60, "-o", "d.csv", "--seed", 1)
    assert load("a.csv") + load(fill("b.csv")) == load(fill("c.csv"))
    assert load("a.csv") != load(fill("d.csv"))
    whole = run("--sample", "c.csv", "--json").stdout
    for other in "b.csv", "c.csv":
        assert run("--sample", "a.csv", "--sample", other, "--json").stdout == whole
    save("e.csv", [load("a.csv")[0] | {"labels": "zoo"}])
    assert "with other labels" in run("--sample", "a.csv", "--sample", "e.csv", status=2).stderr


def test_equal_texts_are_told_apart_by_id_or_group_and_all_count(run, counted):
    rows = [r | {"text": "none", "labels": "hotel" if r["year"] == 2020 else "zoo"} for r in DATA]
    save("data.csv", rows, ["labels"])
    sample = random.Random(0).sample(rows, 80)
    for without in ("id",), ("year",):
        found = counted(sample, "--by", "year", without=without)
        assert found["sampled"] == 80
        assert of(found, "zoo", "2021")["share"] == pytest.approx(1, abs=0.01)
    assert holds(of(counted(sample, without=("id", "year")), "zoo"), rows)


def test_awkward_rows_come_back_from_the_drawn_file(run):
    texts = ["=1+1 bread", "two\r\nlines", "007", "same", "same", "long " * 8000, "'quoted", ""]
    save("data.csv", [{"id": "x", "text": text} for text in texts])
    for name in "s.csv", "s.xlsx":
        run("--draw", 20, "-o", name)
    csv.field_size_limit(max(csv.field_size_limit(), 10**6))
    save("s.csv", [row | {"labels": "zoo" if row["text"] else ""} for row in load("s.csv")])
    book = openpyxl.load_workbook("s.xlsx")
    for _, text, labels, *_ in book.active.iter_rows(min_row=2):
        labels.value = "zoo" if text.value else None
    book.save("s.xlsx")
    for name in "s.csv", "s.xlsx":
        zoo = of(json.loads(run("--sample", name, "--json").stdout), "zoo")
        assert zoo["low"] == zoo["high"] == 7 / 8


def test_a_blank_label_is_asked_about(counted, refused):
    half = SAMPLE[:70] + [row | {"labels": ""} for row in SAMPLE[70:]]
    assert "80 of the sample's 150 rows have a blank label" in refused(half)
    assert counted(half, "--unlabelled", "skip") == counted(SAMPLE[:70])
    none = [row | {"labels": row["labels"] or "[]"} for row in half]
    assert counted(half, "--unlabelled", "negative") == counted(none)


@pytest.mark.parametrize(
    ("key", "message"),
    [(lambda row: row["text"], "one end of the alphabet"), (DATA.index, "towards the start")],
)
def test_a_sample_that_was_sorted_and_half_coded_is_refused(refused, key, message):
    rows = sorted(SAMPLE, key=key)
    half = rows[:70] + [row | {"labels": ""} for row in rows[70:]]
    assert message in refused(half, "--unlabelled", "skip")


@pytest.mark.filterwarnings("default:The rows of")
def test_the_first_rows_pass_only_with_a_caution(counted):
    assert "only if data.csv was shuffled" in counted(DATA[:100])["cautions"][0]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_sample_that_the_model_knows_or_that_doubt_chose_is_refused(refused):
    top = Pipeline.load("m.textcat").prediction([row["text"] for row in DATA]).scores.max(axis=1)
    assert "picked for review" in refused([DATA[at] for at in top.argsort()[:200]])
    fitted([row | {"text": row["text"].split()[0]} for row in SAMPLE]).save("m.textcat")
    assert "trained on them" in refused(SAMPLE)


def test_rows_that_the_data_lacks_are_named(refused):
    assert "data that it was drawn from" in refused(made(50, 7))
    edited = [SAMPLE[0] | {"text": "mended"}, *SAMPLE[1:]]
    assert f"(id {SAMPLE[0]['id']} 'mended'). If their texts were edited" in refused(edited)


@pytest.mark.filterwarnings("default:s.csv has 1 label")
def test_a_misspelt_code_is_refused_and_a_new_one_counted(counted, refused):
    def with_label(label):
        return [SAMPLE[0] | {"labels": label}, *SAMPLE[1:]]

    assert "Did you mean 'garage'?" in refused(with_label("garrage"))
    assert "Did you mean 'bakery'?" in refused(with_label("Bakers"))
    assert "as --labels" in refused(with_label("school"))
    assert "another edition" in refused([row | {"labels": "x" + row["labels"]} for row in SAMPLE])
    Path("more.csv").write_text("label,title\nschool,Schools\n")
    school = of(counted(with_label("school;hotel"), "--labels", "more.csv"), "school")
    assert school["count"] == pytest.approx(4)
    fitted(made(120, 0)).save("m.textcat")  # with no code list
    assert of(counted(with_label("school")), "school")["count"] == pytest.approx(4)
    assert "Did you mean 'garage'?" in refused(with_label("garrage"))


def test_a_group_with_no_sampled_row_is_uncorrected(counted):
    found = counted([row for row in SAMPLE if row["year"] == 2020], "--by", "year")
    assert holds(of(found, "hotel", "2020"), DATA[:300])
    assert of(found, "hotel", "2021")["low"] is None
    assert (found["unchecked"], found["overall"][0]["low"]) == (300, None)


def test_weights_with_decimal_commas_or_zeros(run, counted):
    expected = counted(SAMPLE, "--weight-column", "w")
    assert holds(of(expected, "hotel"), DATA, lambda row: row["w"])
    rows = [row | {"w": "1,125" if row["w"] == 3 else "0,375"} for row in DATA]
    rows += [row | {"w": "0"} for row in made(40, 9)]
    save("data.csv", rows, ["labels"], delimiter=";")
    found = counted(SAMPLE + rows[-2:], "--weight-column", "w")
    for key in "share", "low", "high":
        assert of(found, "hotel")[key] == pytest.approx(of(expected, "hotel")[key])


def test_a_weight_is_the_number_in_the_cell_and_not_the_one_shown(textcat, saved):
    book = openpyxl.Workbook()
    for row in ("text", "w"), ("bread", 1.4), ("tyre", 0.4):
        book.active.append(row)
    for cell in book.active["B"]:
        cell.number_format = "0"
    book.save("d.xlsx")
    result = textcat("count", saved, "d.xlsx", "--weight-column", "W", "--json")
    assert json.loads(result.stdout)["weight"] == pytest.approx(1.8)


@pytest.mark.parametrize("cell", ["", "-1", "n/a", "1,000"])
def test_a_bad_weight_is_named_before_anyone_codes(run, cell):
    save("data.csv", [DATA[0], DATA[1] | {"w": cell}])
    for flags in [], ["--draw", 1, "-o", "s.csv"]:
        assert "line 3: the weight is" in run("--weight-column", "w", *flags, status=2).stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--draw 5", "needs -o"),
        ("--draw 5 -o s.csv --report r.html", "--report is for counting"),
        ("--by month", "no column 'month'"),
        ("--by year --change 2020 2030", "no group '2030'"),
        ("--change a b", "needs --by"),
        ("--batch a", "is for a project"),
        ("--group-column year", "does not cover clusters"),
        ("--since data.csv", "is not JSON"),
        ("-o data.csv", "data.csv"),
    ],
)
def test_options_that_do_not_fit(run, flags, message):
    assert message in run(*flags.split(), status=2).stderr


def test_rules_and_fields_apply_and_the_library_takes_frames():
    frame = pd.DataFrame(DATA)
    rules = [{"when": "bread", "then": "assign", "value": "hotel"}]
    model = Pipeline("linear", rules=rules, jobs=1).fit(pd.DataFrame(made(120, 0)), fields=["w"])
    answers = model.predict(frame)
    hotel = next(c for c in count(model, frame).counts if c.label == "hotel")
    assert hotel.count == sum("hotel" in record["labels"] for record in answers)
    drawn = pd.DataFrame(draw(model, frame, 100))
    assert list(drawn) == ["id", "text", "w", "labels"]
    drawn["labels"] = frame.set_index("id").labels[drawn.id].tolist()
    sample = Corpus(texts=drawn.text, labels=drawn.labels)
    assert count(model, frame, drawn, by="w").counts == count(model, frame, sample, by="w").counts


def source(folder, *, batch, **_):
    stratum = Stratum(Codes(names=["a"]), batch)
    stratum.add_known([Row(["a"]), Row([])])
    return estimate([stratum]) if folder.name == "coding" else None


def test_another_package_counts_a_project(textcat, monkeypatch):
    point = SimpleNamespace(name="mine", load=lambda: source)
    monkeypatch.setattr(projects, "entry_points", lambda group: [point])
    Path("coding").mkdir()
    result = textcat("count", "coding", "--batch", "May", "--json")
    assert of(json.loads(result.stdout), "a")["share"] == 0.5
    assert "not a project" in textcat("count", ".", status=2).stderr
    assert "has its own sample" in textcat("count", "coding", "--sample", "s", status=2).stderr
