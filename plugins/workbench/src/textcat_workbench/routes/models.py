"""The routes that list, train and choose models."""

from typing import Literal

from fastapi import APIRouter
from pydantic import Field

from textcat_serve.app import Reply, Strict, post_json
from textcat_workbench import listing
from textcat_workbench.routes.access import Lead, Name, Signed
from textcat_workbench.routes.common import Id
from textcat_workbench.workbench import Workbench


class Options(Strict):
    lang: Name | None = None
    accept: float | None = Field(default=None, gt=0, lt=1)
    accept_on: Literal["set", "top"] | None = None
    single: bool | None = None


class Retraining(Signed):
    options: Options = Options()


def add_routes(api: APIRouter, bench: Workbench) -> None:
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
        bench.use(id, who)
        return Reply({})
