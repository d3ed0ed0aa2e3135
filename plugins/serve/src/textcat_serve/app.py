"""The web application: the page, the routes of the model and its codes, and errors as JSON."""

from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException as Refusal

from textcat_core import ConfigError, DataError, TextcatError
from textcat_serve import messages
from textcat_serve.codes import Codes
from textcat_serve.messages import (
    PredictRequest,
    Reply,
    Strict,
    body_chunks,
    error_reply,
    post_json,
    read_json,
)
from textcat_serve.page_files import PAGE, page_files
from textcat_serve.predictor import Predictor
from textcat_serve.translation import Catalog

__all__ = [
    "Codes",
    "PredictRequest",
    "Predictor",
    "Reply",
    "Service",
    "Strict",
    "body_chunks",
    "create_app",
    "post_json",
    "read_json",
]

_MATCHES = 50


@dataclass
class Service:
    """What is served. The routes read it anew for each request, so its parts can be replaced."""

    predictor: Predictor | None
    codes: Codes
    about: dict[str, Any]
    """Further keys of /v1/model."""


def create_app(
    service: Service,
    routes: APIRouter,
    screens: Traversable = PAGE / "screens",
    *catalogs: Traversable,
) -> FastAPI:
    """`routes` go under /v1, behind the token. `screens` has start.js, style.css and words/.

    `catalogs` are folders that translate the messages of those routes.
    """
    app = FastAPI(
        title="textcat",
        version="1",
        docs_url=None,  # both documentation pages load their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Reply,
    )
    app.state.catalog = Catalog(*catalogs)
    api = APIRouter(
        prefix="/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for OpenAPI; the guard enforces it
        responses={"4XX": {"model": messages.Error}, "5XX": {"model": messages.Error}},
    )
    _add_model(api, service)
    _add_codes(api, service)
    api.include_router(routes)
    app.include_router(api)
    for file in page_files(screens):
        _add_file(app, *file)
    for kind in Refusal, RequestValidationError, TextcatError, Exception:
        app.add_exception_handler(kind, _as_json)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded and warm."""
        return {"status": "ok"}

    return app


def _add_model(api: APIRouter, service: Service) -> None:
    def required() -> Predictor:
        if service.predictor is None:
            raise HTTPException(409, "There is no model yet.")
        return service.predictor

    @post_json(api, "/predict", messages.Predictions)
    async def predict(body: PredictRequest) -> Reply:
        """One record per text, in order, as `textcat predict` gives them."""
        predictor = required()
        if body.ids is not None and len(body.ids) != len(body.texts):
            raise HTTPException(422, f"There are {len(body.texts)} texts but {len(body.ids)} ids.")
        if body.fields is not None and len(body.fields) != len(body.texts):
            texts, sets = len(body.texts), len(body.fields)
            raise HTTPException(422, f"There are {texts} texts but {sets} sets of fields.")
        for at, own in enumerate(body.fields or [{}] * len(body.texts)):
            messages.check_fields(own, predictor.info["fields"], f"fields[{at}]")
        if body.explain and not predictor.info["can_explain"]:
            raise HTTPException(422, "This model cannot explain its labels.")
        return Reply({"predictions": await predictor.predict(body)})

    @api.get("/model")
    async def model() -> Reply:
        """What the model was trained on and can do, and whether feedback is on."""
        info = service.predictor.info if service.predictor else {"can_explain": False, "labels": 0}
        return Reply(info | service.about)

    @api.get("/labels")
    def labels() -> Reply:
        """Every label that the model can give, with its title and its parent's."""
        pipeline = required().pipeline
        table = pipeline.table
        rows = [
            {
                "label": label,
                "title": table.titles.get(label, ""),
                "parent_title": table.titles.get(table.parents.get(label, ""), ""),
            }
            for label in sorted(pipeline.label_names)
        ]
        return Reply({"labels": rows})


def _add_codes(api: APIRouter, service: Service) -> None:
    @api.get("/codes")
    def codes(
        q: Annotated[str, Query(max_length=messages.MAX_QUERY)] = "",
        parent: str | None = None,
        label: Annotated[list[str] | None, Query(max_length=messages.MAX_CODES)] = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int | None, Query(ge=0, le=messages.MAX_CODES)] = None,
    ) -> Reply:
        """The codes that match `q`, or each `label`, or else the children of `parent`."""
        known = service.codes
        if limit is None:
            limit = _MATCHES if q.strip() else messages.MAX_CODES
        if q.strip():
            found, total = known.search(q, offset, limit)
        else:
            listed = [x for x in label if x in known] if label else known.children(parent or None)
            found, total = dict.fromkeys(listed[offset : offset + limit]), len(listed)
        placed = [known.placed(each) | known.matched(each, name) for each, name in found.items()]
        if label and not q.strip():
            placed = [code | known.notes(each) for code, each in zip(placed, found, strict=True)]
        return Reply({"codes": placed, "total": total})


def _add_file(app: FastAPI, path: str, content: bytes, media_type: str) -> None:
    async def send(_: Request) -> Response:
        return Response(content, media_type=media_type)

    app.add_route(path, send, include_in_schema=False)


async def _as_json(request: Request, error: Exception) -> Reply:
    if isinstance(error, Refusal):
        message = {
            "Not Found": "There is no such path; /openapi.json lists them.",
            "Method Not Allowed": f"This path does not take {request.method}.",
        }.get(error.detail, error.detail)
        return error_reply(error.status_code, message, error.headers)
    if isinstance(error, RequestValidationError):
        fault = error.errors()[0]
        return error_reply(422, f"{fault['loc'][-1]}: {fault['msg']}.")
    if isinstance(error, TextcatError):
        return error_reply(422 if isinstance(error, ConfigError | DataError) else 500, str(error))
    return error_reply(500, "The server failed; its log has the cause.")
