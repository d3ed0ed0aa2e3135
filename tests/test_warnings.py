"""Whose warnings the command line shows, and which of them fail the tests."""

import types
import warnings

import numpy as np
import pytest

from textcat_core import registry

LIBRARY = """
import warnings

def work():
    warnings.warn("The library warns.", stacklevel=2)
"""


@pytest.fixture
def said(textcat):
    """Standard error of a run with a classifier that warns, as do the libraries that it calls."""
    library = types.ModuleType("library")
    exec(LIBRARY, vars(library))

    class Noisy:
        def fit(self, X, Y, context=None):
            warnings.warn("The plugin warns.", RuntimeWarning, stacklevel=3)
            library.work()
            np.log(np.zeros(1))
            self.labels = Y.shape[1]
            return self

        def scores(self, X, context=None):
            return np.zeros((X.shape[0], self.labels), np.float32)

    registry.register("classifier", "noisy", Noisy)
    job = "pipeline", "--clf", "noisy", "--folds", 2, "--decision", "top"
    return lambda *flags: textcat(*job, *flags).stderr


def test_a_plugins_warning_is_shown_and_a_librarys_is_not(said):
    lines = [line for line in said().splitlines() if "Warning" in line]
    assert lines == ["Warning: The plugin warns."]


def test_debug_shows_a_librarys_warning_with_its_place(said):
    shown = said("--debug")
    assert f"{__file__}:" in shown
    assert ": UserWarning: The library warns." in shown
    assert ": RuntimeWarning: divide by zero" in shown


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("category", [DeprecationWarning, FutureWarning])
@pytest.mark.parametrize("module", ["textcat_core.compute", "textcat_formats.tables.workbooks"])
def test_a_deprecation_at_our_call_fails_a_test(module, category):
    warnings.warn_explicit("Going.", category, "library.py", 1, module="library")
    with pytest.raises(category):
        warnings.warn_explicit("Going.", category, "ours.py", 1, module=module)
