"""What is left on disk once a file has been removed."""

import pytest

from plugins.workbench.tests.coders import examples_of
from plugins.workbench.tests.projects import Project, places_of
from plugins.workbench.tests.test_workbench_themes import answers, find, step
from textcat_core import Pipeline
from textcat_workbench.copying import back_up
from textcat_workbench.migrations import MIGRATIONS
from textcat_workbench.model_files import import_model

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SECRET = "I think the laptop"


@pytest.fixture
def lead(project_with):
    """Themes have been adopted, and a model has texts of batch 2 as its notes."""
    lead = project_with()
    lead.add_rows("jan", *answers("parking", "coffee"))
    lead.add_rows("feb", *(f"{SECRET} {text}" for text in answers("laptop")))
    find(lead, themes=3)
    step(lead, "adopt")
    assert "model.textcat" in places_of(SECRET, lead.project.folder)
    return lead


def as_before_models_were_deleted(project):
    with project.store.writing() as db:
        for column in "deleted", "config":
            db.execute(f"ALTER TABLE models DROP COLUMN {column}")
        db.execute("UPDATE models SET learned_from = '[]' WHERE origin = 'titles'")
        names = [migration.__name__ for migration in MIGRATIONS]
        db.execute(f"PRAGMA user_version = {names.index('_delete_withdrawn_models')}")
    project.store.close()


def test_its_texts_leave_the_models_and_backups_and_a_closed_batch_stays(lead, tmp_path):
    lead.do("files/1/close")
    january = lead.export(file=1, best_guess=True)
    lead.post("files/2/remove", who="Ana")
    back_up(lead.project.folder, tmp_path / "backup")
    assert not places_of(SECRET, tmp_path)
    restored = Project(tmp_path / "backup").person("Ana")
    for each in lead, restored:
        assert each.wait()["ready"]
        assert each.export(file=1, best_guess=True) == january
    restored.project.store.close()
    assert not places_of(SECRET, tmp_path)


def test_a_model_that_was_being_trained_on_its_notes_is_deleted_too(lead, monkeypatch):
    def fit(model, corpus):
        monkeypatch.undo()
        lead.post("files/2/remove", who="Ana")
        return model.fit(corpus)

    monkeypatch.setattr(Pipeline, "fit", fit)
    lead.retrain()
    assert [model["withdrawn"] for model in lead.models()] == [False, True, True]
    assert not places_of(SECRET, lead.project.folder)


def test_an_older_projects_models_leave_with_the_texts_that_they_quote(lead):
    as_before_models_were_deleted(lead.project)
    lead.project.__init__(lead.project.folder)
    lead.project.person("Ana").do("files/2/remove")
    assert not places_of(SECRET, lead.project.folder)


def test_the_log_is_emptied_once_a_long_reader_has_finished(ana, monkeypatch):
    monkeypatch.setattr("textcat_workbench.store._CHECKPOINT_WAIT_MS", 1)
    file = ana.add("jan.csv", "text,plugh\nxyzzy,1\n")["file"]["id"]
    with ana.project.store.reading() as db:
        db.execute("SELECT * FROM rows").fetchall()
        ana.do(f"files/{file}/remove")
    assert places_of("xyzzy", ana.project.folder)
    ana.project.bench.worker.run()
    assert not places_of("xyzzy", ana.project.folder)
    assert not places_of("plugh", ana.project.folder)


@pytest.mark.parametrize("is_older", [False, True])
def test_a_given_models_recipe_outlasts_its_file(project_with, demo, tmp_path, is_older):
    lead, (first, second) = project_with(clf=[]), demo.take(range(80)).split(0.5)
    for name, part in ("a.csv", first), ("b.csv", second):
        upload = lead.upload(name, examples_of(part))
        lead.post(f"{upload}/confirm", who="Ana", kind="examples")
    given = Pipeline("knn:k=2", accept=0.7).fit(demo.take(range(80)))
    given.save(tmp_path / "given.textcat")
    import_model(lead.project.store, tmp_path / "given.textcat", "Ana")
    if is_older:
        as_before_models_were_deleted(lead.project)
        lead.project.__init__(lead.project.folder, clf=[])
    lead.project.person("Ana").do("files/1/remove")
    [path] = lead.project.folder.glob("models/*/*")
    new = Pipeline.load(path)
    assert (new.info()["documents"], new.config.accept) == (len(second), 0.7)
    assert new.config.members == given.config.members
