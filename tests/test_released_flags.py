"""Every command line that a release took is still taken, with the same defaults."""

import pytest

from tests.released.driving import having, read
from tests.released.flags import flags

COMMANDS = [
    (release.name, command, old)
    for release in having("flags.json")
    for command, old in read(release / "flags.json").items()
]
WITHDRAWN = {"--review"}


def changes(old, new):
    """A flag may become optional or repeatable, and gain choices."""
    kept = ["flag", *(key for key in ("multiple", "variable") if key in old)]
    kept += ["default"] * ("required" not in old)
    found = [key for key in kept if new.get(key) != old.get(key)]
    if "required" in new and "required" not in old:
        found.append("required")
    if "choices" in new and not ("choices" in old and set(new["choices"]) >= set(old["choices"])):
        found.append("choices")
    return found


@pytest.mark.parametrize(
    ("release", "command", "old"), COMMANDS, ids=[f"{r}-{name}" for r, name, _ in COMMANDS]
)
def test_a_command_takes_the_flags_that_it_took(release, command, old):
    new = flags()[command]
    assert old.keys() - new.keys() <= WITHDRAWN
    assert {
        flag: found for flag in old.keys() & new.keys() if (found := changes(old[flag], new[flag]))
    } == {}
    assert [flag for flag in new.keys() - old.keys() if "required" in new[flag]] == []
