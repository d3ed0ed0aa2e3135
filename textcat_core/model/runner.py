"""Where work runs: in this process, or on an executor."""

import contextvars
import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from textcat_core.compute import available_threads
from textcat_core.contracts.context import Context, Progress, no_progress
from textcat_core.errors import ConfigError

T = TypeVar("T")
R = TypeVar("R")

_JOBS_IN_FLIGHT = 32
_FOLDS_IN_FLIGHT = 10
"""Whatever is in flight holds its data in this process too."""


@dataclass(frozen=True)
class Runner:
    """How a run is carried out: threads, device, executor and progress. None changes a result."""

    jobs: int | None = None
    device: str = "auto"
    executor: Executor | None = None
    progress: Progress = no_progress

    def __post_init__(self) -> None:
        if self.jobs is not None and (not isinstance(self.jobs, int) or self.jobs < 1):
            raise ConfigError(f"jobs must be a whole number, at least 1; got {self.jobs!r}.")

    def context(self, **fields: Any) -> Context:
        threads = self.jobs or available_threads()
        return Context(threads=threads, device=self.device, progress=self.progress, **fields)

    def map(self, task: Callable[..., R], jobs: Iterable[tuple[Any, ...]]) -> Iterator[R]:
        """`task(runner, *job)` for each job, lazily and in order; an executor works ahead."""
        if self.executor is None:
            return itertools.starmap(functools.partial(task, self), jobs)
        there = Runner(self.jobs, self.device)
        return _results(self.executor.submit(task, there, *job) for job in jobs)

    def share(self, value: Any) -> Any:
        """`value`, or an executor's handle to it, which sends it to each worker only once."""
        return getattr(self.executor, "share", lambda value: value)(value)

    def map_folds(self, work: Callable[[T], R], items: Sequence[T], task: str) -> list[R]:
        """`work` for every item: in turn or, with an executor, in threads that wait for it."""
        pool = ThreadPoolExecutor(_FOLDS_IN_FLIGHT)
        ours = contextvars.copy_context()  # so that the threads count toward this job's notes
        try:
            results = (pool.map if self.executor else map)(
                lambda item: ours.copy().run(work, item), items
            )
            return list(self.counted(results, len(items), task))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def counted(self, items: Iterable[T], total: int, task: str) -> Iterator[T]:
        """The items, with a progress bar if there are several."""
        report = self.progress if total > 1 else no_progress
        report(task, 0, total)
        for done, item in enumerate(items, 1):
            report(task, done, total)
            yield item


def _results(futures: Iterable[Future[R]]) -> Iterator[R]:
    waiting: deque[Future[R]] = deque()
    for future in futures:
        waiting.append(future)
        if len(waiting) >= _JOBS_IN_FLIGHT:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()
