"""The `textcat` command: finds its subcommands, and turns every fault into one message."""

import atexit
import contextlib
import gc
import glob
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import click

from textcat_core.cli import evaluating, inspecting, models, plugins
from textcat_core.cli.provenance import ARGUMENTS
from textcat_core.errors import TextcatError, suggest
from textcat_core.files import writing_to_pipe
from textcat_core.messages import is_own_warning
from textcat_core.plugin.registry import registry
from textcat_core.unicode import printable

_OBJECTS_PER_COLLECTION = 100_000
"""At Python's default of 700, the collector scans numba's and SciPy's modules too often."""
_DEBUG = "textcat.debug"
_FILE_ARGUMENTS = "data", "file", "model", "source"


class Failure(click.ClickException):
    exit_code = 2


def _remember_debug(context: click.Context, _: click.Parameter, value: bool) -> None:
    context.meta[_DEBUG] = value or context.meta.get(_DEBUG)


def _expand_patterns(_: click.Context, __: click.Parameter, value: Any) -> Any:
    """Windows' shells leave `*.csv` and `~` to the program. Only names of files are expanded."""

    def expand(name: str) -> list[str]:
        pattern = os.path.expanduser(name)
        return [name] if os.path.exists(name) else sorted(glob.glob(pattern)) or [pattern]

    if isinstance(value, tuple):
        return tuple(path for name in value for path in expand(name))
    return found[0] if value and len(found := expand(value)) == 1 else value


debug_option = click.option(
    "--debug", is_flag=True, expose_value=False, callback=_remember_debug, help="Show tracebacks."
)


class Commands(click.Group):
    """The core's commands, and the plugins', which are imported only when they are run."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = list(args)
        return super().parse_args(ctx, args)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*self.commands, *registry.names("command")]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        command = self.commands.get(cmd_name)
        if command is None and registry.matches("command", cmd_name):
            command = registry.get("command", cmd_name)
        if command is None and not ctx.resilient_parsing:
            hint = suggest(cmd_name, self.list_commands(ctx))
            raise Failure(f"Unknown command '{cmd_name}'. {hint}{registry.faults()}")
        if command and not any(parameter.name == "debug" for parameter in command.params):
            debug_option(command)
            for parameter in command.params:
                if isinstance(parameter, click.Argument) and parameter.name in _FILE_ARGUMENTS:
                    parameter.callback = parameter.callback or _expand_patterns
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        rows = {name: command.get_short_help_str(80) for name, command in self.commands.items()}
        for entry in registry.entries("command"):
            rows.setdefault(entry.record.name, entry.record.summary.rstrip(".") + ".")
        with formatter.section("Commands"):
            formatter.write_dl(list(rows.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _messages_to_stderr(ctx):
                result = super().invoke(ctx)
                with writing_to_pipe():
                    sys.stdout.flush()
                return result
        except KeyboardInterrupt:
            ctx.exit(130)
        except BrokenPipeError:
            # Python flushes again at exit, and would complain of the same pipe.
            with contextlib.suppress(io.UnsupportedOperation), open(os.devnull, "wb") as nowhere:
                os.dup2(nowhere.fileno(), sys.stdout.fileno())
            ctx.exit(0)
        except (TextcatError, OSError, MemoryError) as error:
            if ctx.meta.get(_DEBUG):
                raise
            raise Failure(printable(_explain(error))) from error


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"Out of memory. {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)


class _OnceHandler(logging.Handler):
    """Prints each note or warning once, however many folds raise it."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.seen:
            self.seen.add(message)
            print(printable(message), file=sys.stderr, flush=True)


@contextlib.contextmanager
def _messages_to_stderr(context: click.Context) -> Iterator[None]:
    """Print notes and our own warnings; a library's warnings only with --debug."""

    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if is_own_warning():
            logger.warning("Warning: %s", message)
        elif context.meta.get(_DEBUG):
            logger.warning("%s", warnings.formatwarning(message, category, *where[:2]).rstrip())

    logger, handler = logging.getLogger("textcat"), _OnceHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = show  # type: ignore[assignment]
            yield
    finally:
        logger.removeHandler(handler)


@click.group(
    cls=Commands,
    commands=[
        evaluating.pipeline,
        models.train,
        models.predict,
        evaluating.evaluate,
        models.learn,
        inspecting.inspect,
        plugins.plugins,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="textcat-core", prog_name="textcat")
@debug_option
def cli() -> None:
    """Assign one or more labels to texts.

    \b
    Try it on the built-in demo:  textcat pipeline --clf vgram-cor --metrics all
    Then on your own data:        textcat train labelled.xlsx -o my.textcat
                                  textcat predict my.textcat new.xlsx -o coded.xlsx
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a legacy console lacks ± and ≻
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)  # spares the last collections
    cli(prog_name="textcat", windows_expand_args=False)
