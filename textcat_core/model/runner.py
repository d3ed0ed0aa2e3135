"""Where work runs: in this process, or on an executor."""

from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from textcat_core.compute import available_threads
from textcat_core.errors import ConfigError
from textcat_core.model.context import Context, Progress, no_progress

T = TypeVar("T")
R = TypeVar("R")

_IN_FLIGHT = 10
"""Per level of nesting (folds, splits, views, members); each holds its features in the client."""


@dataclass(frozen=True)
class Runner:
    jobs: int | None = None
    device: str = "auto"
    executor: Executor | None = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        if self.jobs is not None and (not isinstance(self.jobs, int) or self.jobs < 1):
            raise ConfigError(f"jobs must be a whole number, at least 1; got {self.jobs!r}.")

    def context(self, seed: int, **fields: Any) -> Context:
        threads = self.jobs or available_threads()
        return Context(
            seed=seed, threads=threads, device=self.device, progress=self.progress, **fields
        )

    def call(self, task: Callable[..., R], *args: Any) -> R:
        """`task(runner, *args)`, on the executor if there is one."""
        if self.executor is None:
            return task(self, *args)
        return self.executor.submit(task, Runner(self.jobs, self.device), *args).result()

    def each(self, work: Callable[[T], R], items: Iterable[T], task: str = "") -> list[R]:
        """`work` for every item: in turn here, side by side when it waits on an executor."""
        listed = list(items)
        report = self.progress if task and len(listed) > 1 else no_progress
        report(task, 0, len(listed))
        pool = ThreadPoolExecutor(_IN_FLIGHT)
        results = []
        try:
            for result in (pool.map if self.executor else map)(work, listed):
                results.append(result)
                report(task, len(results), len(listed))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
        return results
