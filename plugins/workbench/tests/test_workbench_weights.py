"""A project trains with the groups and weights of its files."""

import numpy as np

from plugins.workbench.tests.coders import Coder, table
from textcat_core import Pipeline


def test_a_project_s_model_is_the_one_that_train_would_make(review, demo, tmp_path):
    rows = zip(demo.texts, map(";".join, demo.labels), strict=True)
    rows = [(*row, f"firm {n // 50}", n % 3) for n, row in enumerate(rows)]
    (path := tmp_path / "old.csv").write_text(table(["text", "labels", "firm", "w"], rows), "utf-8")
    flags = "--clf", "linear", "--group-column", "firm", "--weight-column", "w"
    Coder(review(tmp_path / "project", "--train", path, *flags), "Ana").wait()
    [model] = map(Pipeline.load, (tmp_path / "project").rglob("*.textcat"))
    corpus = model.read(path, group_column="firm", weight_column="w")
    expected = Pipeline(config=model.config).fit(corpus)
    assert model.info()["documents"] == 400
    assert model.info()["acceptance"] == expected.info()["acceptance"]
    np.testing.assert_array_equal(*(m.prediction(demo).scores for m in (model, expected)))
