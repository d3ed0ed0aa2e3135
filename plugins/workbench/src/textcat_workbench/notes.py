"""The notes and warnings that some work logs, kept for a page and out of the server's log."""

import contextlib
import logging
import threading
from collections.abc import Iterator


@contextlib.contextmanager
def collecting_notes() -> Iterator[list[logging.LogRecord]]:
    """Those of this thread alone."""
    log, own, records = logging.getLogger("textcat"), threading.get_ident(), []

    def passes(record: logging.LogRecord) -> bool:
        if record.thread == own:
            records.append(record)
        return record.thread != own

    log.filters.insert(0, passes)  # ahead of any collector around this one
    try:
        yield records
    finally:
        log.removeFilter(passes)
