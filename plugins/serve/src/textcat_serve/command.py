"""`textcat serve`."""

import os
from pathlib import Path

import click

from textcat_core import ConfigError, note
from textcat_core.cli import Running, running_options
from textcat_serve.listening import Listening, listening_options


@click.command()
@click.argument("model")
@click.option(
    "--review", metavar="FILE", help="JSON Lines from `predict`, to walk through on the page."
)
@click.option("--feedback", metavar="FILE", help="A .jsonl file to append confirmed documents to.")
@listening_options
@running_options
def serve(
    model: str, review: str | None, feedback: str | None, listening: Listening, running: Running
) -> None:
    """Serve a saved model over HTTP, with a page for reviewing labels."""
    _check_files(model, review, feedback)
    with listening.claim() as run:
        from textcat_serve.app import Service, create_app
        from textcat_serve.codes import Codes
        from textcat_serve.feedback import Feedback
        from textcat_serve.feedback_routes import feedback_routes, review_routes
        from textcat_serve.predictor import Predictor
        from textcat_serve.review import Queue, read_review

        documents = read_review(review) if review else None
        store = Feedback(Path(feedback)) if feedback else None
        queue = Queue(documents, store) if documents is not None and store else None
        pipeline = running.load(model)
        predictor = Predictor(pipeline, Path(model).name)
        predictor.warm()
        codes = Codes(pipeline.table, pipeline.label_names, predictor.info.get("lang"))
        codes.prepare()
        about = {"feedback": store is not None, "review": queue is not None, "project": False}
        service = Service(predictor, codes, about)
        if queue:
            done, total = (queue.progress()[key] for key in ("done", "total"))
            note(f"{review}: {total:,} document(s) marked for review, {done:,} done.")
        run(create_app(service, feedback_routes(store, queue, codes), review_routes(queue)), model)


def _check_files(model: str, review: str | None, feedback: str | None) -> None:
    if review and not feedback:
        raise ConfigError("--review needs --feedback FILE.jsonl, which keeps the work done.")
    if not feedback:
        return
    for role, path in ("model", model), ("review file", review):
        if path and all(map(os.path.exists, (path, feedback))) and os.path.samefile(path, feedback):
            raise ConfigError(f"Refusing to write feedback to {feedback}: it is the {role}.")
    if not feedback.lower().endswith(".jsonl"):
        raise ConfigError(f"Feedback is JSON Lines: end the name {feedback} with .jsonl.")
