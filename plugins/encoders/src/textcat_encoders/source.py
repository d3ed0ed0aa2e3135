"""Where an encoder's files are, and whether they are those that a model was trained with."""

import dataclasses
import functools
import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from textcat_core import ConfigError, DataError, note

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
LARGER_ENGLISH = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_HUB_NAME = re.compile(r"\w[\w.-]*/[\w.-]+")
_WANTED = "*.json", "*.txt", "*.model", "*model*.safetensors"
_UNWANTED = "onnx/*", "openvino/*"
_SETTINGS = re.compile(
    r"(modules|config|config_sentence_transformers|(sentence_.*|.*processor|adapter)_config"
    r"|tokenizer.*|special_tokens_map|added_tokens)\.json|(vocab|merges)\.\w+|.*\.model"
)
"""The files besides the weights that shape a vector: the configs and the tokenizer."""
_ATTEMPTS = 4


@dataclass(frozen=True)
class Source:
    folder: Path
    revision: str | None
    """The hub's commit; None for a folder of the user's."""
    checksum: str
    """Of the weights."""
    settings: tuple[tuple[str, str], ...]
    """The path in the folder and the checksum of each config and tokenizer file."""

    @classmethod
    def find(cls, name: str, revision: str | None = None) -> Self:
        """The network is asked only for what is not on disk."""
        if is_folder := os.path.isdir(os.path.expanduser(name)):
            folder = Path(name).expanduser().resolve()
        elif _HUB_NAME.fullmatch(name):
            folder = _snapshot(name, revision)
        else:
            raise ConfigError(
                f"The encoder '{name}' is no folder, nor a hub name such as {ENGLISH}."
            )
        parts = _module_folders(folder, name)
        weights = hashlib.sha256(b"".join(map(_digest, _weights(parts, name)))).hexdigest()
        settings = tuple(
            (Path(os.path.relpath(path, folder)).as_posix(), _digest(path).hex())
            for part in parts
            for path in sorted(part.glob("*"))
            if _SETTINGS.fullmatch(path.name) and path.is_file()
        )
        return cls(folder, None if is_folder else folder.name, weights, settings)

    @classmethod
    def recall(cls, name: str, state: Mapping[str, Any]) -> Self:
        """A folder is looked for under its name as given, and then where it was in training."""
        revision, folder = state["revision"], state["folder"]
        if revision is None and not os.path.isdir(os.path.expanduser(name)):
            if not os.path.isdir(folder):
                raise DataError(f"Its encoder, the folder {folder}, is missing: copy it there.")
            name = folder
        found = cls.find(name, revision)
        if found.checksum != state["checksum"]:
            raise DataError(
                f"It was trained with other weights than those of the encoder in {found.folder}. "
                "Put back that revision of the encoder, or train again."
            )
        if changed := found._changed_settings(state["settings"]):
            raise DataError(
                f"Its encoder in {found.folder} has changed since training: {', '.join(changed)}. "
                "Put back that revision of the encoder, or train again."
            )
        return dataclasses.replace(found, revision=revision)

    def _changed_settings(self, saved: Mapping[str, str] | None) -> list[str]:
        if saved is None:
            return []
        present = dict(self.settings)
        # Other programs download only the files of a revision that they read.
        names = present.keys() & saved.keys() if self.revision else present.keys() | saved.keys()
        return sorted(name for name in names if present.get(name) != saved.get(name))

    def declared_prompt(self, *names: str) -> str:
        """The model's default prompt, or else the first that it has under one of these names."""
        path = self.folder / "config_sentence_transformers.json"
        try:
            config = json.loads(path.read_bytes()) if path.exists() else {}
            prompts = config.get("prompts") or {}
            found = map(prompts.get, [config.get("default_prompt_name"), *names])
            return next(filter(None, found), "")
        except (ValueError, AttributeError, TypeError):
            raise ConfigError(f"The encoder in {self.folder} has a damaged {path.name}.") from None

    def to_state(self) -> dict[str, Any]:
        return {
            "revision": self.revision,
            "checksum": self.checksum,
            "settings": dict(self.settings),
            "folder": None if self.revision else str(self.folder),
        }


def is_on_disk(name: str, revision: str | None) -> bool:
    return os.path.isdir(os.path.expanduser(name)) or _downloaded(name, revision) is not None


def _fetch(name: str, revision: str | None, *, local_files_only: bool = False) -> Path:
    import huggingface_hub as hub

    wanted: Any = {"allow_patterns": list(_WANTED), "ignore_patterns": list(_UNWANTED)}
    return Path(
        hub.snapshot_download(name, revision=revision, local_files_only=local_files_only, **wanted)
    )


def _downloaded(name: str, revision: str | None) -> Path | None:
    try:
        folder = _fetch(name, revision, local_files_only=True)
    except (OSError, ValueError):
        return None
    return folder if any(folder.glob("*.safetensors")) else None


def _snapshot(name: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    if folder := _downloaded(name, revision):
        return folder
    what = f"The encoder {name}" + (f" at revision {revision}" if revision else "")
    if hub.is_offline_mode():
        raise ConfigError(
            f"{what} is not on this machine, and HF_HUB_OFFLINE is set. Run once without it, or "
            "copy the encoder's folder here and give its path as model=."
        )
    note(f"Downloading the encoder {name}.")
    try:
        return Path(_despite_outages(functools.partial(_fetch, name, revision)))
    except hub.errors.GatedRepoError:
        raise ConfigError(
            f"{what} is gated. Ask for access on its page on the hub, and then log in with "
            "`hf auth login` or set HF_TOKEN."
        ) from None
    except hub.errors.RevisionNotFoundError:
        raise ConfigError(f"{what} does not exist: the hub has no such revision.") from None
    except hub.errors.RepositoryNotFoundError:
        raise ConfigError(f"{what} is no folder here, and no public model on the hub.") from None
    except Exception as error:  # each HTTP client has errors of its own
        cause = str(error).strip().partition("\n")[0][:200]
        raise ConfigError(
            f"{what} could not be downloaded ({cause}). Without a network, copy the encoder's "
            "folder here and give its path as model=."
        ) from error


def _despite_outages(fetch: Callable[[], Any]) -> Any:
    """The hub's client repeats only some of its requests. A new download keeps the whole files."""
    from huggingface_hub.utils import http_backoff  # type: ignore[attr-defined]

    for _ in range(_ATTEMPTS - 1):
        try:
            return fetch()
        except Exception as error:
            response = getattr(error, "response", getattr(error.__cause__, "response", None))
            if response is None or not (response.status_code >= 500 or response.status_code == 429):
                raise
            # Waits until the address is served again, and raises if it never is.
            http_backoff("GET", str(response.url), headers={"Range": "bytes=0-0"}, timeout=10)
    return fetch()


def _module_folders(folder: Path, name: str) -> list[Path]:
    listed = folder / "modules.json"
    try:
        modules = json.loads(listed.read_bytes()) if listed.exists() else []
        return list(dict.fromkeys([folder, *(folder / module["path"] for module in modules)]))
    except (ValueError, LookupError, TypeError):
        raise ConfigError(f"The encoder {name} has a damaged modules.json.") from None


def _weights(parts: list[Path], name: str) -> list[Path]:
    """Each module's. A pickle is never opened, and no code that the folder names is run."""
    found = {part: sorted(part.glob("*.safetensors")) for part in parts}
    if not any(found.values()) or any(any(p.glob("*.bin")) and not found[p] for p in parts):
        raise ConfigError(f"The encoder {name} has no safetensors weights, and no others are read.")
    return [path for paths in found.values() for path in paths]


def _digest(path: Path) -> bytes:
    status = path.stat()
    return _read_digest(path, status.st_mtime_ns, status.st_size)


@functools.cache
def _read_digest(path: Path, *_stamp: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
