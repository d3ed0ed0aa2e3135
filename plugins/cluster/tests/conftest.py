"""A real scheduler and worker processes on loopback, and a plugin that reports from them."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from textcat_core import registry

# Dask finds the machine's own address by pointing a socket at a public one; the tests do not.
DASK = (
    "import distributed.utils; distributed.utils._get_ip = lambda *_, **__: '127.0.0.1'; "
    "from dask.__main__ import main; main()"
)
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
DEADLINE = 180


class Cluster:
    def __init__(self, folder, site):
        self.folder, self.site, self.workers = folder, site, {}
        contact = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", contact)
        try:
            self._wait(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        except BaseException:
            self.close()
            raise
        self.address = json.loads(contact.read_text())["address"]

    def _start(self, *arguments, path=(), prelude=""):
        search = [*map(str, path), *filter(None, [os.environ.get("PYTHONPATH")])]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(search), "PROBE": str(self.folder)}
        command = [sys.executable, "-c", prelude + DASK, *map(str, arguments), *LOOPBACK]
        with open(self.folder / "log", "ab") as log:
            return subprocess.Popen(command, env=env, stdout=log, stderr=log, cwd=self.folder)

    def _wait(self, condition):
        deadline = time.monotonic() + DEADLINE
        while not condition():
            assert time.monotonic() < deadline, (self.folder / "log").read_text()
            time.sleep(0.1)

    def staff(self, *names, probe=True, prelude=""):
        """Have exactly these workers, starting those that are not alive."""
        from distributed import Client

        for name in set(self.workers) - set(names):
            stop(self.workers.pop(name))
        alive = {name for name, process in self.workers.items() if process.poll() is None}
        with Client(self.address, set_as_default=False, timeout=DEADLINE) as client:

            def present():
                return {each["name"] for each in client.scheduler_info()["workers"].values()}

            self._wait(lambda: present() == alive)
            for name in set(names) - alive:
                self.workers[name] = self._start(
                    *("worker", self.address, "--name", name, "--nthreads", "1", "--no-nanny"),
                    *("--local-directory", self.folder, "--memory-limit", "0"),
                    path=[self.site] if probe else [],
                    prelude=prelude,
                )
            self._wait(lambda: present() == set(names))
        return self

    def set_trap(self):
        """The first worker to reach its second call of the probe is killed in it."""
        (self.folder / "trap").touch()

    def events(self, kind):
        """The process behind each of the probe's events of one kind."""
        log = self.folder / f"{kind}.events"
        return log.read_text().split() if log.exists() else []

    def close(self):
        for process in [*self.workers.values(), self.scheduler]:
            stop(process)


def stop(process):
    process.kill()
    process.wait()


@pytest.fixture(scope="session")
def probe_site(tmp_path_factory):
    """A folder in which the probe is installed, as the distribution textcat-probe."""
    site = tmp_path_factory.mktemp("site")
    shutil.copy(Path(__file__).with_name("cluster_probe.py"), site)
    about = site / "textcat_probe-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: textcat-probe\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[textcat]\nprobe = cluster_probe\n")
    return site


@pytest.fixture(scope="session")
def running_cluster(tmp_path_factory, probe_site):
    pytest.importorskip("distributed")
    cluster = Cluster(tmp_path_factory.mktemp("cluster"), probe_site)
    yield cluster
    cluster.close()


@pytest.fixture
def bare_cluster(running_cluster, monkeypatch):
    """The scheduler with whatever workers it has, and the probe installed in this process."""
    monkeypatch.syspath_prepend(running_cluster.site)
    monkeypatch.setattr(registry, "_plugins", None)
    for leftover in [*running_cluster.folder.glob("*.events"), running_cluster.folder / "trap"]:
        leftover.unlink(missing_ok=True)
    return running_cluster


@pytest.fixture
def cluster(bare_cluster):
    return bare_cluster.staff("one", "two")


@pytest.fixture
def own_scheduler(tmp_path, probe_site, monkeypatch):
    """One to kill, which gives up on a task as soon as a worker dies of it."""
    pytest.importorskip("distributed")
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", "0")
    cluster = Cluster(tmp_path, probe_site)
    yield cluster
    cluster.close()
