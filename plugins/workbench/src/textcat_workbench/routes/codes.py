"""The routes that change the code list, the index and the rules. Each change can be previewed."""

import sqlite3
from collections.abc import Callable
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import Field, StringConstraints

from textcat_core import ConfigError, DataError
from textcat_serve.app import Reply, Strict, post_json
from textcat_workbench import uploads
from textcat_workbench.codes import changes, edits, proposals, rulebook
from textcat_workbench.codes.table import (
    Code,
    all_codes,
    as_output,
    current_edition,
    label_table,
)
from textcat_workbench.problems import errors_naming, for_page
from textcat_workbench.routes.access import Coder, Lead, LeadsOnly, Signed
from textcat_workbench.routes.common import BodyId, Format, Id, download
from textcat_workbench.store import Conflict, Missing
from textcat_workbench.workbench import Workbench

_ONE_LINE = r"^[^\x00-\x1f]*$"

Label = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=_ONE_LINE)
]
Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=_ONE_LINE)]
Passages = list[Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)]]
Effect = dict[str, Any]


class Request(Signed):
    preview: bool = Field(default=False, description="Only say what the change would do.")
    edition: int | None = Field(default=None, description="Refuse if the list has changed since.")


class Edit(Request):
    label: Label
    title: Title = ""
    parent: Label | None = None
    synonyms: Passages = Field(default=[])
    notes: Passages = Field(default=[])
    excludes: Passages = Field(default=[])

    def given(self) -> dict[str, Any]:
        values = self.model_dump(include=set(Code._fields), exclude_unset=True)
        return {k: tuple(filter(None, v)) if type(v) is list else v for k, v in values.items()}


class Addition(Edit):
    proposal: BodyId | None = None


class Merge(Request):
    labels: list[Label] = Field(min_length=1)
    into: Label
    title: Title = ""


class Part(Strict):
    label: Label
    title: Title = ""


class Split(Request):
    label: Label
    into: list[Part]


class Retirement(Request):
    labels: list[Label] = Field(min_length=1)


class TableRow(Strict):
    lost: bool = Field(default=False, description="Keep this lost row, as it was listed.")


class Phrase(TableRow):
    phrase: str
    code: list[str]


class Rule(TableRow):
    when: str
    then: str
    value: list[str] | str = ""
    column: str = ""


class Upload(Strict):
    upload: str = Field(pattern=uploads.TOKEN)


class Tables(Request):
    """Each that is given replaces the project's."""

    index: list[Phrase] | Upload | None = None
    rules: list[Rule] | Upload | None = None


class Proposal(Signed):
    title: Label
    document: BodyId | None = None


def add_routes(api: APIRouter, bench: Workbench) -> None:
    _add_reading(api, bench)
    _add_changes(api, bench)
    _add_proposals(api, bench)


def _add_reading(api: APIRouter, bench: Workbench) -> None:
    @api.get("/codes")
    def code(label: str) -> Reply:
        """A code with all that can be edited, and its rows in the open batches."""
        with bench.store.reading() as db:
            if not (found := all_codes(db, label).get(label)):
                raise Missing(f"The code list has no {label}.")
            about = {"label": label, "rows": len(changes.rows_with(db, [label]))}
            return Reply(found._asdict() | about | {"edition": current_edition(db)})

    @api.get("/codes/retired")
    def retired() -> Reply:
        """The retired codes. Adding one again brings its decisions back."""
        with bench.store.reading() as db:
            found = db.execute(
                "SELECT label, title, parent FROM codes WHERE retired ORDER BY label"
            )
            return Reply({"codes": list(map(dict, found))})

    @api.get("/codes/tables")
    def tables() -> Reply:
        """The `index` and `rules`. A row is `lost`, and does not act, if its code is gone."""
        with bench.store.reading() as db:
            found = rulebook.listed_tables(db)
            return Reply({"index": [], "rules": [], **found, "edition": current_edition(db)})

    @api.get("/codes/export")
    def export(
        table: Literal["labels", "index", "rules"] = "labels", format: Format = "xlsx"
    ) -> Response:
        """A table that `--labels`, `--index` or `--rules` reads."""
        with bench.store.reading() as db:
            rows = (
                as_output(label_table(db)) if table == "labels" else rulebook.as_output(db, table)
            )
        name = "codes" if table == "labels" else table
        return download(rows, f"{bench.service.about['name']}-{name}", format)


def _add_changes(api: APIRouter, bench: Workbench) -> None:
    def run(body: Request, work: Callable[[sqlite3.Connection], Effect]) -> Reply:
        with bench.store.trying() if body.preview else bench.store.writing() as db:
            if body.edition not in (None, current_edition(db)):
                raise Conflict("Someone has changed the code list meanwhile. Look at it again.")
            try:
                effect = work(db)
            except (ConfigError, DataError) as error:
                raise DataError(for_page(error)) from error
        if not body.preview:
            bench.changed()
        return Reply(effect)

    @post_json(api, "/codes/add")
    def add(body: Addition, who: Lead) -> Reply:
        """Add a code, perhaps a proposed one, or bring a retired one back."""

        def work(db: sqlite3.Connection) -> Effect:
            change = edits.add(all_codes(db), {body.label: Code(**body.given())})
            effect = changes.apply(db, change, who)
            if body.proposal is not None:
                proposals.grant(db, body.proposal, body.label)
            return effect

        return run(body, work)

    def applying(
        body: Request, who: str, edit: Callable[..., changes.Change], *given: object
    ) -> Reply:
        return run(body, lambda db: changes.apply(db, edit(all_codes(db), *given), who))

    @post_json(api, "/codes/edit")
    def edit(body: Edit, who: Lead) -> Reply:
        """Set those of a code's title, parent, synonyms, notes and exclusions that are given."""
        return applying(body, who, edits.edit, body.label, body.given())

    @post_json(api, "/codes/merge")
    def merge(body: Merge, who: Lead) -> Reply:
        """The rows of `labels` move to the code `into`, which may be new."""
        return applying(body, who, edits.merge, body.labels, body.into, body.title)

    @post_json(api, "/codes/split")
    def split(body: Split, who: Lead) -> Reply:
        """The code's rows are queued, with the codes `into` as their first suggestions."""
        return applying(body, who, edits.split, body.label, {p.label: p.title for p in body.into})

    @post_json(api, "/codes/retire")
    def retire(body: Retirement, who: Lead) -> Reply:
        """With the codes under them. Their rows are queued."""
        return applying(body, who, edits.retire, body.labels)

    @post_json(api, "/codes/tables")
    def replace_tables(body: Tables, who: Lead) -> Reply:
        """Replace the index or the rules, with rows or with an uploaded file, and count each."""
        given = {key: own for key in ("index", "rules") if (own := getattr(body, key)) is not None}
        files = {
            k: uploads.find(bench.store, v.upload) for k, v in given.items() if type(v) is Upload
        }
        rows = {k: [row.model_dump() for row in v] for k, v in given.items() if k not in files}

        def work(db: sqlite3.Connection) -> Effect:
            with errors_naming(*files.values()):
                change = rulebook.replaced(db, {**rows, **files})
            return change.about | changes.apply(db, change, who)

        return run(body, work)

    @post_json(api, "/codes/changes/{id}/undo")
    def undo(id: Id, body: Request, who: Lead) -> Reply:
        """Refused while a later change to the same codes stands."""
        return run(body, lambda db: changes.undo(db, id, who))


def _add_proposals(api: APIRouter, bench: Workbench) -> None:
    @api.get("/proposals")
    def waiting(_: LeadsOnly) -> Reply:
        """The codes that coders have asked for."""
        with bench.store.reading() as db:
            return Reply({"proposals": proposals.waiting(db)})

    @post_json(api, "/proposals")
    def propose(body: Proposal, who: Coder) -> Reply:
        """Ask for a code. If the lead adds it, `document` gets it unless that has been decided."""
        with bench.store.writing() as db:
            return Reply({"id": proposals.propose(db, body.title, body.document, who)})

    @post_json(api, "/proposals/{id}/decline")
    def decline(id: Id, body: Signed, who: Lead) -> Reply:
        """Drop a proposal."""
        with bench.store.writing() as db:
            proposals.decline(db, id, who)
        return Reply({})
