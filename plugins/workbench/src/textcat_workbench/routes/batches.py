"""The routes that export, close and reopen a batch."""

from collections import Counter
from pathlib import Path

from fastapi import APIRouter, Response

from textcat_serve.app import Reply, post_json
from textcat_workbench import batches, decisions
from textcat_workbench.export import finished_table
from textcat_workbench.results import statement
from textcat_workbench.routes.access import Lead, Signed
from textcat_workbench.routes.common import Format, Id, QueryId, download
from textcat_workbench.workbench import Workbench


def add_routes(api: APIRouter, bench: Workbench) -> None:
    @api.get("/export")
    def export(
        file: QueryId = None,
        format: Format = "xlsx",
        best_guess: bool = False,
        one_hot: bool = False,
    ) -> Response:
        """One batch, or all, with the final labels."""
        with bench.store.reading() as db:
            files = batches.batches(db, file)
            stem = Path(files[0]["name"]).stem if len(files) == 1 else bench.service.about["name"]
            table = finished_table(
                bench.store, db, files, Counter(), guess=best_guess, one_hot=one_hot
            )
            return download(table, f"{stem}-coded", format)

    @post_json(api, "/files/{id}/leave-empty")
    def leave_empty(id: Id, body: Signed, who: Lead) -> Reply:
        """Decide that no code applies to any of the batch's open rows that have no text."""
        with bench.store.writing() as db:
            [file] = batches.batches(db, id)
            return Reply({"rows": decisions.leave_empty_rows_uncoded(db, file, who)})

    @post_json(api, "/files/{id}/close")
    def close(id: Id, body: Signed, who: Lead) -> Reply:
        """From now on the batch exports the same rows, in this edition of the code list."""
        with bench.store.writing() as db:
            batches.close(db, id, who)
            statement.keep(db, id)
        return Reply({})

    @post_json(api, "/files/{id}/reopen")
    def reopen(id: Id, body: Signed, who: Lead) -> Reply:
        """Its rows move to today's code list and model."""
        with bench.store.writing() as db:
            batches.reopen(db, id, who)
        bench.changed()
        return Reply({})
