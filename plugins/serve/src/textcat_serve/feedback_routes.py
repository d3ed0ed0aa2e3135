"""The routes of the feedback file, which only `textcat serve` has."""

from collections.abc import AsyncIterator, Sequence

from fastapi import APIRouter, Depends, HTTPException
from pydantic import Field

from textcat_core import DataError
from textcat_serve.app import Service
from textcat_serve.feedback import Feedback, text_id
from textcat_serve.messages import Reply, Strict, Values, check_fields, post_json

MAX_LABELS = 100_000


class FindRequest(Strict):
    text: str
    fields: Values = Field({}, description="Each of the model's `fields`, if it has any.")


class FeedbackRequest(FindRequest):
    id: str | None = Field(None, pattern=r"\S", description="Made from the text by default.")
    labels: list[str] = Field(max_length=MAX_LABELS, fail_fast=True)


def feedback_routes(
    feedback: Feedback | None, service: Service, fields: Sequence[str] = ()
) -> APIRouter:
    async def file_errors() -> AsyncIterator[None]:
        if feedback is None:
            raise HTTPException(404, "The server was started without --feedback FILE.")
        try:
            yield
        except OSError as error:
            raise HTTPException(507, f"Cannot write the feedback file: {error.strerror}.") from None
        except DataError as error:  # the fault is the file's, not the request's
            raise HTTPException(500, str(error)) from None

    api = APIRouter(dependencies=[Depends(file_errors)])

    @post_json(api, "/feedback")
    def confirm(body: FeedbackRequest) -> Reply:
        """Append a document and its right labels to the feedback file; answers once on disk."""
        assert feedback
        check_fields(body.fields, fields)
        id_, labels = body.id or text_id(body.text, body.fields), list(dict.fromkeys(body.labels))
        if unknown := [label[:50] for label in labels if label not in service.codes]:
            raise HTTPException(422, f"The model has no label {', '.join(unknown[:5])}.")
        feedback.append(id_, body.text, labels, body.fields)
        return Reply({"id": id_, "labels": labels})

    @post_json(api, "/feedback/find")
    def find(body: FindRequest) -> Reply:
        """The labels that a person last confirmed for this text and fields, or null."""
        assert feedback
        check_fields(body.fields, fields)
        return Reply({"labels": feedback.find(body.text, body.fields)})

    return api
