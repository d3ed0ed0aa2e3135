"""More processes for work that is partly Python, which more threads would not speed up."""

import contextlib
import itertools
import os
import pickle
import signal
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from multiprocessing.connection import Connection, Pipe
from typing import NoReturn, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_CHILDREN = 8
"""More would wait for the parent to read and write, and each needs memory."""


def map_in_forks(work: Callable[[T, int], R], items: Iterable[T], threads: int) -> Iterator[R]:
    """`work(item, threads)` in order, with forked processes working ahead of the caller.

    The first item is done here, so that the children share whatever it loads. What a child fails
    at is done here too, with all that follows, so errors are those of `map`.
    """
    items = iter(items)
    yield from (work(item, threads) for item in itertools.islice(items, 1))
    waiting = deque(itertools.islice(items, min(threads, _MOST_CHILDREN)))
    if len(waiting) > 1 and sys.platform == "linux":
        share = threads // len(waiting)

        def in_child(item: T) -> R:
            return work(item, share)

        with _forked(in_child, len(waiting)) as children:
            yield from _from_children(children, waiting, items)
    yield from (work(item, threads) for item in itertools.chain(waiting, items))


def _from_children(
    children: list[Connection], waiting: deque[T], items: Iterator[T]
) -> Iterator[R]:
    """The children take turns. An item stays in `waiting` until its result has come."""
    for child, item in zip(children, waiting, strict=False):
        _send(child, pickle.dumps(item))
    for child in itertools.cycle(children):
        if not waiting:
            return
        # The next item is made ready now, and not while the child waits for it.
        following = list(itertools.islice(items, 1))
        waiting.extend(following)
        pickled = list(map(pickle.dumps, following))
        try:
            result = child.recv()
        except (EOFError, OSError):
            return
        waiting.popleft()
        for each in pickled:
            _send(child, each)
        yield result


def _send(child: Connection, item: bytes) -> None:
    with contextlib.suppress(OSError):  # the child is gone, as receiving from it will show
        child.send_bytes(item)


@contextlib.contextmanager
def _forked(work: Callable[[T], R], count: int) -> Iterator[list[Connection]]:
    """The lines to `count` children that do `work`; none if they would not be safe to use.

    A child has none of its parent's other threads, and would wait for ever on those of OpenMP or
    CUDA. They are counted after the fork, because OpenBLAS ends its own before one.
    """
    lines: list[Connection] = []
    pids: list[int] = []
    is_alone = False
    try:
        with contextlib.suppress(OSError):
            while len(pids) < count:
                ours, theirs = Pipe()
                lines.append(ours)
                with theirs:
                    with warnings.catch_warnings(action="ignore"):  # about other threads
                        pid = os.fork()
                    if not pid:
                        _serve(work, theirs, lines)
                    pids.append(pid)
            is_alone = len(os.listdir("/proc/self/task")) == 1
        yield lines if is_alone else []
    finally:
        for line in lines:
            line.close()
        for pid in pids:
            with contextlib.suppress(OSError):  # where SIGCHLD is ignored, nobody can wait
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _serve(work: Callable[[T], R], parent: Connection, others: list[Connection]) -> NoReturn:
    try:
        for line in others:  # or this process would keep them open after the parent has gone
            line.close()
        while True:
            parent.send(work(pickle.loads(parent.recv_bytes())))
    finally:  # on any error, or when the parent has gone; its buffers and files are not ours
        os._exit(0)
