"""A second process for work that is mostly Python, which a second thread would not speed up."""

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


def map_in_fork(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with a forked process at work on the next item while the caller uses a result.

    What the child fails at is done here, with all that follows, so errors are those of `map`.
    """
    items = iter(items)
    waiting = deque(itertools.islice(items, 2))
    if len(waiting) == 2 and sys.platform == "linux":
        with _forked(work) as child:
            is_busy = child is not None and _send(child, pickle.dumps(waiting[0]))
            while child and is_busy:
                following = pickle.dumps(waiting[-1])  # now, and not while the child waits for it
                try:
                    result = child.recv()
                except (EOFError, OSError):
                    break
                waiting.popleft()
                is_busy = bool(waiting) and _send(child, following)
                yield result
                waiting.extend(itertools.islice(items, 1))
    yield from map(work, itertools.chain(waiting, items))


def _send(child: Connection, item: bytes) -> bool:
    with contextlib.suppress(OSError):  # the child is gone
        child.send_bytes(item)
        return True
    return False


@contextlib.contextmanager
def _forked(work: Callable[[T], R]) -> Iterator[Connection | None]:
    """The line to a child that does `work`; None if there can be none that is safe to use.

    A child has none of its parent's other threads, and would wait for ever on those of OpenMP or
    CUDA. They are counted after the fork, because OpenBLAS ends its own before one.
    """
    ours, theirs = Pipe()
    pid, is_alone = None, False
    with contextlib.suppress(OSError), warnings.catch_warnings(action="ignore"):
        pid = os.fork()
        is_alone = len(os.listdir("/proc/self/task")) == 1
    if pid == 0:
        ours.close()
        _serve(work, theirs)
    theirs.close()
    try:
        yield ours if is_alone else None
    finally:
        ours.close()
        if pid:
            with contextlib.suppress(OSError):  # where SIGCHLD is ignored, nobody can wait
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)


def _serve(work: Callable[[T], R], parent: Connection) -> NoReturn:
    try:
        while True:
            parent.send(work(pickle.loads(parent.recv_bytes())))
    finally:  # on any error, or when the parent has gone; its buffers and files are not ours
        os._exit(0)
