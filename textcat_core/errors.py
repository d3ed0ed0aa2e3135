"""The errors and messages meant for users; the command line prints them without a traceback."""

import difflib
import logging
import re
from collections.abc import Iterable, Mapping


class TextcatError(Exception):
    """Base of every error that a user can mend."""


class ConfigError(TextcatError, ValueError):
    """An unknown name, a bad parameter, or options that do not go together."""


class DataError(TextcatError, ValueError):
    """Input that is missing, malformed, ambiguous or beyond a limit."""


class ReadingError(DataError):
    """A file that reading options would settle. Its message ends with their flags.

    Args:
        problem: What is unclear, in words that name no flag, for a page to show.
        choices: Each way to go on: fields of `ReadOptions`, and when they are the right ones. A
            value of None is the user's to give, as a column's name is.
    """

    def __init__(self, problem: str, *choices: tuple[Mapping[str, object], str]) -> None:
        super().__init__(problem, *choices)
        self.problem, self.choices = problem, choices

    def __str__(self) -> str:
        ways = (f"{_flags(options)} {purpose}".strip() for options, purpose in self.choices)
        return f"{self.problem} Pass {', or '.join(ways)}."


def _flags(options: Mapping[str, object]) -> str:
    words = []
    for key, given in options.items():
        flag = "--" + key.replace("_columns", "_column").replace("_", "-")
        if isinstance(given, Mapping):
            given = [
                f"{role}={name or 'NAME'}"
                for role, names in given.items()
                for name in ([None] if names is None else names or ["none"])
            ]
        for value in given if isinstance(given, list | tuple) else [given]:
            text = "NAME" if value is None else str(value)
            words += [flag, text if re.fullmatch(r"[\w.=-]+", text) else repr(text)]
    return " ".join(words)


class ModelError(TextcatError):
    """A model that is damaged, too new, not fitted, or unable to do what was asked."""


class PluginError(TextcatError):
    """A plugin that cannot be loaded, or that broke its contract."""


def note(message: str) -> None:
    """Tell the user something that is no fault: on standard error, or the `textcat` logger."""
    logging.getLogger("textcat").info(message)


def suggest(wrong: str, valid: Iterable[str]) -> str:
    """The end of a message about an unknown name: the nearest valid ones, then all of them."""
    names = sorted(set(valid))
    nearest = difflib.get_close_matches(wrong, names, n=3, cutoff=0.55)
    hint = f"Did you mean {' or '.join(nearest)}? " if nearest else ""
    return f"{hint}Available: {', '.join(names) or 'none'}."


def some(names: Iterable[str], most: int = 5) -> str:
    """The first few of many names, for a message."""
    listed = list(names)
    return ", ".join(listed[:most]) + (", …" if len(listed) > most else "")
