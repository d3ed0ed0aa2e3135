"""mypy is a test, so that it has one core while the other tests have the rest."""

from pathlib import Path

import pytest

from tests.processes import python


def test_mypy_finds_nothing():
    pytest.importorskip("mypy", reason="`tox` installs mypy; `oldest` and `newest` go without")
    python("-m", "mypy", cwd=Path(__file__).parent.parent)
