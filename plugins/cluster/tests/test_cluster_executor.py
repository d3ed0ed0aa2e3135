"""The executor on its own: odd arguments, and clusters that are absent, empty or lost."""

import os
import socket
import time
import warnings
from dataclasses import dataclass

import pytest

from textcat_core import ConfigError, PluginError, TextcatError, registry

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")

DEADLINE = 180


def connect(address, patience=DEADLINE):
    with dask.config.set({"distributed.comm.timeouts.connect": f"{patience}s"}):
        return registry.create("executor", "dask").connect(address)


def parcels(address):
    with distributed.Client(address, set_as_default=False) as client:
        names = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    return [name for name in names if name.startswith("textcat/")]


def test_arguments_arrive_as_they_are(cluster):
    @dataclass
    class Holder:
        items: tuple

    looks_like_a_task = (len, [1, 2])
    with connect(cluster.address) as executor:
        assert executor.submit(list, looks_like_a_task).result() == [len, [1, 2]]
        holder = Holder(looks_like_a_task)
        assert executor.submit(getattr, holder, "items").result() == looks_like_a_task
        assert executor.submit(dict, key="k", pure=1).result() == {"key": "k", "pure": 1}
        assert len(set(executor.map(os.urandom, [16] * 20))) == 20  # equal calls are not merged


def test_a_large_argument_draws_no_warning(cluster):
    with warnings.catch_warnings(record=True) as seen, connect(cluster.address) as executor:
        warnings.simplefilter("always", UserWarning)
        assert executor.submit(len, bytes(20_000_000)).result() == 20_000_000
    assert not [each for each in seen if each.category is UserWarning]


def test_an_error_that_cannot_be_unpickled_is_still_told(cluster):
    def fail():
        class OddError(Exception):
            def __init__(self, a, b):
                super().__init__(f"{a} and {b}")

        raise OddError(1, 2)

    with connect(cluster.address) as executor, pytest.raises(PluginError, match="1 and 2"):
        executor.submit(fail).result()


def test_another_version_on_a_worker_is_named(cluster, monkeypatch):
    monkeypatch.setattr("textcat_cluster.executor.metadata.version", lambda _: "0.0.1")
    with connect(cluster.address) as executor, pytest.raises(PluginError, match=r"has 0\.0\.1"):
        executor.submit(int).result()


def test_shared_values_are_dropped_even_after_a_client_dies(cluster):
    with connect(cluster.address) as executor:
        shared = executor.share([1, 2, 3])
        with connect(cluster.address):  # another user's arrival leaves it alone
            assert executor.submit(sum, shared).result() == 6
    assert parcels(cluster.address) == []

    dying = connect(cluster.address)
    dying.share([1])
    dying._client.close()
    dying.shutdown()
    assert len(parcels(cluster.address)) == 1
    with connect(cluster.address):
        assert parcels(cluster.address) == []


def test_work_and_shared_values_outlive_every_worker(cluster):
    with connect(cluster.address) as executor:
        shared = executor.share([1, 2, 3])
        cluster.staff()
        future = executor.submit(sum, shared)
        cluster.staff("one")
        assert future.result(DEADLINE) == 6


@pytest.mark.parametrize("address", ["", "scheduler", "tcp://127.0.0.1", ":8786", "127.0.0.1:0"])
def test_a_malformed_address_is_refused(address, monkeypatch):
    monkeypatch.setattr(distributed, "Client", lambda *_, **__: pytest.fail("it connected"))
    with pytest.raises(ConfigError, match="tcp://HOST:PORT"):
        connect(address)


@pytest.mark.parametrize("listens", [False, True])
def test_an_unreachable_or_silent_scheduler_is_an_error(listens):
    with socket.socket() as taken:
        taken.bind(("127.0.0.1", 0))
        if listens:
            taken.listen()
        with pytest.raises(ConfigError, match="No Dask scheduler answered"):
            connect(f"tcp://127.0.0.1:{taken.getsockname()[1]}", patience=1)


def test_an_address_of_another_kind_is_an_error(bare_cluster):
    with pytest.raises(ConfigError, match="unknown address scheme 'http'"):
        connect(bare_cluster.address.replace("tcp", "http"))


def test_a_cluster_without_workers_is_an_error(cluster):
    from textcat_cluster.executor import ClusterExecutor

    def impatient():
        client = distributed.Client(cluster.address, set_as_default=False, timeout=DEADLINE)
        return ClusterExecutor(client, cluster.address, patience=1)

    with impatient() as executor:
        future = executor.submit(time.sleep, DEADLINE)
        cluster.staff()
        with pytest.raises(ConfigError, match="has no workers"):
            impatient()
        with pytest.raises(ConfigError, match="has no workers"):
            future.result(DEADLINE)


def test_deadly_work_and_a_lost_scheduler_are_errors(own_scheduler):
    with connect(own_scheduler.staff("one").address) as executor:
        with pytest.raises(TextcatError, match="died on the same piece of work"):
            executor.submit(os._exit, 1).result(DEADLINE)
        future = executor.submit(int)
        own_scheduler.scheduler.kill()
        with pytest.raises(TextcatError, match="Lost the connection"):
            future.result(DEADLINE)
        with pytest.raises(TextcatError, match="Lost the connection"):
            executor.submit(int)
