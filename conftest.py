"""Fixtures for the core's tests and the plugins' alike."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DEPRECATIONS = [
    f"error::{category}:.*textcat_"  # numba gives a file's path where others give its module
    for category in ("DeprecationWarning", "PendingDeprecationWarning", "FutureWarning")
]


def pytest_sessionstart(session):
    """A deprecation that concerns our code is an error: on import, and whatever a test ignores."""
    for line in DEPRECATIONS:
        session.config.addinivalue_line("filterwarnings", line)
    session.add_marker(pytest.mark.filterwarnings(*DEPRECATIONS))


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real corpora, whose licences keep them out of the repository."""
    folder = Path(os.environ.get("TEXTCAT_DATA") or Path(__file__).parent / "../shared/data")
    if not folder.is_dir():
        pytest.skip("needs the real corpora: set TEXTCAT_DATA to their folder")
    return folder.resolve()


@pytest.fixture
def textcat(tmp_path, monkeypatch):
    """Run the command line in an empty folder, and check its exit status."""
    from click.testing import CliRunner

    from textcat_core.cli.main import cli

    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0, input=None):
        result = CliRunner().invoke(
            cli, [str(a) for a in arguments], input=input, catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    return run
