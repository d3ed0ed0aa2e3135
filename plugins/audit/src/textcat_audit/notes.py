"""Keeping the notes of inner steps, which would repeat or mislead, from the user."""

import contextlib
import logging
from collections.abc import Iterator


@contextlib.contextmanager
def quiet(level: int = logging.ERROR) -> Iterator[None]:
    """Drop the messages under `level`. The command line logs warnings too."""
    logger = logging.getLogger("textcat")
    before = logger.level
    logger.setLevel(level)
    try:
        yield
    finally:
        logger.setLevel(before)
