"""JSON keys, table columns and routes that a release gave are still given, with the same types."""

import contextlib
import re
import shutil

import pytest

from tests.released import answers
from tests.released.driving import having, read

# Null when nothing is accepted, as in the releases. The pinned corpus is too small for a promise.
MAY_BE_NULL = {"/acceptance/accuracy/:number": "/acceptance/accuracy/"}
WITHDRAWN = re.compile("/v1/review|GET /v1/model: /200/review/")  # with `serve --review`


@pytest.mark.filterwarnings("ignore:The model was made with")
@pytest.mark.parametrize("release", having("keys.json"), ids=lambda release: release.name)
def test_every_answer_has_the_keys_that_it_had(release, tmp_path):
    pytest.importorskip("fastapi")
    with contextlib.chdir(shutil.copytree(release / "stored", tmp_path / "stored")):
        today = answers.keys()
    lost = [
        f"{question}: {key}"
        for question, keys in read(release / "keys.json").items()
        for key in keys
        if not WITHDRAWN.search(f"{question}: {key}")
        and not any(found.startswith(MAY_BE_NULL.get(key, key)) for found in today[question])
    ]
    assert not lost, "\n".join(lost)
