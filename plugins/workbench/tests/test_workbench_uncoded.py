"""A project's first model learns from its batches without being asked."""

from plugins.ensemble.tests.test_ensemble_uncoded import POOL, TABLE
from plugins.workbench.tests.coders import table
from textcat_workbench import importing
from textcat_workbench.store import Store
from textcat_workbench.workbench import Workbench


def test_a_batch_improves_a_model_from_titles_and_a_small_one_starts_no_training(tmp_path):
    store = Store(tmp_path / "project", create=True)
    bench = Workbench(store, 1, 1, "cpu")

    def add(kind, header, rows):
        (path := tmp_path / f"{len(rows)}.csv").write_text(table(header, rows), "utf-8")
        importing.add_file(store, path, kind, {}, "Ana")
        bench.do_pending_work()
        with store.reading() as db:
            models = db.execute("SELECT count(*) FROM models").fetchone()[0]
        return models, bench.service.predictor.pipeline.config.uncoded_texts

    assert add("labels", ["label", "title"], TABLE.titles.items()) == (1, None)
    assert add("batch", ["text"], [[text] for text in POOL[:50]]) == (1, None)
    assert add("batch", ["text"], [[text] for text in POOL[50:]]) == (2, len(set(POOL)))
    store.close()
