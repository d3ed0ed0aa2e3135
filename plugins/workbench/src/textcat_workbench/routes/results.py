"""The routes of the counts, of drawing more checks, and of a batch's quality statement."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Header, Query, Response
from pydantic import Field

from textcat_count.page import as_page
from textcat_count.tables import as_table
from textcat_serve.app import Reply, post_json
from textcat_serve.translation import language_of
from textcat_workbench.batches import batches
from textcat_workbench.results import columns, counting, statement
from textcat_workbench.results.drift import drift_of
from textcat_workbench.results.precision import draw_more
from textcat_workbench.results.views import as_reply
from textcat_workbench.routes.access import Lead, LeadsOnly, Signed
from textcat_workbench.routes.common import BodyId, Id, QueryId, attachment, download
from textcat_workbench.workbench import Workbench

Column = Annotated[str | None, Query(max_length=2000)]


class Draw(Signed):
    file: BodyId | None = Field(None, description="The batch; by default, all open ones.")
    rows: int = Field(ge=1, le=100_000)


def _question(
    file: QueryId = None,
    by: Column = None,
    weight_column: Column = None,
    population: bool = False,
    since: QueryId = None,
) -> counting.Question:
    return counting.Question(
        batch=file, by=by, weight_column=weight_column, population=population, since=since
    )


Question = Annotated[counting.Question, Depends(_question)]


def add_routes(api: APIRouter, bench: Workbench) -> None:
    @api.get("/counts")
    def counts(question: Question, _: LeadsOnly) -> Reply:
        """The corrected counts of one batch or of all, and the checks that each margin needs."""
        with bench.store.reading() as db:
            return Reply(as_reply(db, counting.count(db, question, bench.service.about["name"])))

    @api.get("/counts/choices")
    def choices(_: LeadsOnly, file: QueryId = None) -> Reply:
        """The columns to count by and to weight by, and the batches whose texts have `drifted`."""
        with bench.store.reading() as db:
            files = batches(db, file)
            drifts = ((each["name"], drift_of(db, each["id"])) for each in files)
            drifted = [{"name": name} | own for name, own in drifts if own and own["has_drifted"]]
            return Reply(columns.offered(db, files) | {"drifted": drifted})

    @api.get("/counts/export")
    def export(
        question: Question, _: LeadsOnly, format: Literal["xlsx", "csv", "html"] = "xlsx"
    ) -> Response:
        """The counts as a table, or as the report of `textcat count`."""
        with bench.store.reading() as db:
            found = counting.count(db, question, bench.service.about["name"]).counts
        stem = f"{Path(found.name).stem}-counts"
        if format == "html":
            return attachment(as_page(found).encode("utf-8", "replace"), f"{stem}.html")
        return download(as_table(found), stem, format)

    @post_json(api, "/counts/draw")
    def draw(body: Draw, who: Lead) -> Reply:
        """Put about that many more random rows at the front of the queue."""
        with bench.store.writing() as db:
            drawn = draw_more(db, body.file, body.rows, who)
        bench.changed()
        return Reply({"drawn": drawn})

    @api.get("/files/{id}/statement")
    def quality(id: Id, _: LeadsOnly, accept_language: Annotated[str, Header()] = "") -> Response:
        """A batch's quality statement, as one page, in English, Portuguese or Czech."""
        with bench.store.reading() as db:
            facts = statement.facts_of(db, id) | {"lang": language_of(accept_language)}
        name = f"{Path(facts['name']).stem}-statement.html"
        return attachment(statement.as_page(facts).encode("utf-8", "replace"), name)
