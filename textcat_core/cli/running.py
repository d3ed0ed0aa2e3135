"""The options that say how to run: threads, device, scheduler, and progress bars."""

import contextlib
import functools
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from textcat_core.cli.options import option_group
from textcat_core.plugin.step import Step

if TYPE_CHECKING:
    from textcat_core.pipeline import Pipeline

DEFAULT_EXECUTOR = "dask"


class ProgressBars:
    """A bar per running task on standard error, when that is a terminal."""

    def __init__(self) -> None:
        from rich import progress
        from rich.console import Console

        self._bars = progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn("left"),
            progress.TimeRemainingColumn(compact=True),
            console=Console(stderr=True),
            transient=True,
            speed_estimate_period=3600,
            redirect_stdout=False,
        )
        self._tasks: dict[str, Any] = {}
        self._lock = threading.Lock()

    def __call__(self, task: str, done: int, total: int) -> None:
        with self._lock:
            if task not in self._tasks:
                self._tasks[task] = self._bars.add_task(task)
            self._bars.update(self._tasks[task], completed=done, total=total)
            if done >= total:
                self._bars.remove_task(self._tasks.pop(task))
            (self._bars.start if self._tasks else self._bars.stop)()

    def close(self) -> None:
        if self._tasks:
            self._bars.stop()


@dataclass
class Running:
    jobs: int | None
    device: str
    scheduler: str | None

    @functools.cached_property
    def progress(self) -> Callable[[str, int, int], None]:
        from textcat_core.contracts.context import no_progress

        if not sys.stderr.isatty():
            return no_progress
        return click.get_current_context().with_resource(contextlib.closing(ProgressBars()))

    @functools.cached_property
    def executor(self) -> Executor | None:
        """Connected on first use, and shut down when the command ends."""
        if self.scheduler is None:
            return None
        executor = Step.create("executor", DEFAULT_EXECUTOR).call("connect", self.scheduler)
        return click.get_current_context().with_resource(executor)

    def pipeline(self, **options: Any) -> "Pipeline":
        from textcat_core.pipeline import Pipeline

        options |= {"jobs": self.jobs, "device": self.device, "progress": self.progress}
        return Pipeline(**options, executor=self.executor)

    def load(self, path: str) -> "Pipeline":
        from textcat_core.pipeline import Pipeline

        return Pipeline.load(path, jobs=self.jobs, device=self.device, executor=self.executor)


_LOCAL = (
    click.option(
        "--jobs", type=click.IntRange(1), metavar="N", help="Threads.  [default: all cores]"
    ),
    click.option(
        "--device",
        default="auto",
        type=click.Choice(["auto", "cpu", "cuda", "mps"]),
        help="Where the networks run.",
    ),
)

running_options = option_group("running", functools.partial(Running, scheduler=None), *_LOCAL)
"""Adds --jobs and --device; the command gets a `Running` as `running`."""

cluster_options = option_group(
    "running",
    Running,
    *_LOCAL,
    click.option("--scheduler", metavar="ADDRESS", help="Spread the work over a Dask cluster."),
)
