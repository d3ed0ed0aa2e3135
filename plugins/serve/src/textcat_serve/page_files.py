"""The files of the page, by the paths that they are served at."""

import json
from collections.abc import Iterator
from importlib import resources
from importlib.resources.abc import Traversable

PAGE = resources.files("textcat_serve") / "page"

_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
    "svg": "image/svg+xml",
}


def page_files(
    screens: Traversable, folder: Traversable = PAGE, prefix: str = "/"
) -> Iterator[tuple[str, bytes, str]]:
    """Each path with its content and media type. `screens` is served as /screens/.

    A feature may have files of its own: in any folder, FEATURE.css is served at the end of
    style.css, and FEATURE.en.json as part of en.json.
    """
    parts: dict[str, list[bytes]] = {}
    for file in sorted(folder.iterdir(), key=lambda f: (f.name != _served_as(f.name), f.name)):
        if file.is_dir():
            inner = screens if prefix + file.name == "/screens" else file
            yield from page_files(screens, inner, f"{prefix}{file.name}/")
        elif _ending(file.name) in _MEDIA_TYPES:
            parts.setdefault(_served_as(file.name), []).append(file.read_bytes())
    for name, contents in parts.items():
        if _ending(name) == "json":
            words = {key: phrase for part in contents for key, phrase in json.loads(part).items()}
            content = json.dumps(words, ensure_ascii=False).encode()
        else:
            content = b"\n".join(contents)
        yield prefix + name.removesuffix("index.html"), content, _MEDIA_TYPES[_ending(name)]


def _ending(name: str) -> str:
    return name.rpartition(".")[2]


def _served_as(name: str) -> str:
    joined = {"css": "style.css", "json": ".".join(name.split(".")[-2:])}
    return joined.get(_ending(name), name)
