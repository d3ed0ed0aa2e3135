"""The workbench's web application: the service's, with a project's routes and screens."""

import sqlite3
from collections import Counter
from importlib import resources
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, FastAPI, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from pydantic import Field

from textcat_core import ConfigError, DataError, Output
from textcat_core.temporary import temporary_folder
from textcat_serve.app import Reply, Strict, body_chunks, create_app, post_json
from textcat_workbench import export, importing, listing, readings, removal, uploads
from textcat_workbench.access import Coder, Lead, LeadsOnly, Name, Signed
from textcat_workbench.people_routes import add_people
from textcat_workbench.preview import preview_file
from textcat_workbench.problems import for_page
from textcat_workbench.store import Conflict, Missing, label_table
from textcat_workbench.workbench import Workbench
from textcat_workbench.worker import cause_of

Id = Annotated[int, InPath(ge=0, lt=2**63)]
Token = Annotated[str, InPath(pattern="^[0-9a-f]{16}$")]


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
    """The fields of `ReadOptions` that a person can set."""

    format: Literal["csv", "tsv", "jsonl", "json", "fasttext", "lines"] | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quoting: Literal["csv", "none"] | None = None
    sheet: str | None = None
    header_rows: int | None = Field(default=None, ge=0, le=1000)
    no_header: bool = False
    text_columns: list[str] | None = None
    label_columns: list[str] | None = None
    id_column: str | None = None
    title_column: str | None = None
    verdict_column: str | None = None
    group_column: str | None = None
    weight_column: str | None = None
    label_sep: str | list[str] | None = None
    missing: list[str] | None = None
    labels_columns: dict[str, list[str]] | None = None


class Preview(Strict):
    kind: Literal["batch", "examples", "labels"]
    reading: Reading = Reading()


class Confirmation(Preview, Signed):
    pass


def project_app(bench: Workbench) -> FastAPI:
    api = APIRouter(prefix="/project")
    for add in _add_listings, _add_documents, _add_files, _add_models, add_people:
        add(api, bench)
    app = create_app(bench.service, api, resources.files(__package__) / "screens")
    for kind in Missing, Conflict, OSError, sqlite3.OperationalError:
        app.add_exception_handler(kind, _as_json)
    return app


async def _as_json(_: Request, error: Exception) -> Reply:
    if isinstance(error, Missing):
        return Reply({"error": str(error)}, 404)
    if isinstance(error, Conflict):
        return Reply({"error": str(error), **error.current}, 409)
    return Reply({"error": f"The project cannot be written: {cause_of(error)}."}, 507)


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
        with bench.store.reading() as db, temporary_folder() as scratch:
            files, path = export.batches(db, file), scratch / f"table.{format}"
            Output("table", path).write(export.finished_table(bench.store, db, files, Counter()))
            stem = Path(files[0]["name"]).stem if len(files) == 1 else bench.service.about["name"]
            attachment = f"attachment; filename*=UTF-8''{quote(f'{stem}-coded.{format}')}"
            headers = {"Content-Disposition": attachment}
            return Response(path.read_bytes(), 200, headers, "application/octet-stream")


def _add_documents(api: APIRouter, bench: Workbench) -> None:
    def act(
        id_: int, action: str, body: Change, who: str, labels: list[str] | None = None
    ) -> Reply:
        document = bench.queue.act(id_, action, who, body.session, body.version, labels)
        if document["source"] != "person":
            bench.worker.wake()  # the model in use may not have scored it
        return Reply({"document": document})

    @post_json(api, "/next")
    def lease_next(body: Next, who: Coder) -> Reply:
        """Lease the next document of the queue."""
        return Reply(bench.queue.next(who, body.session, body.skip))

    @post_json(api, "/documents/{id}/open")
    def open_document(id: Id, body: InSession, who: Coder) -> Reply:
        """Any document; its lease is taken or renewed, unless someone else holds it."""
        return Reply({"document": bench.queue.open(id, who, body.session)})

    @post_json(api, "/documents/{id}/decide")
    def decide(id: Id, body: Decision, who: Coder) -> Reply:
        """Answers once the decision is on disk, or with 409 if `version` is stale."""
        return act(id, "decide", body, who, [*dict.fromkeys(body.labels)])

    @post_json(api, "/documents/{id}/undo")
    def undo(id: Id, body: Change, who: Coder) -> Reply:
        """Take back the last decision or reopening."""
        return act(id, "undo", body, who)

    @post_json(api, "/documents/{id}/reopen")
    def reopen(id: Id, body: Change, who: Coder) -> Reply:
        """Put a document back at the front of the queue."""
        return act(id, "reopen", body, who)


def _add_files(api: APIRouter, bench: Workbench) -> None:
    store = bench.store

    def reading_of(body: Preview) -> readings.Reading:
        given = body.reading.model_dump(exclude={"no_header"})
        if body.reading.no_header:
            given |= {"header_rows": 0, "text_columns": given["text_columns"] or ["1"]}
        return bench.reading(body.kind, given)

    @api.get("/files")
    def files() -> Reply:
        """The batches with their progress, the examples and the code lists."""
        with store.reading() as db:
            return Reply({"files": listing.files(db)})

    @api.post("/uploads")
    async def upload(name: str, request: Request, _: LeadsOnly) -> Reply:
        """The body is the file. It joins the project only once it is confirmed."""
        # A page of another site can send this type only after a preflight, which is never granted.
        if request.headers.get("content-type") != "application/octet-stream":
            raise HTTPException(415, "Send the file with Content-Type: application/octet-stream.")
        uploads.expire(store)
        with store.new_file("uploads", uploads.safe_name(name)) as path, path.open("wb") as file:
            async for chunk in body_chunks(request, uploads.LIMIT, "file"):
                file.write(chunk)
        return Reply({"upload": path.parent.name})

    @post_json(api, "/uploads/{token}/preview")
    def preview(token: Token, body: Preview, _: LeadsOnly) -> Reply:
        """The first rows, and the record of the reading or a problem with its choices."""
        with store.reading() as db:
            codes = label_table(db)
        return Reply(preview_file(uploads.find(store, token), body.kind, reading_of(body), codes))

    @post_json(api, "/uploads/{token}/confirm")
    def confirm(token: Token, body: Confirmation, who: Lead) -> Reply:
        """Add the file whole, or not at all."""
        path = uploads.find(store, token)
        try:
            file = importing.add_file(store, path, body.kind, reading_of(body), who)
        except (ConfigError, DataError) as error:
            return Reply({"error": for_page(error)}, 422)
        uploads.discard(store, token)
        if body.kind != "batch":
            bench.read_codes()
        bench.worker.wake("scoring" if body.kind == "batch" else "training")
        with store.reading() as db:
            return Reply({"file": next(each for each in listing.files(db) if each["id"] == file)})

    @post_json(api, "/uploads/{token}/cancel")
    def cancel(token: Token, body: Signed, who: Lead) -> Reply:
        """Delete an upload now, rather than an hour after its last preview."""
        uploads.discard(store, token)
        return Reply({})

    @post_json(api, "/files/{id}/remove")
    def remove(id: Id, body: Signed, who: Lead) -> Reply:
        """Take a file out of use; decisions stay."""
        if removal.remove_file(store, id, who) == "labels":
            bench.read_codes()
            bench.worker.wake("training")
        return Reply({})


def _add_models(api: APIRouter, bench: Workbench) -> None:
    @api.get("/models")
    def models() -> Reply:
        """Every model, newest first, with its held-out figures, and the options for the next."""
        with bench.store.reading() as db:
            return Reply({"models": listing.models(db), "options": bench.options(db)})

    @post_json(api, "/models")
    def retrain(body: Retraining, who: Lead) -> Reply:
        """Train a new model in the background. The project remembers any `options`."""
        bench.retrain(who, **body.options.model_dump(exclude_unset=True))
        return Reply({})

    @post_json(api, "/models/{id}/use")
    def use(id: Id, body: Signed, who: Lead) -> Reply:
        """Put an earlier or later model in use; undecided rows are scored again."""
        bench.use(id)
        return Reply({})
