"""The routes that upload, preview, add and remove files."""

from typing import Annotated, Literal

from fastapi import APIRouter, HTTPException, Path, Request
from pydantic import Field

from textcat_core import ConfigError, DataError
from textcat_serve.app import Reply, Strict, body_chunks, post_json
from textcat_workbench import importing, listing, readings, removal, uploads
from textcat_workbench.codes.editions import Choices
from textcat_workbench.preview import preview_file
from textcat_workbench.problems import for_page
from textcat_workbench.routes.access import Lead, LeadsOnly, Signed
from textcat_workbench.routes.common import Id
from textcat_workbench.workbench import Workbench

Token = Annotated[str, Path(pattern=uploads.TOKEN)]


class Reading(Strict):
    """How a file is read, as by the reading flags.

    `labels_columns` is for a code list, such as `{"title": ["Name"]}`. `no_header` is `header_rows`
    0, with the first column as the default text.
    """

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


class Edition(Strict):
    """How a code list replaces the project's."""

    label_map: str | None = Field(
        default=None, pattern=uploads.TOKEN, description="The upload of a correspondence table."
    )
    moves: dict[str, list[str]] = Field(default={}, description="Old codes with their new ones.")
    keep: bool = Field(default=False, description="Keep the codes that the file lacks.")
    same_meaning: bool = Field(default=False, description="A new title never reuses a code.")


class Preview(Strict):
    kind: Literal["batch", "examples", "labels"]
    reading: Reading = Reading()
    edition: Edition = Edition()


class Confirmation(Preview, Signed):
    pass


def add_routes(api: APIRouter, bench: Workbench) -> None:
    store = bench.store

    def reading_of(body: Preview) -> readings.Reading:
        given = body.reading.model_dump(exclude={"no_header"})
        if body.reading.no_header:
            given |= {"header_rows": 0, "text_columns": given["text_columns"] or ["1"]}
        return bench.reading(body.kind, given)

    def choices_of(edition: Edition) -> Choices:
        label_map = uploads.find(store, edition.label_map) if edition.label_map else None
        return Choices(label_map, edition.moves, edition.keep, edition.same_meaning)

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
        """The `sheets`, `header`, first `rows`, `reading` and `warnings`, and what was `found`.

        Or a `problem` with any `choices`. A null in a choice is for the user to fill in.
        """
        path, choices = uploads.find(store, token), choices_of(body.edition)
        return Reply(preview_file(store, path, body.kind, reading_of(body), choices))

    @post_json(api, "/uploads/{token}/confirm")
    def confirm(token: Token, body: Confirmation, who: Lead) -> Reply:
        """Add the file whole, or not at all."""
        path, choices = uploads.find(store, token), choices_of(body.edition)
        try:
            file = importing.add_file(store, path, body.kind, reading_of(body), who, choices)
        except (ConfigError, DataError) as error:
            return Reply({"error": for_page(error)}, 422)
        for used in filter(None, [token, body.edition.label_map]):
            uploads.discard(store, used)
        bench.changed()
        with store.reading() as db:
            return Reply({"file": next(each for each in listing.files(db) if each["id"] == file)})

    @post_json(api, "/uploads/{token}/cancel")
    def cancel(token: Token, body: Signed, who: Lead) -> Reply:
        """Delete an upload now, rather than an hour after its last preview."""
        uploads.discard(store, token)
        return Reply({})

    @post_json(api, "/files/{id}/remove")
    def remove(id: Id, body: Signed, who: Lead) -> Reply:
        """Delete a file with its labels and undecided texts. People's decisions stay."""
        removal.remove_file(store, id, who)
        bench.changed()
        return Reply({})
