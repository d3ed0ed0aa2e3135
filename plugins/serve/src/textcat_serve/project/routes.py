"""The workbench's routes."""

import contextlib
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, StringConstraints
from starlette.requests import ClientDisconnect

from textcat_core import Output
from textcat_core.temporary import temporary_folder
from textcat_serve.messages import Reply, Strict, read_body, takes
from textcat_serve.project import export, intake, listing, removal, uploads
from textcat_serve.project.store import Conflict, Missing
from textcat_serve.project.workbench import Workbench

Id = Annotated[int, InPath(ge=0, lt=2**63)]
Token = Annotated[str, InPath(pattern="^[0-9a-f]{16}$")]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80)]


class Signed(Strict):
    who: Name


class InSession(Signed):
    session: Name


class Next(InSession):
    skip: int | None = Field(None, ge=0, lt=2**63)


class Change(InSession):
    version: int


class Decision(Change):
    labels: list[str] = Field(max_length=1000)


class Options(Strict):
    lang: Name | None = None
    accept: float | None = Field(default=None, gt=0, lt=1)
    accept_on: Literal["set", "top"] | None = None


class Retraining(Signed):
    options: Options = Options()


class Reading(Strict):
    text_columns: list[str] | None = None
    label_columns: list[str] | None = None
    sheet: str | None = None
    encoding: str | None = None
    label_sep: str | None = None
    no_header: bool = False


class Preview(Strict):
    kind: Literal["batch", "examples", "labels"]
    reading: Reading = Reading()


class Confirmation(Preview, Signed):
    pass


def project_router(bench: Workbench) -> APIRouter:
    api = APIRouter(prefix="/project")
    for add in _add_listings, _add_documents, _add_files, _add_models:
        add(api, bench)
    return api


@contextlib.contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except Missing as error:
        raise HTTPException(404, str(error)) from error
    except (OSError, sqlite3.OperationalError) as error:
        cause = getattr(error, "strerror", None) or error
        raise HTTPException(507, f"The project cannot be written: {cause}.") from error


async def _answer(request: Request, schema: type[BaseModel], work: Callable[[Any], Any]) -> Reply:
    """The result of `work` on the request's body, done off the event loop."""
    body = await read_body(request, schema)
    try:
        with _as_refusals():
            return Reply(await run_in_threadpool(work, body) or {})
    except Conflict as conflict:
        return Reply({"error": str(conflict), **conflict.now}, 409)


def _add_listings(api: APIRouter, bench: Workbench) -> None:
    @api.get("")
    def overview() -> Reply:
        """The progress, the spot checks, and any work in the background."""
        return Reply(bench.overview() | {"upload_limit": uploads.LIMIT})

    @api.get("/rows")
    def rows(
        q: str = "",
        file: Annotated[int | None, Query(ge=0, lt=2**63)] = None,
        source: Literal["person", "model", "open"] | None = None,
        label: str | None = None,
        by: str | None = None,
        after: Annotated[int, Query(ge=0, lt=2**63)] = 0,
        limit: Annotated[int, Query(ge=1, le=500)] = 50,
    ) -> Reply:
        """Rows in order, a page at a time; `q` searches every cell."""
        filters = {"file": file, "source": source, "label": label, "by": by}
        with bench.store.reading() as db:
            return Reply(listing.rows(db, bench.service.codes, after, limit, q, **filters))

    @api.get("/export")
    def download(file: int | None = None, format: Literal["xlsx", "csv"] = "xlsx") -> Response:
        """One batch, or all, with the final labels."""
        with _as_refusals(), bench.store.reading() as db, temporary_folder() as scratch:
            files, path = export.batches(db, file), scratch / f"table.{format}"
            Output("table", path).write(export.finished_table(db, files, Counter()))
            stem = Path(files[0]["name"]).stem if len(files) == 1 else bench.service.about["name"]
            attachment = f"attachment; filename*=UTF-8''{quote(f'{stem}-coded.{format}')}"
            headers = {"Content-Disposition": attachment}
            return Response(path.read_bytes(), 200, headers, "application/octet-stream")


def _add_documents(api: APIRouter, bench: Workbench) -> None:
    desk = bench.desk

    def act(id_: int, action: str, body: Any, labels: list[str] | None = None) -> dict[str, Any]:
        document = desk.act(id_, action, body.who, body.session, body.version, labels)
        if document["source"] != "person":
            bench.worker.wake()  # the model in use may not have scored it
        return {"document": document}

    @api.post("/next", openapi_extra=takes(Next))
    async def lease_next(request: Request) -> Reply:
        """Lease the next document of the queue."""
        return await _answer(request, Next, lambda body: desk.next(**dict(body)))

    @api.post("/documents/{id}/open", openapi_extra=takes(InSession))
    async def open_document(id: Id, request: Request) -> Reply:
        """Any document; its lease is taken or renewed, unless someone else holds it."""
        return await _answer(request, InSession, lambda b: {"document": desk.open(id, **dict(b))})

    @api.post("/documents/{id}/decide", openapi_extra=takes(Decision))
    async def decide(id: Id, request: Request) -> Reply:
        """Answers once the decision is on disk, or with 409 if `version` is stale."""
        return await _answer(
            request, Decision, lambda body: act(id, "decide", body, [*dict.fromkeys(body.labels)])
        )

    @api.post("/documents/{id}/undo", openapi_extra=takes(Change))
    async def undo(id: Id, request: Request) -> Reply:
        """Take back the last decision or reopening."""
        return await _answer(request, Change, lambda body: act(id, "undo", body))

    @api.post("/documents/{id}/reopen", openapi_extra=takes(Change))
    async def reopen(id: Id, request: Request) -> Reply:
        """Put a document back at the front of the queue."""
        return await _answer(request, Change, lambda body: act(id, "reopen", body))


def _add_files(api: APIRouter, bench: Workbench) -> None:
    store = bench.store

    def staged(token: str, body: Preview) -> tuple[Path, str, intake.Reading]:
        reading = body.reading.model_dump(exclude={"no_header"})
        hints = bench.hints if body.kind == "batch" else None
        return uploads.find(store, token), body.kind, intake.with_defaults(store, reading, hints)

    @api.get("/files")
    def files() -> Reply:
        """The batches with their progress, the examples and the code lists."""
        with store.reading() as db:
            return Reply({"files": listing.files(db)})

    @api.post("/uploads")
    async def upload(name: str, request: Request) -> Reply:
        """The body is the file. It joins the project only once it is confirmed."""
        # A page of another site can send this type only after a preflight, which is never granted.
        if request.headers.get("content-type") != "application/octet-stream":
            raise HTTPException(415, "Send the file with Content-Type: application/octet-stream.")
        too_large = HTTPException(413, f"The file is over the limit of {uploads.LIMIT / 1e6:g} MB.")
        if int(request.headers.get("content-length", 0)) > uploads.LIMIT:
            raise too_large
        uploads.expire(store)
        with (
            _as_refusals(),
            store.keeping("uploads", uploads.safe_name(name)) as path,
            path.open("wb") as file,
        ):
            try:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > uploads.LIMIT:
                        raise too_large
                    file.write(chunk)
            except ClientDisconnect:
                raise HTTPException(400, "The file was cut short.") from None
        return Reply({"upload": path.parent.name})

    @api.post("/uploads/{token}/preview", openapi_extra=takes(Preview))
    async def preview(token: Token, request: Request) -> Reply:
        """The first rows, the columns that would be taken, and any problem."""
        return await _answer(
            request, Preview, lambda b: intake.preview(*staged(token, b), b.reading.no_header)
        )

    @api.post("/uploads/{token}/confirm", openapi_extra=takes(Confirmation))
    async def confirm(token: Token, request: Request) -> Reply:
        """Add the file whole, or not at all."""

        def add(body: Confirmation) -> dict[str, Any]:
            path, kind, reading = staged(token, body)
            if body.reading.no_header:
                reading.setdefault("text_columns", ["1"])
            file = intake.add_file(store, path, kind, reading, body.who)
            uploads.discard(store, token)
            if kind != "batch":
                bench.read_codes()
            bench.worker.wake("scoring" if kind == "batch" else "training")
            with store.reading() as db:
                return {"file": next(each for each in listing.files(db) if each["id"] == file)}

        return await _answer(request, Confirmation, add)

    @api.post("/uploads/{token}/cancel", openapi_extra=takes(Signed))
    async def cancel(token: Token, request: Request) -> Reply:
        """Delete an upload now, rather than an hour after the last look at it."""
        return await _answer(request, Signed, lambda _: uploads.discard(store, token))

    @api.post("/files/{id}/remove", openapi_extra=takes(Signed))
    async def remove(id: Id, request: Request) -> Reply:
        """Take a file out of use; decisions stay."""

        def take_out(body: Signed) -> None:
            if removal.remove_file(store, id, body.who) == "labels":
                bench.read_codes()
                bench.worker.wake("training")

        return await _answer(request, Signed, take_out)


def _add_models(api: APIRouter, bench: Workbench) -> None:
    @api.get("/models")
    def models() -> Reply:
        """Every model, newest first, with its held-out figures, and the options for the next."""
        with bench.store.reading() as db:
            return Reply({"models": listing.models(db), "options": bench.options(db)})

    @api.post("/models", openapi_extra=takes(Retraining))
    async def retrain(request: Request) -> Reply:
        """Train a new model in the background. The project remembers any `options`."""

        def ask(body: Retraining) -> None:
            bench.retrain(body.who, **body.options.model_dump(exclude_unset=True))

        return await _answer(request, Retraining, ask)

    @api.post("/models/{id}/use", openapi_extra=takes(Signed))
    async def use(id: Id, request: Request) -> Reply:
        """Put an earlier or later model in use; undecided rows are scored again."""
        return await _answer(request, Signed, lambda _: bench.use(id))
