"""The routes for coding rows twice, and for what coders say to the lead."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from textcat_core import DataError
from textcat_serve.app import Reply, post_json
from textcat_workbench import batches
from textcat_workbench.agreement import comments, drawing
from textcat_workbench.agreement.figures import agreement_of
from textcat_workbench.routes.access import Coder, Lead, LeadsOnly, Signed
from textcat_workbench.routes.common import Id, QueryId
from textcat_workbench.workbench import Workbench


class Share(Signed):
    share: float = Field(ge=0, le=1)


class Comment(Signed):
    text: Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000)] = ""
    refer: bool = False


def add_routes(api: APIRouter, bench: Workbench) -> None:
    @api.get("/agreement")
    def agreement(_: LeadsOnly, file: QueryId = None) -> Reply:
        """The `share`, the figures, the rows that are `waiting` for a lead, and the `comments`."""
        with bench.store.reading() as db:
            if file is not None:
                batches.batches(db, file)
            lists = comments.for_lead(db, file)
            return Reply({"share": drawing.share(db), **agreement_of(db, file), **lists})

    @post_json(api, "/agreement")
    def set_share(body: Share, who: Lead) -> Reply:
        """Set the share of each open or later batch that is coded twice."""
        with bench.store.writing() as db:
            drawing.set_share(db, body.share, who)
        bench.changed()  # a drawn row that reused a decision has no suggestions yet
        return Reply({})

    @post_json(api, "/documents/{id}/comment")
    def comment(id: Id, body: Comment, who: Coder) -> Reply:
        """With `refer`, the row goes to a lead to be decided."""
        if not (body.text or body.refer):
            raise DataError("The comment is empty.")
        with bench.store.writing() as db:
            comments.add(db, id, body.text, body.refer, who)
        return Reply({})
