"""The only code that Dask itself unpickles.

It is defined inside functions so that it travels by value. The scheduler then needs no textcat,
and a worker without textcat can say so where it would otherwise fail to read its task.
"""

from collections.abc import Callable
from typing import Any

Answer = tuple[str, bytes | str]
"""The worker's name, and a pickled `Outcome` or else why the worker has no use."""


def make_entry(version: str) -> Callable[[bytes], Answer]:
    def enter(call: bytes) -> Answer:
        from importlib import metadata

        from distributed import get_worker

        worker = get_worker()
        name = worker.address + (f" ({worker.name})" if worker.name != worker.address else "")
        try:
            from textcat_cluster.worker import run

            installed = metadata.version("textcat-core")
        except ImportError as error:
            return name, f"textcat with its cluster plugin is not installed there ({error})"
        if installed != version:
            return name, f"it has textcat {installed}, and this machine has {version}"
        return name, run(call, worker.plugins)

    return enter


def make_parcel(payload: bytes) -> Any:
    """The scheduler hands a plugin to each worker once, also to those that join or restart."""
    from distributed import WorkerPlugin

    class Parcel(WorkerPlugin):
        def __init__(self, content: bytes) -> None:
            self.content = content

    return Parcel(payload)


def make_orphan_finder(prefix: str) -> Callable[..., list[str]]:
    def orphans(dask_scheduler: Any) -> list[str]:
        """The parcels, named PREFIX/CLIENT/N, of clients that were killed."""
        ours = [name for name in dask_scheduler.worker_plugins if name.startswith(f"{prefix}/")]
        return [name for name in ours if name.split("/")[1] not in dask_scheduler.clients]

    return orphans
