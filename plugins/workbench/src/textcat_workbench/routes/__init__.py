"""The workbench's web application: the service's, with a project's routes and screens."""

import sqlite3
from importlib import resources

from fastapi import APIRouter, FastAPI, Request

from textcat_serve.app import Reply, create_app
from textcat_workbench.routes import (
    agreement,
    batches,
    codes,
    documents,
    files,
    models,
    overview,
    people,
    results,
    themes,
)
from textcat_workbench.store import Conflict, Missing
from textcat_workbench.workbench import Workbench
from textcat_workbench.worker import cause_of


def project_app(bench: Workbench) -> FastAPI:
    api = APIRouter(prefix="/project")
    every = overview, agreement, documents, files, batches, codes, themes, models, people, results
    for routes in every:
        routes.add_routes(api, bench)
    own = resources.files("textcat_workbench")
    app = create_app(bench.service, api, own / "screens", own / "catalog")
    for kind in Missing, Conflict, OSError, sqlite3.OperationalError:
        app.add_exception_handler(kind, _as_json)
    return app


async def _as_json(_: Request, error: Exception) -> Reply:
    if isinstance(error, Missing):
        return Reply({"error": str(error)}, 404)
    if isinstance(error, Conflict):
        return Reply({"error": str(error), **error.current}, 409)
    return Reply({"error": f"The project cannot be written: {cause_of(error)}."}, 507)
