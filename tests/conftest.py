import pytest

from textcat_core import read_corpus, registry


@pytest.fixture(scope="module")
def demo():
    return read_corpus("demo")


@pytest.fixture(autouse=True)
def own_registry(monkeypatch):
    """What a test registers is gone after it."""
    monkeypatch.setattr(registry, "_local", {})
