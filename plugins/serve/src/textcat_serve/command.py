"""`textcat serve`."""

import os
from pathlib import Path

import click

from textcat_core import ConfigError
from textcat_core.cli import Running, running_options
from textcat_serve.listening import Listening, listening_options


@click.command()
@click.argument("model")
@click.option("--feedback", metavar="FILE", help="A .jsonl file to append confirmed documents to.")
@listening_options
@running_options
def serve(model: str, feedback: str | None, listening: Listening, running: Running) -> None:
    """Serve a saved model over HTTP, with a page for trying it on a text.

    If the file MODEL is replaced, the new one is served with no restart.
    """
    if feedback:
        if all(map(os.path.exists, (model, feedback))) and os.path.samefile(model, feedback):
            raise ConfigError(f"Refusing to write feedback to {feedback}: it is the model.")
        if not feedback.lower().endswith(".jsonl"):
            raise ConfigError(f"Feedback is JSON Lines: end the name {feedback} with .jsonl.")
    with listening.bind() as run:
        from textcat_serve.app import Service, create_app
        from textcat_serve.feedback import Feedback
        from textcat_serve.feedback_routes import feedback_routes
        from textcat_serve.reloading import ModelFile

        file = ModelFile(model, running.load)
        service = Service(*file.warmed(), {"feedback": bool(feedback)})
        assert service.predictor
        fields = service.predictor.info["fields"]
        store = Feedback(Path(feedback), fields) if feedback else None
        app = create_app(service, feedback_routes(store, service, fields))
        file.watch(service)
        run(app, model, logged=app.openapi()["paths"].keys())
