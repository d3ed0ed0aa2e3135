"""The routes that propose codes from the texts. Anyone may look, and leads change and adopt."""

import contextlib
import sqlite3
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field, StringConstraints

from textcat_core import DataError
from textcat_discover.discovering import MOST_THEMES
from textcat_serve.app import Reply, post_json
from textcat_workbench.routes.access import Lead, Signed
from textcat_workbench.routes.codes import Title
from textcat_workbench.routes.common import BodyId, QueryId
from textcat_workbench.store import Conflict, Missing
from textcat_workbench.themes import adopting, showing, sources, steps
from textcat_workbench.themes.drafts import Draft
from textcat_workbench.themes.steps import Search
from textcat_workbench.workbench import Workbench


class Step(Signed):
    step: BodyId | None = Field(default=None, description="Refuse if this is not the latest.")


class Finding(Step):
    themes: int | None = Field(default=None, ge=2, le=MOST_THEMES)
    encoder: bool | None = Field(
        default=None, description="True may download it. By default, only one on disk is used."
    )


class Splitting(Step):
    id: BodyId


class Renaming(Splitting):
    title: Annotated[Title, StringConstraints(min_length=1)]


class Keeping(Step):
    ids: list[BodyId]
    kept: bool


class Moving(Splitting):
    group: BodyId | None = None
    title: Title = Field(default="", description="That of a new group.")


class Merging(Step):
    ids: list[BodyId]
    into: BodyId
    title: Title = ""


def add_routes(api: APIRouter, bench: Workbench) -> None:
    def shown() -> Reply:
        worker = bench.finder.worker
        with bench.store.reading() as db:
            found = showing.proposal(db)
        return Reply(found | {"job": worker.job, "problem": found["problem"] or worker.problem})

    @contextlib.contextmanager
    def stepping(body: Step) -> Iterator[sqlite3.Connection]:
        with bench.store.writing() as db:
            step = steps.latest(db)
            if body.step not in (None, step and step["id"]):
                raise Conflict("Someone has changed the themes meanwhile. Look at them again.")
            yield db
        bench.finder.worker.wake()

    @contextlib.contextmanager
    def editing(body: Step, kind: str) -> Iterator[Draft]:
        with stepping(body) as db:
            yield (draft := _draft(db))
            steps.add(db, kind, draft)

    @api.get("/themes")
    def proposal() -> Reply:
        """The `draft` with its `themes`, `groups` and rows set `apart`, and the latest `step`.

        A search shows as `searching`, `job` and `problem`. The edits give the same reply.
        """
        return shown()

    @api.get("/themes/method")
    def method() -> Reply:
        """The `lang` and `encoder` that a search would use, and the `download_mb`."""
        with bench.store.reading() as db:
            return Reply(sources.method(db)._asdict())

    @api.get("/themes/texts")
    def texts(id: QueryId = None, reason: str = "") -> Reply:
        """The commonest texts of a theme, or of those that were set apart for a reason."""
        with bench.store.reading() as db:
            draft = _draft(db)
            rows = draft.apart.get(reason, []) if id is None else draft.theme(id).rows
            return Reply(showing.texts(db, rows))

    @post_json(api, "/themes/find")
    def find(body: Finding, who: Lead) -> Reply:
        """Look, in the background, for themes that the code list lacks."""
        encoder = None
        if body.encoder is not False:
            with bench.store.reading() as db:
                best = sources.method(db)
            if body.encoder and not best.encoder:
                raise DataError("The encoders extra is not installed.")
            encoder = best.encoder if body.encoder or not best.download_mb else None
        with stepping(body) as db:
            steps.add(db, "find", Search(not sources.count_codes(db), encoder, body.themes))
        return shown()

    @post_json(api, "/themes/split")
    def split(body: Splitting, who: Lead) -> Reply:
        """Find two themes in one, in the background."""
        with stepping(body) as db:
            draft = _draft(db)
            steps.add(db, "split", Search(draft.first, draft.encoder, 2, draft.theme(body.id).id))
        return shown()

    @post_json(api, "/themes/rename")
    def rename(body: Renaming, who: Lead) -> Reply:
        """A theme or a group."""
        with editing(body, "rename") as draft:
            draft.rename(body.id, body.title)
        return shown()

    @post_json(api, "/themes/keep")
    def keep(body: Keeping, who: Lead) -> Reply:
        """Say whether those themes are to become codes."""
        with editing(body, "keep" if body.kept else "drop") as draft:
            draft.keep(body.ids, body.kept)
        return shown()

    @post_json(api, "/themes/move")
    def move(body: Moving, who: Lead) -> Reply:
        """To a group, to a new one, or out of any."""
        with editing(body, "move") as draft:
            draft.move(body.id, body.group, body.title)
        return shown()

    @post_json(api, "/themes/merge")
    def merge(body: Merging, who: Lead) -> Reply:
        """The theme `into` gains the rows, phrases and examples of the others."""
        with editing(body, "merge") as draft:
            draft.merge(body.ids, body.into, body.title)
        return shown()

    @post_json(api, "/themes/undo")
    def undo(body: Step, who: Lead) -> Reply:
        """Take the latest step back. A search that is running stops."""
        with stepping(body) as db:
            if not (step := steps.latest(db)):
                raise DataError("There is nothing to undo.")
            steps.delete(db, step["id"])
        return shown()

    @post_json(api, "/themes/adopt")
    def adopt(body: Step, who: Lead) -> Reply:
        """Add the kept themes to the code list. Gives the one `change`, and the new `labels`."""
        with stepping(body) as db:
            effect = adopting.adopt(db, _draft(db), who)
        bench.changed()
        return Reply(effect)


def _draft(db: sqlite3.Connection) -> Draft:
    if draft := steps.draft(db):
        return draft
    raise Missing("No themes have been proposed.")
