"""The API's requests and replies, and the limits on a request."""

import functools
import inspect
import json
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError
from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from textcat_serve.translation import Catalog, language_of

MAX_BYTES = 10_000_000
MAX_DOCUMENTS = 1000
MAX_TOP = 100
MAX_CODES = 200
MAX_QUERY = 1000

_MESSAGES = "error", "problem", "warnings"
_CATALOG = Catalog()

Decorator = Callable[[Callable[..., object]], object]
Body = TypeVar("Body", bound=BaseModel)


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


Values = dict[str, str | bool | int | FiniteFloat | None]
"""A document's fields by name."""


class PredictRequest(Strict):
    texts: list[str] = Field(max_length=MAX_DOCUMENTS)
    ids: list[str] | None = Field(
        None, max_length=MAX_DOCUMENTS, description='One per text; "1", "2", … by default.'
    )
    fields: list[Values] | None = Field(
        None,
        max_length=MAX_DOCUMENTS,
        fail_fast=True,
        description="One per text, with each of the model's `fields`; null for a missing value.",
    )
    top: int = Field(5, ge=0, le=MAX_TOP, description="Suggestions per document.")
    explain: bool = Field(False, description="Add the words and documents behind each suggestion.")


class Suggestion(BaseModel):
    label: str
    score: float
    title: str | None = None
    quote: str | None = None
    words: list[str] | None = None
    neighbours: list[str] | None = None
    phrases: list[str] | None = None
    fields: list[str] | None = None


class Fallback(BaseModel):
    label: str
    title: str
    level: int
    confidence: float


class Record(BaseModel):
    """The keys after `suggestions` come from a model trained with --accept, --index or --rules."""

    id: str
    labels: list[str]
    suggestions: list[Suggestion]
    main: str | None = None
    confidence: float | None = None
    status: Literal["accept", "review"] | None = None
    reason: Literal["unsure", "misspelt", "unfamiliar", "no-label", "rule", "conflict"] | None = (
        None
    )
    fallback: Fallback | None = None
    text: str | None = None
    basis: Literal["index", "rule"] | None = None
    because: str | None = None


class Predictions(BaseModel):
    predictions: list[Record]


class Error(BaseModel):
    error: str


class Reply(JSONResponse):
    """Its `error`, `problem` and `warnings` leave in the language that the request asks for."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        content = self._content if isinstance(self._content, dict) else {}
        english = {key: content[key] for key in _MESSAGES if content.get(key)}
        language = language_of(Request(scope).headers.get("accept-language", ""))
        if english and language != "en":
            catalog = scope["app"].state.catalog if "app" in scope else _CATALOG  # the guard's
            say = functools.partial(catalog.translate, language=language)
            said = {k: say(v) if type(v) is str else [*map(say, v)] for k, v in english.items()}
            self.body = self.render(content | said)
            self.headers["content-length"] = str(len(self.body))
        await super().__call__(scope, receive, send)

    def render(self, content: object) -> bytes:
        self._content = content
        # ASCII, since a title from a model file need not be encodable as UTF-8.
        return json.dumps(content, separators=(",", ":")).encode()


def error_reply(status: int, message: str, headers: Mapping[str, str] | None = None) -> Reply:
    return Reply({"error": message}, status, headers)


def check_fields(given: Values, names: Sequence[str], where: str = "fields") -> None:
    """Refuse a document that has other fields than the model's."""
    has = f"The model's fields are {', '.join(names)}" if names else "The model has no fields"
    if lacking := [name for name in names if name not in given]:
        message = f"{where} lacks the field {lacking[0]!r}. {has}; null is a missing value."
        raise HTTPException(422, message)
    if unknown := [name for name in given if name not in names]:
        raise HTTPException(422, f"{where} has the unknown field {unknown[0][:50]!r}. {has}.")


def post_json(api: APIRouter, path: str, answer: type[BaseModel] | None = None) -> Decorator:
    """Like `api.post`, but the handler's `body` is read within our limits; FastAPI has none."""

    def add(handler: Callable[..., object]) -> object:
        schema = handler.__annotations__["body"]

        async def read(request: Request) -> BaseModel:
            return await read_json(request, schema)

        # The body comes last, so that whoever may not ask is told that, and not what it lacks.
        own = inspect.signature(handler)
        others = dict(own.parameters)
        body = others.pop("body").replace(
            kind=inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[schema, Depends(read)]
        )
        vars(handler)["__signature__"] = own.replace(parameters=[*others.values(), body])
        content = {"application/json": {"schema": _inlined_schema(schema)}}
        extra = {"requestBody": {"required": True, "content": content}}
        return api.post(path, response_model=answer, openapi_extra=extra)(handler)

    return add


def _inlined_schema(model: type[BaseModel]) -> object:
    """With its nested models written out: inside openapi.json, `#/$defs/…` would lead nowhere."""
    schema = model.model_json_schema(ref_template="{model}")
    nested = schema.pop("$defs", {})

    def inlined(node: object) -> object:
        if isinstance(node, dict):
            own = {key: inlined(value) for key, value in node.items() if key != "$ref"}
            return inlined(nested[node["$ref"]] | own) if "$ref" in node else own
        return list(map(inlined, node)) if isinstance(node, list) else node

    return inlined(schema)


async def body_chunks(request: Request, limit: int, what: str) -> AsyncIterator[bytes]:
    """The body as it arrives, refused once it is known to be over `limit` bytes."""
    too_large = HTTPException(413, f"The {what} is over the limit of {limit / 1e6:g} MB.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    try:
        async for chunk in request.stream():
            if (limit := limit - len(chunk)) < 0:
                raise too_large
            yield chunk
    except ClientDisconnect:
        raise HTTPException(400, f"The {what} was cut short.") from None


async def read_json(request: Request, schema: type[Body]) -> Body:
    """The body, within our limits. It can be read again, by another schema."""
    # A page of another site can send this type only after a preflight, which is never granted.
    media_type = request.headers.get("content-type", "").partition(";")[0]
    if media_type.strip().lower() != "application/json":
        raise HTTPException(415, "Send JSON, with the header Content-Type: application/json.")
    if request.headers.get("content-encoding", "identity").lower() != "identity":
        raise HTTPException(415, "Send the body uncompressed.")
    if not hasattr(request.state, "body"):
        chunks = [chunk async for chunk in body_chunks(request, MAX_BYTES, "request")]
        request.state.body = b"".join(chunks).removeprefix(b"\xef\xbb\xbf")
    try:
        return schema.model_validate_json(request.state.body)
    except ValidationError as error:
        raise _refusal(error) from None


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
    steps = (f"[{p}]" if isinstance(p, int) else f".{p[:50]}" for p in path[:3])
    return "".join(steps).removeprefix(".") or "The body"
