"""The routes that only `textcat serve` has: its feedback file and its review file."""

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from textcat_core import DataError
from textcat_serve import messages
from textcat_serve.codes import Codes
from textcat_serve.feedback import Feedback
from textcat_serve.lines import text_id
from textcat_serve.messages import FeedbackRequest, FindRequest, Reply
from textcat_serve.review import Queue


def feedback_routes(feedback: Feedback | None, codes: Codes) -> APIRouter:
    api = APIRouter()

    def required() -> Feedback:
        if feedback is None:
            raise HTTPException(404, "The server was started without --feedback FILE.")
        return feedback

    @api.post("/feedback", openapi_extra=messages.takes(FeedbackRequest))
    async def confirm(request: Request) -> Reply:
        """Append a document and its right labels to the feedback file; answers once on disk."""
        store = required()
        body = await messages.read_body(request, FeedbackRequest)
        labels = list(dict.fromkeys(body.labels))
        if unknown := [label[:50] for label in labels if label not in codes]:
            raise HTTPException(422, f"The model has no label {', '.join(unknown[:5])}.")
        id_ = body.id or text_id(body.text)
        try:
            await run_in_threadpool(store.append, id_, body.text, labels)
        except OSError as error:
            cause = f"Cannot write {store.path.name}: {error.strerror}."
            raise HTTPException(507, cause) from error
        except DataError as error:  # the fault is the file's, not the request's
            raise HTTPException(500, str(error)) from error
        return Reply({"id": id_, "labels": labels})

    @api.post("/feedback/find", openapi_extra=messages.takes(FindRequest))
    async def find(request: Request) -> Reply:
        """The labels that a person last confirmed for this text, or null."""
        store = required()
        body = await messages.read_body(request, FindRequest)
        return Reply({"labels": await run_in_threadpool(store.find, body.text)})

    return api


def review_routes(queue: Queue | None) -> APIRouter:
    api = APIRouter()

    def required() -> Queue:
        if queue is None:
            raise HTTPException(404, "The server was started without --review FILE.")
        return queue

    @api.get("/review")
    def progress(after: int = 0) -> Reply:
        """How many documents are done, and the next position still to do past `after`."""
        return Reply(required().progress(after))

    @api.get("/review/{position}")
    def document(position: int) -> Reply:
        """A document to review, with any labels confirmed for it; 1 is the least confident."""
        if found := required().document(position):
            return Reply(found)
        raise HTTPException(404, f"There is no document {position} to review.")

    return api
