"""JSON keys, table columns and routes that a release gave are still given, with the same types."""

import contextlib
import shutil

import pytest

from tests.released import answers
from tests.released.driving import RELEASES, read


@pytest.mark.filterwarnings("ignore:The model was made with")
@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_every_answer_has_the_keys_that_it_had(release, tmp_path):
    pytest.importorskip("fastapi")
    with contextlib.chdir(shutil.copytree(release / "stored", tmp_path / "stored")):
        today = answers.keys()
    lost = [
        f"{question}: {key}"
        for question, keys in read(release / "keys.json").items()
        for key in keys
        if not any(found.startswith(key) for found in today[question])
    ]
    assert not lost, "\n".join(lost)
