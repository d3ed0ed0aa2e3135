"""The routes."""

from importlib import resources
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException as Refusal

from textcat_core import ConfigError, DataError, Pipeline, TextcatError
from textcat_serve import messages
from textcat_serve.feedback import Feedback
from textcat_serve.lines import text_id
from textcat_serve.messages import FeedbackRequest, PredictRequest, Reply, error_reply
from textcat_serve.predictor import Predictor
from textcat_serve.review import Queue

_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "svg": "image/svg+xml",
}


def create_app(predictor: Predictor, feedback: Feedback | None, queue: Queue | None) -> FastAPI:
    app = FastAPI(
        title="textcat",
        version="1",
        docs_url=None,  # both documentation pages load their scripts from another site
        redoc_url=None,
        redirect_slashes=False,
        default_response_class=Reply,
    )
    api = APIRouter(
        prefix="/v1",
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for OpenAPI; the guard enforces it
        responses={"4XX": {"model": messages.Error}, "5XX": {"model": messages.Error}},
    )
    _add_model(api, predictor, {"feedback": feedback is not None, "review": queue is not None})
    _add_feedback(api, feedback, predictor.pipeline)
    _add_review(api, queue)
    app.include_router(api)
    _add_page(app)
    for kind in Refusal, RequestValidationError, TextcatError, Exception:
        app.add_exception_handler(kind, _as_json)

    @app.head("/health", include_in_schema=False)
    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded and warm."""
        return {"status": "ok"}

    return app


def _add_model(api: APIRouter, predictor: Predictor, serving: dict[str, bool]) -> None:
    @api.post(
        "/predict",
        response_model=messages.Predictions,
        openapi_extra=messages.takes(PredictRequest),
    )
    async def predict(request: Request) -> Reply:
        """One record per text, in order, as `textcat predict` gives them."""
        body = await messages.read_body(request, PredictRequest)
        if body.ids is not None and len(body.ids) != len(body.texts):
            raise HTTPException(422, f"There are {len(body.texts)} texts but {len(body.ids)} ids.")
        if body.explain and not predictor.info["can_explain"]:
            raise HTTPException(422, "This model cannot explain its labels.")
        return Reply({"predictions": await predictor.predict(body)})

    @api.get("/model")
    async def model() -> Reply:
        """What the model was trained on and can do, and whether feedback and review are on."""
        return Reply(predictor.info | serving)

    @api.get("/labels")
    def labels() -> Reply:
        """Every label that the model can give, with its title and its parent's."""
        table = predictor.pipeline.table
        rows = [
            {
                "label": label,
                "title": table.titles.get(label, ""),
                "parent_title": table.titles.get(table.parents.get(label, ""), ""),
            }
            for label in sorted(predictor.pipeline.label_names)
        ]
        return Reply({"labels": rows})


def _add_feedback(api: APIRouter, feedback: Feedback | None, pipeline: Pipeline) -> None:
    known = set(pipeline.label_names)

    @api.post("/feedback", openapi_extra=messages.takes(FeedbackRequest))
    async def confirm(request: Request) -> Reply:
        """Append a document and its right labels to the feedback file; answers once on disk."""
        if feedback is None:
            raise HTTPException(404, "The server was started without --feedback FILE.")
        body = await messages.read_body(request, FeedbackRequest)
        labels = list(dict.fromkeys(body.labels))
        if unknown := [label[:50] for label in labels if label not in known]:
            raise HTTPException(422, f"The model has no label {', '.join(unknown[:5])}.")
        id_ = body.id or text_id(body.text)
        try:
            await run_in_threadpool(feedback.append, id_, body.text, labels)
        except OSError as error:
            cause = f"Cannot write {feedback.path.name}: {error.strerror}."
            raise HTTPException(507, cause) from error
        except DataError as error:  # the fault is the file's, not the request's
            raise HTTPException(500, str(error)) from error
        return Reply({"id": id_, "labels": labels})


def _add_review(api: APIRouter, queue: Queue | None) -> None:
    def required() -> Queue:
        if queue is None:
            raise HTTPException(404, "The server was started without --review FILE.")
        return queue

    @api.get("/review")
    def progress(after: int = 0) -> Reply:
        """How many documents are done, and the next position still to do past `after`."""
        return Reply(required().progress(after))

    @api.get("/review/{position}")
    def document(position: int) -> Reply:
        """A document to review, with any labels confirmed for it; 1 is the least confident."""
        if found := required().document(position):
            return Reply(found)
        raise HTTPException(404, f"There is no document {position} to review.")


def _add_page(app: FastAPI) -> None:
    def add(path: str, content: bytes, media_type: str) -> None:
        async def send(_: Request) -> Response:
            return Response(content, media_type=media_type)

        app.add_route(path, send, include_in_schema=False)

    for file in (resources.files("textcat_serve") / "page").iterdir():
        if media_type := _MEDIA_TYPES.get(file.name.rpartition(".")[2]):
            add("/" + file.name.removesuffix("index.html"), file.read_bytes(), media_type)


async def _as_json(request: Request, error: Any) -> Reply:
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
