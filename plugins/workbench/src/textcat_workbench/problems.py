"""An error as the page shows it: with the user's name for the file, and with no flag."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path

from textcat_core import ConfigError, DataError, ReadingError

_FLAG = re.compile(r"(?<![^\s(`])--[a-z]|\bmodel=")


@contextlib.contextmanager
def errors_naming(*paths: Path) -> Iterator[None]:
    """Put each file's own name in the reader's errors, in place of the path of our copy."""
    try:
        yield
    except ReadingError as error:
        raise ReadingError(named(error.problem, *paths), *error.choices) from error
    except (DataError, ConfigError) as error:
        raise type(error)(named(str(error), *paths)) from error


def named(message: str, *paths: Path) -> str:
    for path in paths:
        message = message.replace(str(path), path.name)
    return message


def for_page(error: Exception | str) -> str:
    """The cause, which is the first sentence, and whatever advice needs no command line."""
    if isinstance(error, ReadingError):
        return error.problem
    cause, *advice = re.split(r"(?<=[.?]) (?=[A-Z]|--[a-z])", str(error))
    return " ".join([cause, *(sentence for sentence in advice if not _FLAG.search(sentence))])
