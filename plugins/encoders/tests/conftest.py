import shutil

import pytest

SMALL = "sentence-transformers/all-MiniLM-L6-v2"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXTCAT_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="session")
def real():
    """The name of a real encoder, which is downloaded once."""
    pytest.importorskip("sentence_transformers")
    return SMALL


@pytest.fixture(scope="session")
def tiny(real, tmp_path_factory):
    """A folder with that encoder's first two layers, for tests that need many passes."""
    from sentence_transformers import SentenceTransformer

    from textcat_encoders.source import Source

    folder = tmp_path_factory.mktemp("tiny")
    fewer = {"num_hidden_layers": 2}
    SentenceTransformer(str(Source.find(real).folder), config_kwargs=fewer).save(str(folder))
    return folder


@pytest.fixture
def copied(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copied")
