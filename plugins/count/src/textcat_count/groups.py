"""The groups that a column's values name. They are told apart as labels are."""

from textcat_formats.reconciling.spelling import spelling_key


def group_key(name: str | None) -> str | None:
    """Equal for names that differ only in case, spacing, letter width or a final stop."""
    return name and spelling_key(name)


class GroupNames:
    """Gives each group the spelling that it had first."""

    def __init__(self) -> None:
        self._first: dict[str | None, str | None] = {}

    def __call__(self, name: str | None) -> str | None:
        return self._first.setdefault(group_key(name), name)
