"""Fixtures for the core's tests and the plugins' alike."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

# By default an idle thread of torch or OpenBLAS spins, on the core that the other worker needs.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

SLOW = (
    "plugins/audit/",
    "plugins/cluster/",
    "plugins/encoders/",
    "plugins/neural/",
    "plugins/scaffold/",
    "plugins/serve/",
    "plugins/sklearn/",
    "plugins/workbench/",
    "tests/test_broken_plugins.py",
    "tests/test_checks.py",
    "tests/test_contracts.py",
    "tests/test_docs.py::test_examples_run",
    "tests/test_estimator.py",
    "tests/test_forking.py",
    "tests/test_kernel_cache.py",
    "tests/test_many_labels.py",
    "tests/test_model_file.py::test_a_manifest_with_any_part_changed",
    "tests/test_one_path.py",
    "tests/test_packaging.py",
    "tests/test_processes.py",
    "tests/test_released_",
    "tests/test_stability.py",
    "tests/test_termination.py",
    "tests/test_types.py",
)
"""A test whose id starts with one of these is marked `slow`."""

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


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    """Files with slow tests run first, so that the workers end together, on quick ones."""
    for item in items:
        if item.nodeid.startswith(SLOW):
            item.add_marker("slow")
    slow_files = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_files)


@pytest.fixture(autouse=True)
def no_bytecode_on_a_full_disk(request):
    """A process under a limit on file sizes would leave a cut .pyc, which breaks later imports."""
    if "full_disk" in request.node.name:
        request.getfixturevalue("monkeypatch").setenv("PYTHONDONTWRITEBYTECODE", "1")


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
