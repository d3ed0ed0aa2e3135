"""A project keeps its index and rules, and a person still has the last word."""

import pytest

from plugins.workbench.tests.coders import BAKERY, Coder, codes_of, table
from textcat_core import ConfigError, DataError
from textcat_workbench.codes import changes
from textcat_workbench.codes.rulebook import NONE, project_tables, replaced
from textcat_workbench.importing import add_file
from textcat_workbench.model_files import import_model
from textcat_workbench.store import Store

GARAGE, SALON = "4520001", "9602501"


def test_settled_rows_are_exported_with_their_basis_until_a_person_decides(review, demo, tmp_path):
    files = {
        "labels": codes_of(demo),
        "index": table(["phrase", "code"], [["Loja de roupas", GARAGE]]),
        "rules": f"when,then,value,column\nbarbearia,assign,{SALON}\nMT,review,,uf\n",
        "add": "text,uf\nLOJA DE ROUPAS!,\nbarbearia do Zé,SP\nbarbearia do Zé,MT\n",
    }
    flags = ["--clf", "knn"]
    for flag, text in files.items():
        (tmp_path / f"{flag}.csv").write_text(text, "utf-8")
        flags += f"--{flag}", tmp_path / f"{flag}.csv"
    coder = Coder(review(tmp_path / "project", *flags), "Ana")

    def exported():
        return [(row["final_labels"], row["source"]) for row in coder.export()]

    assert coder.wait()["queue"] == 1
    assert exported() == [(GARAGE, "index"), (SALON, "rule"), ("", "open")]
    asked = coder.next()
    assert (asked["reason"], asked["because"]) == (
        "rule",
        f'rule: "barbearia" assign {SALON} | rule: "MT" in uf review',
    )
    for flag in "index", "rules":
        (tmp_path / f"{flag}.csv").unlink()
    coder.act("decide", coder.open(1), labels=[BAKERY])
    coder.retrain()
    assert len(coder.models()) == 2
    asked = {"texts": ["barbearia"], "fields": [{"uf": "MT"}]}
    [record] = coder.client.post("/v1/predict", json=asked).json()["predictions"]
    assert (record["basis"], record["reason"]) == ("rule", "rule")
    assert exported() == [(BAKERY, "person"), (SALON, "rule"), ("", "open")]


def replace_tables(store, files, who):
    with store.writing() as db:
        return bool(changes.apply(db, replaced(db, files), who)["change"])


def test_only_a_changed_and_sound_table_is_kept(sure, demo, tmp_path):
    store, index = Store(tmp_path / "project", create=True), tmp_path / "index.csv"
    (tmp_path / "codes.csv").write_text(codes_of(demo), "utf-8")
    add_file(store, tmp_path / "codes.csv", "labels", {}, "Ana")
    index.write_text(f"phrase,code\npão,{BAKERY}\n", "utf-8")
    assert [replace_tables(store, {"index": index}, "Ana") for _ in range(2)] == [True, False]
    (tmp_path / "rules.csv").write_text("when,then,value\nbolo,assign,1234\n")
    with pytest.raises(DataError, match="line 2: there is no code"):
        replace_tables(store, {"rules": tmp_path / "rules.csv"}, "Ana")
    with store.reading() as db:
        assert project_tables(db) == {"index": [{"phrase": "pão", "code": [BAKERY]}]}
    assert replace_tables(store, {"index": NONE}, "Ana")
    import_model(store, sure, "Ana")
    with pytest.raises(ConfigError, match="Add them as examples"):
        replace_tables(store, {"index": index}, "Ana")
    store.close()
