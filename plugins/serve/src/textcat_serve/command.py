"""`textcat serve`."""

import os
import re
import socket
from pathlib import Path

import click

from textcat_core import ConfigError, note
from textcat_core.cli import Running, print_text, running_options
from textcat_serve.addresses import is_loopback, listen, url_of

TOKEN_VARIABLE = "TEXTCAT_TOKEN"
_SECONDS_TO_FINISH = 10


@click.command()
@click.argument("model")
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--port",
    default=8000,
    type=click.IntRange(0, 65535),
    metavar="N",
    show_default=True,
    help="0 picks a free port.",
)
@click.option(
    "--review", metavar="FILE", help="JSON Lines from `predict`, to walk through on the page."
)
@click.option("--feedback", metavar="FILE", help="A .jsonl file to append confirmed documents to.")
@click.option(
    "--token",
    envvar=TOKEN_VARIABLE,
    help=f"Require this bearer token. {TOKEN_VARIABLE} keeps it out of the process list.",
)
@click.option("--no-token", is_flag=True, help="Listen beyond this machine without a token.")
@click.option(
    "--allow-host",
    "names",
    multiple=True,
    metavar="NAME",
    help="A further name that clients reach the server by, as through a proxy; repeatable.",
)
@running_options
def serve(
    model: str,
    host: str,
    port: int,
    review: str | None,
    feedback: str | None,
    token: str | None,
    no_token: bool,
    names: tuple[str, ...],
    running: Running,
) -> None:
    """Serve a saved model over HTTP, with a page for reviewing labels."""
    _check_access(host, token, no_token)
    _check_files(model, review, feedback)

    import uvicorn

    from textcat_serve.app import create_app
    from textcat_serve.feedback import Feedback
    from textcat_serve.guard import Guard
    from textcat_serve.predictor import Predictor
    from textcat_serve.review import Queue, read_review

    # The port is claimed first so that a clash shows at once; callers wait until the model is warm.
    with listen(host, port) as listener:
        documents = read_review(review) if review else None
        store = Feedback(Path(feedback)) if feedback else None
        queue = Queue(documents, store) if documents is not None and store else None
        predictor = Predictor(running.load(model), Path(model).name)
        predictor.warm()
        app = create_app(predictor, store, queue)
        config = uvicorn.Config(
            Guard(app, token, [host, socket.gethostname()], proxies=names),
            log_level="warning",
            access_log=False,
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        if queue:
            done, total = (queue.progress()[key] for key in ("done", "total"))
            note(f"{review}: {total:,} document(s) marked for review, {done:,} done.")
        print_text(f"Serving {model} at {url_of(listener)} (Ctrl-C stops it)")
        uvicorn.Server(config).run(sockets=[listener])


def _check_access(host: str, token: str | None, no_token: bool) -> None:
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise ConfigError("A token is made of ASCII letters, digits and signs, without spaces.")
    if token and no_token:
        raise ConfigError(f"Give either a token (--token or {TOKEN_VARIABLE}) or --no-token.")
    if not (is_loopback(host) or token or no_token):
        raise ConfigError(
            f"--host '{host}' would let other machines use the model and write corrections. "
            f"Set {TOKEN_VARIABLE} or --token, or pass --no-token if the network is trusted."
        )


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
