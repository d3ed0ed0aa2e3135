"""The routes that only look: the progress, the rows and the history."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query

from textcat_serve.app import Reply
from textcat_workbench import history, uploads
from textcat_workbench.routes.access import NoLead
from textcat_workbench.routes.common import QueryId
from textcat_workbench.row_search import find_rows
from textcat_workbench.workbench import Workbench

Limit = Annotated[int, Query(ge=1, le=500)]
Words = Annotated[str, Query(max_length=2000)]


def add_routes(api: APIRouter, bench: Workbench) -> None:
    @api.get("")
    def overview() -> Reply:
        """The progress, the spot checks, and any work in the background.

        `sources` counts the rows by source. In `rows`, `person` includes `file` and `same-text`.
        `tasks` counts second codings, disputes and referrals, which are not part of `queue`.
        """
        return Reply(bench.overview() | {"upload_limit": uploads.LIMIT})

    @api.get("/rows")
    def rows(
        coder: NoLead,
        q: Words = "",
        file: QueryId = None,
        source: Literal["person", "file", "same-text", "model", "open", "no-code"] | None = None,
        label: Words = "",
        by: Words = "",
        after: QueryId = None,
        limit: Limit = 50,
    ) -> Reply:
        """Rows in order, a page at a time, and their total.

        `q` searches every cell and the codes, `label` may be a parent, and `by` is part of a name.
        """
        with bench.store.reading() as db:
            codes = bench.service.codes
            return Reply(find_rows(db, codes, after or 0, limit, q, file, source, label, by, coder))

    @api.get("/history")
    def entries(before: QueryId = None, limit: Limit = 50) -> Reply:
        """Who changed files, models, codes, batches and people; newest first."""
        with bench.store.reading() as db:
            return Reply(history.entries(db, before, limit))
