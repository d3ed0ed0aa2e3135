"""The errors and messages meant for users; the command line prints them without a traceback."""

import difflib
import logging
from collections.abc import Iterable


class TextcatError(Exception):
    """Base of every error that a user can mend."""


class ConfigError(TextcatError, ValueError):
    """An unknown name, a bad parameter, or options that do not go together."""


class DataError(TextcatError, ValueError):
    """Input that is missing, malformed, ambiguous or beyond a limit."""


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
