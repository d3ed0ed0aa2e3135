"""What no input may exceed, checked while it is read."""

from textcat_core import ConfigError, DataError
from textcat_core.compute import check_memory

MAX_CHARACTERS = 10_000_000
MAX_LABELS = 1_000_000
MAX_DEPTH = 64
MAX_RATIO = 100
MAX_EXPANDED = 1_000_000_000

MAX_RECORD = 7 * MAX_CHARACTERS
"""Characters in a line or JSON record: room for a longest document written as \\uXXXX escapes."""


def too_long(where: str) -> DataError:
    return DataError(f"{where}: a document is over the limit of {MAX_CHARACTERS:,} characters.")


def check_labels(count: int, where: str) -> None:
    if count > MAX_LABELS:
        raise DataError(f"{where}: over the limit of {MAX_LABELS:,} distinct labels.")


def check_expansion(packed: int, expanded: int, name: str) -> None:
    if expanded > max(MAX_RATIO * packed, MAX_EXPANDED):
        raise DataError(
            f"{name} expands past the limit of {MAX_RATIO} times its size and "
            f"{MAX_EXPANDED / 1e9:g} GB. If you trust it, unpack it or save it as CSV first."
        )


def check_fits(n_bytes: float, what: str) -> None:
    """Dimensions that a file declares are a fault of the data, not of the options."""
    try:
        check_memory(n_bytes, what)
    except ConfigError as error:
        raise DataError(str(error)) from None
