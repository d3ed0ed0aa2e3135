"""Real workbench servers on loopback, and projects to start from."""

import pytest

from plugins.serve.tests.conftest import demo, model, refusal, starting_servers  # noqa: F401
from plugins.workbench.tests.coders import examples_of, table
from plugins.workbench.tests.projects import Project
from textcat_core import Pipeline


@pytest.fixture
def review(tmp_path):
    yield from starting_servers(tmp_path, "review")


@pytest.fixture(scope="session")
def parts(demo):  # noqa: F811
    return demo.split(0.25)


@pytest.fixture(scope="session")
def sure(tmp_path_factory, parts):
    path = tmp_path_factory.mktemp("sure") / "sure.textcat"
    Pipeline("linear", accept=0.85, accept_on="top").fit(parts[0]).save(path)
    return path


@pytest.fixture
def start(review, sure, parts, tmp_path):
    """A project with a model that accepts some of a batch of new rows."""
    (tmp_path / "new.csv").write_text(table(["n", "text"], enumerate(parts[1].texts)), "utf-8")
    return lambda *more, **env: review(
        tmp_path / "project", "--model", sure, "--add", tmp_path / "new.csv", *more, **env
    )


@pytest.fixture
def start_trainable(start, parts, tmp_path):
    """The same, with the model's training documents as old.csv, and a quick classifier."""
    (tmp_path / "old.csv").write_text(examples_of(parts[0]), "utf-8")
    return lambda: start("--train", tmp_path / "old.csv", "--clf", "knn:k=1")


@pytest.fixture
def project_with(tmp_path):
    """Makes a project in this process, with those options for training, and gives its lead."""
    pytest.importorskip("fastapi")
    made = []

    def make(**options):
        made.append(Project(tmp_path / f"project{len(made) or ''}", **options))
        return made[-1].person("Ana")

    yield make
    for project in made:
        project.store.close()


@pytest.fixture
def ana(project_with):
    """The lead of a project with four codes, whose model accepts nothing."""
    lead = project_with(accept=0.99)
    lead.add_codes()
    return lead


@pytest.fixture
def trained(project_with, parts):
    """The lead of a project whose model accepts most of a batch."""
    lead = project_with(clf=["knn"], accept=0.8, accept_on="top")
    lead.add("old.csv", examples_of(parts[0]), "examples")
    lead.add("new.csv", table(["n", "text"], enumerate(parts[1].texts)))
    return lead
