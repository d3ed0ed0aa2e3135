"""The routes of the feedback file, which only `textcat serve` has."""

import contextlib
from collections.abc import Iterator

from fastapi import APIRouter, HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from textcat_core import DataError
from textcat_serve import messages
from textcat_serve.codes import Codes
from textcat_serve.feedback import Feedback, text_id
from textcat_serve.messages import FeedbackRequest, FindRequest, Reply


@contextlib.contextmanager
def _file_faults() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HTTPException(507, f"Cannot write the feedback file: {error.strerror}.") from error
    except DataError as error:  # the fault is the file's, not the request's
        raise HTTPException(500, str(error)) from error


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
        with _file_faults():
            await run_in_threadpool(store.append, id_, body.text, labels)
        return Reply({"id": id_, "labels": labels})

    @api.post("/feedback/find", openapi_extra=messages.takes(FindRequest))
    async def find(request: Request) -> Reply:
        """The labels that a person last confirmed for this text, or null."""
        store = required()
        body = await messages.read_body(request, FindRequest)
        with _file_faults():
            return Reply({"labels": await run_in_threadpool(store.find, body.text)})

    return api
