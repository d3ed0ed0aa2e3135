"""Second thoughts: corrected files and editions, and changes that cross earlier ones."""

import io
from pathlib import Path

import pytest

from plugins.workbench.tests.coders import table
from plugins.workbench.tests.projects import CODES
from textcat_core import Pipeline

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

EXAMPLES = [(f"{title} {at}", code) for code, title in CODES.items() for at in ("norte", "sul")]


def split(lead, label):
    lead.do("codes/split", label=label, into=[{"label": f"{label}{part}"} for part in "ab"])


def test_a_text_coded_in_two_ways_stays_unshared_when_one_code_is_retired(ana):
    ana.add_rows("jan", ("comércio", "20"), ("comércio", "10"), "comércio")
    ana.do("codes/retire", labels=["20"])
    assert (ana.answers(), ana.get()["queue"]) == (["open", "10 file", "open"], 2)
    ana.decide("jan2", "10", scope="text")
    assert ana.answers() == ["open", "10 file", "10 person"]


def test_a_text_coded_in_two_ways_stays_unshared_when_both_codes_are_split(ana):
    ana.add_rows("jan", ("comércio", "20"), ("comércio", "10"))
    split(ana, "10")
    split(ana, "20")
    ana.decide("jan0", "20a", scope="text")
    assert ana.answers() == ["20a person", "open"]


def test_a_merge_that_is_undone_leaves_no_reused_code_on_a_text_coded_in_two_ways(ana):
    ana.add_rows("jan", ("comércio", "20"), ("comércio", "10"), "comércio", ("pão", "10"))
    merge = ana.do("codes/merge", labels=["10"], into="20")
    feb = ana.add_rows("feb", ("pão", "20"), "pão")
    assert ana.answers(feb) == ["20 file", "20 same-text"]
    ana.do(f"codes/changes/{merge['change']}/undo")
    assert ana.answers()[:4] == ["20 file", "10 file", "open", "10 file"]


def test_a_text_whose_one_code_is_retired_is_decided_once(ana):
    ana.add_rows("jan", ("boteco", "30"), ("boteco", "30"), "boteco")
    ana.do("codes/retire", labels=["30"])
    ana.act("decide", ana.next(), labels=["10"])
    assert ana.answers() == ["10 person", "10 same-text", "10 same-text"]


def test_a_label_that_came_while_its_code_was_merged_away_is_final_after_the_undoing(ana):
    merge = ana.do("codes/merge", labels=["30"], into="20")
    ana.add_rows("jan", ("boteco", "30"))
    assert ana.answers() == ["open"]
    ana.do(f"codes/changes/{merge['change']}/undo")
    assert ana.answers() == ["30 file"]


def test_a_corrected_edition_respells_codes_as_the_removed_one_did(project_with):
    ana = project_with()
    ana.add_codes({"111": "cereals", "112": "rice"})
    ana.add_rows("jan", ("wheat", "111"))
    wrong = ana.add_codes({"01.11": "cereals"}, "wrong.csv")
    ana.do(f"files/{wrong['file']['id']}/remove")
    ana.add_codes({"01.11": "cereals", "01.12": "rice"}, "right.csv")
    assert ana.answers() == ["01.11 file"]


def test_a_corrected_edition_is_moved_by_the_map_that_came_with_the_removed_one(ana, textcat):
    ana.add_rows("jan", ("pão", "10"))
    Path("map.csv").write_text("old,new\n10,11\n")

    def give(name, title):
        Path(name).write_text(table(["label", "title"], [("11", title), ("20", "oficina")]))
        flags = "--labels", name, "--label-map", "map.csv", "--no-serve"
        textcat("review", ana.project.folder, *flags)
        return ana.answers()

    assert give("wrong.csv", "pdaria") == ["11 file"]
    ana.do(f"files/{max(file['id'] for file in ana.get('/files')['files'])}/remove")
    assert give("wrong.csv", "pdaria") == ["10 file"]
    assert give("right.csv", "padaria") == ["11 file"]


def test_a_map_that_was_forgotten_moves_retired_codes_or_is_refused(ana, textcat, refusal):
    ana.add_rows("jan", ("pão", "10"), ("funilaria", "20"))
    Path("new.csv").write_text("label,title\n11,padaria\n20,oficina\n21,funilaria\n")
    Path("both.csv").write_text("old,new\n10,11\n20,21\n")
    Path("retired.csv").write_text("old,new\n10,11\n20,20\n")
    command = "review", ana.project.folder, "--labels", "new.csv", "--no-serve"
    textcat(*command)
    assert "both editions have (20)" in refusal(*command, "--label-map", "both.csv")
    textcat(*command, "--label-map", "retired.csv")
    assert ana.answers() == ["11 file", "20 file"]


def test_a_model_without_its_files_goes_on_learning_under_a_new_edition(project_with, textcat):
    texts, labels = zip(*EXAMPLES, strict=True)
    Pipeline("knn:k=1").fit(list(texts), [[label] for label in labels]).save("old.textcat")
    ana = project_with()
    textcat("review", ana.project.folder, "--model", "old.textcat", "--no-serve")
    ana.add_codes({"10": "hotel", "11": "padaria", "50": "zoológico"}, moves={"10": ["11"]})
    ana.add_rows("jan", "girafas", "padaria norte")
    ana.decide("jan0", "50")
    ana.retrain()
    [newest, *_] = ana.models()
    titles = ana.project.bench.trainer.load(newest["id"]).table.titles
    assert (newest["in_use"], titles["50"], titles["10"]) == (True, "zoológico", "")
    assert ana.row("jan1")["suggestions"][0]["label"] == "11"


def test_a_corrected_first_batch_brings_its_codes_again(project_with):
    ana = project_with(clf=["knn:k=1"])
    wrong = ana.add_rows("wrong", *EXAMPLES, "outra")
    ana.decide("wrong8", "10")
    ana.post(f"files/{wrong}/remove", who=ana.who)
    ana.project.bench.worker.run()  # one decision is too little to train on
    ana.add_rows("right", *EXAMPLES, "nova")
    assert ana.answers() == [*(f"{code} file" for _, code in EXAMPLES), "open"]
    assert ana.next()["text"] == "nova"
    ana.add_rows("feb", ("mais uma", "check this"))
    assert list(ana.codes()) == list(CODES)


def test_examples_that_lost_their_zeros_do_not_go_to_a_code_that_is_added_later(project_with):
    import openpyxl

    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in [("text", "labels"), *((text, int(code)) for text, code in EXAMPLES)]:
        book.active.append(row)
    book.save(content)
    ana = project_with(clf=["knn:k=1"])
    ana.add_codes({f"0{code}": title for code, title in CODES.items()})
    ana.add("old.xlsx", content.getvalue(), "examples")
    ana.do("codes/add", label="10", title="zoológico")
    ana.add_rows("jan", "padaria norte")
    assert ana.row("jan0")["suggestions"][0]["label"] == "010"


def test_a_file_that_is_corrected_while_it_is_scored_is_queued_whole(ana):
    from textcat_workbench import scoring

    def add(name, *texts):
        upload = ana.upload(name, table(["text"], zip(texts)))
        return ana.post(f"{upload}/confirm", who=ana.who, kind="batch")["file"]["id"]

    def correct(_):
        ana.post(f"files/{wrong}/remove", who=ana.who)
        add("right.csv", "funilaria", "boteco", "pão")

    wrong, [model] = add("wrong.csv", "pão"), [each["id"] for each in ana.models()]
    scoring.score_some(ana.project.store, model, ana.project.bench.trainer.load(model), correct)
    assert ana.wait()["queue"] == 3
    assert all(row["confidence"] or row["model"] for row in ana.export())
