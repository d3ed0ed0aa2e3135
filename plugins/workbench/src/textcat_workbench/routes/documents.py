"""The routes of a coder's work. A document is a row."""

from fastapi import APIRouter
from pydantic import Field

from textcat_serve.app import Reply, post_json
from textcat_workbench.decisions import Scope
from textcat_workbench.routes.access import Coder, Name, NoLead, Signed
from textcat_workbench.routes.common import BodyId, Id
from textcat_workbench.workbench import Workbench


class InSession(Signed):
    session: Name


class Next(InSession):
    skip: BodyId | None = None


class Opening(InSession):
    blind: bool = Field(False, description="Whether a row that you have coded blind stays so.")


class Change(InSession):
    version: int


class Decision(Change):
    labels: list[str] = Field(max_length=1000)
    scope: Scope | None = None


def add_routes(api: APIRouter, bench: Workbench) -> None:
    def act(id_: int, action: str, body: Change, who: str, coder: str | None) -> Reply:
        document = bench.queue.act(id_, action, who, body.session, body.version, is_lead=not coder)
        bench.worker.wake()  # the model in use may not have scored it
        return Reply({"document": document})

    @post_json(api, "/next")
    def lease_next(body: Next, who: Coder, coder: NoLead) -> Reply:
        """Lease the next document of the queue."""
        return Reply(bench.queue.next(who, body.session, body.skip, not coder))

    @post_json(api, "/last")
    def last(body: InSession, who: Coder, coder: NoLead) -> Reply:
        """The document of your latest change that can be undone, if any."""
        return Reply({"document": bench.queue.last(who, body.session, not coder)})

    @post_json(api, "/documents/{id}/open")
    def open_document(id: Id, body: Opening, who: Coder, coder: NoLead) -> Reply:
        """Any document; its lease is taken or renewed, unless someone else holds it."""
        return Reply({"document": bench.queue.open(id, who, body.session, not coder, body.blind)})

    @post_json(api, "/documents/{id}/decide")
    def decide(id: Id, body: Decision, who: Coder, coder: NoLead) -> Reply:
        """Answers once the decision is on disk, or with 409 if `version` is stale."""
        labels = [*dict.fromkeys(body.labels)]
        saved = bench.queue.act(
            id, "decide", who, body.session, body.version, labels, body.scope, not coder
        )
        return Reply({"document": saved})

    @post_json(api, "/documents/{id}/undo")
    def undo(id: Id, body: Change, who: Coder, coder: NoLead) -> Reply:
        """Take back the last decision or reopening."""
        return act(id, "undo", body, who, coder)

    @post_json(api, "/documents/{id}/reopen")
    def reopen(id: Id, body: Change, who: Coder, coder: NoLead) -> Reply:
        """Put a document back at the front of the queue."""
        return act(id, "reopen", body, who, coder)
