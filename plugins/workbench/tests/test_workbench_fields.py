"""A project whose model learns from further columns."""

from plugins.fields.tests.records import by_both, records
from plugins.workbench.tests.coders import Coder, table
from textcat_core import Pipeline
from textcat_workbench import scoring


def test_rows_of_one_text_with_other_fields_are_other_documents(review, refusal, tmp_path):
    old = records(200, by_both)
    rows = zip(old.texts, (own[0] for own in old.labels), old.fields["sector"], strict=True)
    (tmp_path / "old.csv").write_text(table(["text", "label", "Sector"], rows))
    new = [("sale w1 w2", sector) for sector in ("cars", "shoes", "CARS", "boats")]
    (tmp_path / "new.csv").write_text(table(["text", "sector"], new))
    flags = "--train", tmp_path / "old.csv", "--add", tmp_path / "new.csv", "--clf", "linear"
    server = review(tmp_path / "project", *flags, "--field-column", "sector")
    ana = Coder(server, "Ana")
    ana.wait()
    found = [row["final_labels"] for row in ana.export()]
    assert found == ["sale of cars", "sale of shoes", "sale of cars", ""]

    boats = ana.open(4)
    assert boats["fields"] == {"Sector": "boats"}
    ana.act("decide", boats, labels=["rental of cars"])
    assert [row["source"] for row in ana.export()] == ["model"] * 3 + ["person"]
    ana.retrain()
    models = map(Pipeline.load, (tmp_path / "project").rglob("*.textcat"))
    assert {(m.info()["documents"], *m.info()["fields"]) for m in models} == {
        (200, "Sector"),
        (201, "Sector"),
    }
    lacking = ana.add("more.csv", "text,town\nsale,Brno\n", status=422)
    assert "there is no column 'Sector'" in lacking["error"]

    server.kill()
    (tmp_path / "more.csv").write_text("text,sector,town\nsale,cars,Brno\n")
    more = "--add", tmp_path / "more.csv", "--field-column", "town"
    assert "without the field(s) 'town'" in refusal("review", tmp_path / "project", *more)


def test_a_number_that_cannot_be_read_holds_no_other_row_up():
    model = Pipeline("linear", single=True, accept=0.9, jobs=1).fit(records(200, by_both))
    values = [{"sector": "cars", "staff": staff} for staff in ("3", "many", "5")]
    found = scoring._predict(model, ["sale w1 w2"] * 3, values)
    assert [record["status"] for record in found] == ["accept", "review", "accept"]
