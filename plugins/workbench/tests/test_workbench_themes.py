"""Proposing codes from a project's texts, by words alone, and adopting them."""

import itertools
import json

import pytest

from plugins.workbench.tests.coders import table
from textcat_core import ConfigError

SUBJECTS = {
    "parking": ["parking spaces", "parking fees", "parking garage"],
    "coffee": ["coffee machine", "coffee beans", "coffee cups"],
    "salary": ["salary raise", "salary bonus", "salary review"],
    "laptop": ["laptop battery", "laptop screen", "laptop keyboard"],
}
FRAMES = "the {}", "it is the {}", "I think the {}", "mostly our {}", "just their {}"


def answers(*subjects):
    things = [thing for subject in subjects for thing in SUBJECTS[subject]]
    return [frame.format(thing) for thing, frame in itertools.product(things, FRAMES)]


ANSWERS = [*answers(*SUBJECTS), "no idea", "no idea", "don't know", "nothing", ""]


def step(lead, path, status=200, **body):
    """Gives the proposal, once any search has run."""
    reply = lead.do(f"themes/{path}", status, **body)
    assert lead.project.bench.finder.worker.run()
    return lead.get("/themes") if status == 200 else reply["error"]


def find(lead, **body):
    return step(lead, "find", **{"encoder": False} | body)


def theme(lead, word):
    themes = lead.get("/themes")["draft"]["themes"]
    return next(each for each in themes if word in each["title"].lower())


def label_of(lead, word):
    codes = lead.codes().items()
    return next(k for k, title in codes if k[0] == "T" and word in title.lower())


def notes(lead, word):
    return lead.get("/codes", label=label_of(lead, word))["notes"]


def in_use(lead):
    [model] = [each["id"] for each in lead.models() if each["in_use"]]
    return lead.project.bench.trainer.load(model)


@pytest.fixture
def lead(project_with):
    ana = project_with()
    ana.add_rows("jan", *ANSWERS)
    find(ana, themes=4)
    return ana


def test_adopting_is_one_change_that_decides_nothing_and_can_be_undone(lead):
    draft = lead.get("/themes")["draft"]
    assert (draft["lang"], draft["encoder"], draft["apart"]) == ("en", None, {"blank": 1})
    assert [theme(lead, word)["size"] for word in [*SUBJECTS, "know", "nothing"]] == [
        *[15] * 4,
        3,
        1,
    ]
    step(lead, "keep", ids=[theme(lead, "laptop")["id"]], kept=False)
    step(lead, "move", id=theme(lead, "coffee")["id"], title="Kitchen")
    examples = theme(lead, "coffee")["examples"]
    assert step(lead, "adopt")["draft"] is None

    codes, project = lead.codes(), lead.get()
    assert sum(label[0] == "T" for label in codes) == 5
    assert codes[lead.get("/codes", label=label_of(lead, "coffee"))["parent"]] == "Kitchen"
    assert notes(lead, "coffee") == examples
    assert (project["lang"], project["sources"]["open"]) == ("en", len(ANSWERS))
    assert project["queue"] == len({*ANSWERS})
    assert [model["accepts"] for model in lead.models()] == [None]
    assert in_use(lead).table.notes[label_of(lead, "know")] == ("no idea", "don't know")

    [entry] = [each for each in lead.history() if each["what"].startswith("codes-")]
    assert entry["what"] == "codes-themes"
    lead.do(f"codes/changes/{entry['change']}/undo")
    assert lead.codes() == {}
    assert not theme(lead, "laptop")["kept"]
    step(lead, "adopt")
    assert lead.codes() == codes


def test_edits_are_stored_and_taken_back_one_by_one(lead):
    first = lead.get("/themes")
    coffee, laptop = theme(lead, "coffee"), theme(lead, "laptop")
    step(lead, "merge", ids=[laptop["id"]], into=coffee["id"], title="Things")
    merged = theme(lead, "things")
    assert merged["size"] == 30
    assert {*merged["examples"]} == {*coffee["examples"], *laptop["examples"]}
    step(lead, "split", id=merged["id"])
    texts = lead.get("/themes/texts", id=theme(lead, "laptop")["id"])["texts"]
    assert {each["text"] for each in texts} == {*answers("laptop")}
    step(lead, "rename", id=theme(lead, "laptop")["id"], title="Nothing")
    assert "Two codes would be called “Nothing”" in step(lead, "adopt", 422)
    assert "meanwhile" in step(lead, "undo", 409, step=first["step"])
    assert len(find(lead, themes=2)["draft"]["themes"]) == 2 + 2
    for _ in range(4):
        back = step(lead, "undo")
    assert back["draft"] == first["draft"]


def test_a_failure_is_told_and_loses_no_proposal(lead, project_with):
    before = lead.get("/themes")["draft"]
    after = find(lead, themes=100)
    assert "100 themes need as many different answers" in after["problem"]
    assert after["draft"] == before
    assert step(lead, "rename", id=theme(lead, "coffee")["id"], title="Tea")["problem"] is None

    few = project_with()
    few.add_rows("jan", *ANSWERS[:4])
    few.client.headers["Accept-Language"] = "pt"
    assert find(few)["problem"] == "Buscar temas exige ao menos 10 respostas; há 4."
    assert few.get()["problem"] is None


def test_no_encoder_is_downloaded_unless_the_lead_says_so(lead, monkeypatch):
    from textcat_workbench.themes import finding, sources

    def offline(texts, encoder, **_):
        raise ConfigError(f"Tried {encoder}.")

    monkeypatch.setattr(sources, "method", lambda _: sources.Method("en", "some/encoder", 90))
    monkeypatch.setattr(finding, "discover", offline)
    assert step(lead, "find")["problem"] == "Tried None."
    assert step(lead, "find", encoder=True)["problem"] == "Tried some/encoder."


def test_a_search_outlasts_a_kill_but_not_three(lead, monkeypatch):
    from textcat_workbench.themes import finding

    def killed(*_, **__):
        raise KeyboardInterrupt

    def after_kills(kills):
        lead.do("themes/find", encoder=False, themes=3)
        with monkeypatch.context() as patch:
            patch.setattr(finding, "discover", killed)
            for _ in range(kills):
                with pytest.raises(KeyboardInterrupt):
                    finding.Finder(lead.project.store, 1, "cpu").worker.run()
        assert finding.Finder(lead.project.store, 1, "cpu").worker.run()
        return lead.get("/themes")

    assert len(after_kills(2)["draft"]["themes"]) == 3 + 2
    assert "stopped 3 times" in after_kills(3)["problem"]


def test_a_code_list_does_not_wait_for_the_first_search_and_ends_it(project_with):
    lead = project_with()
    lead.add_rows("jan", *ANSWERS)
    assert lead.do("themes/find", encoder=False)["searching"]
    lead.add_codes()
    assert lead.get()["ready"]
    assert lead.project.bench.finder.worker.run()
    assert lead.get("/themes")["step"] is None


@pytest.mark.filterwarnings("ignore:An accuracy")
def test_a_model_is_not_measured_on_its_notes_and_accepts_none_of_them(lead, monkeypatch):
    from textcat_workbench import scoring

    def sure(*given, predict=scoring._predict):
        return [record | {"status": "accept", "confidence": 0.99} for record in predict(*given)]

    step(lead, "adopt")
    parking, coffee = label_of(lead, "parking"), label_of(lead, "coffee")
    quoted, left = notes(lead, "coffee"), notes(lead, "salary")
    lead.decide(f"jan{ANSWERS.index(quoted[0])}", coffee)
    for row in lead.get("/rows", q="parking", limit=10)["rows"]:
        lead.act("decide", lead.open(row["document"]), labels=[parking])
    monkeypatch.setattr(scoring, "_predict", sure)
    lead.retrain()
    lead.do(f"models/{lead.models()[0]['id']}/use")

    learned = in_use(lead).table.notes
    assert (learned[coffee], parking in learned) == (tuple(quoted[1:]), False)
    assert notes(lead, "coffee") == quoted
    sources = {row["text"]: row["source"] for row in lead.export()}
    assert {sources[text] for text in left} == {"open"}
    assert {sources[text] for text in {*answers("salary")} - {*left}} == {"model"}


def test_a_removed_files_texts_leave_the_proposal_the_notes_and_their_history(project_with):
    lead = project_with()
    lead.add_rows("jan", *answers("parking", "coffee"))
    february = lead.add_rows("feb", *answers("salary", "laptop"))
    find(lead, themes=4)
    step(lead, "adopt")
    decided, *others = notes(lead, "laptop")
    [row] = [r for r in lead.get("/rows", q=decided)["rows"] if r["text"] == decided]
    lead.act("decide", lead.open(row["document"]), labels=[label_of(lead, "laptop")])
    merged = lead.do(
        "codes/merge", labels=[label_of(lead, "salary")], into=label_of(lead, "coffee")
    )
    kept = notes(lead, "parking")
    lead.do(f"files/{february}/remove")

    assert (notes(lead, "laptop"), notes(lead, "parking")) == ([decided], kept)
    assert lead.models()[-1]["withdrawn"]
    lead.do(f"codes/changes/{merged['change']}/undo")
    assert notes(lead, "salary") == []
    with lead.project.store.reading() as db:
        stored = "\n".join(db.iterdump()) + json.dumps(in_use(lead).table.notes)
    assert not [text for text in [*others, *answers("salary")] if f'{text}"' in stored]
    assert f'{decided}"' in stored


@pytest.mark.filterwarnings("ignore:An accuracy")
def test_new_codes_are_sought_among_the_uncoded_rows_and_only_ticked_ones_join(project_with):
    lead = project_with(accept=0.99)
    lead.add_codes({"T01": "cars", "T02": "drinks"})
    coded = [(f"{text} here", "T01") for text in answers("parking")]
    coded += [(f"{text} here", "T02") for text in answers("coffee")]
    lead.add("old.csv", table(["text", "labels"], coded), "examples")
    lead.add_rows("jan", *answers(*SUBJECTS))
    draft = find(lead)["draft"]
    assert draft["apart"]["listed"] == len(coded)
    assert "Tick at least one" in step(lead, "adopt", 422)
    step(lead, "keep", ids=[(laptop := theme(lead, "laptop"))["id"]], kept=True)
    step(lead, "adopt")
    assert lead.codes() == {"T01": "cars", "T02": "drinks", "T03": laptop["title"]}
