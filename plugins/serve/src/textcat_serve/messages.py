"""The API's requests and replies, and the limits on a request."""

import json
from collections.abc import Mapping
from typing import Any, Literal, TypeVar

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.requests import ClientDisconnect

MAX_BYTES = 10_000_000
MAX_DOCUMENTS = 1000
MAX_TOP = 100
MAX_LABELS = 100_000
MAX_CODES = 200
MAX_QUERY = 1000

Body = TypeVar("Body", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class PredictRequest(Strict):
    texts: list[str] = Field(max_length=MAX_DOCUMENTS)
    ids: list[str] | None = Field(
        None, max_length=MAX_DOCUMENTS, description='One per text; "1", "2", … by default.'
    )
    top: int = Field(5, ge=0, le=MAX_TOP, description="Suggestions per document.")
    explain: bool = Field(False, description="Add the words and documents behind each suggestion.")


class FeedbackRequest(Strict):
    id: str | None = Field(None, pattern=r"\S", description="Made from the text by default.")
    text: str
    labels: list[str] = Field(max_length=MAX_LABELS, fail_fast=True)


class FindRequest(Strict):
    text: str


class Suggestion(BaseModel):
    label: str
    score: float
    title: str | None = None
    words: list[str] | None = None
    neighbours: list[str] | None = None


class Fallback(BaseModel):
    label: str
    title: str
    level: int
    confidence: float


class Record(BaseModel):
    """The keys after `suggestions` come from a model that was trained with --accept."""

    id: str
    labels: list[str]
    suggestions: list[Suggestion]
    main: str | None = None
    confidence: float | None = None
    status: Literal["accept", "review"] | None = None
    reason: Literal["unsure", "unfamiliar", "no-label"] | None = None
    fallback: Fallback | None = None
    text: str | None = None


class Predictions(BaseModel):
    predictions: list[Record]


class Error(BaseModel):
    error: str


class Reply(JSONResponse):
    def render(self, content: Any) -> bytes:
        # ASCII, since a title from a model file need not be encodable as UTF-8.
        return json.dumps(content, separators=(",", ":")).encode()


def error_reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply({"error": message}, status, headers)


def takes(schema: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI of a body that `read_body` parses, where FastAPI would read it unbounded."""
    content = {"application/json": {"schema": schema.model_json_schema()}}
    return {"requestBody": {"required": True, "content": content}}


async def read_body(request: Request, schema: type[Body]) -> Body:
    # A page of another site can send this type only after a preflight, which is never granted.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "Send the body uncompressed.")
    body = await _bounded(request)
    try:
        return schema.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise _refusal(error) from None


async def _bounded(request: Request) -> bytearray:
    too_large = HTTPException(413, f"The request is over the limit of {MAX_BYTES / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_BYTES:
                raise too_large
    except ClientDisconnect:
        raise HTTPException(400, "The body was cut short.") from None
    return body


def _refusal(error: ValidationError) -> HTTPException:
    faults = error.errors(include_url=False, include_input=False, include_context=False)
    if any(fault["type"] == "too_long" and fault["loc"] == ("texts",) for fault in faults):
        return HTTPException(413, f"The request is over the limit of {MAX_DOCUMENTS:,} documents.")
    message = faults[0]["msg"]
    if faults[0]["type"] != "json_invalid":
        listed = (f"{_place(fault['loc'])}: {fault['msg']}." for fault in faults[:3])
        return HTTPException(422, " ".join(listed))
    if "recursion limit" in message:
        message = "Invalid JSON: it is nested too deeply"
    elif "surrogate" in message or "hex escape" in message:
        message += " (a lone surrogate such as \\ud83d is half a character)"
    elif "unicode code point" in message:
        message += " (the body must be UTF-8)"
    return HTTPException(400, f"{message}.")


def _place(path: tuple[int | str, ...]) -> str:
    return "".join(f"[{p}]" if isinstance(p, int) else p[:50] for p in path) or "The body"
