"""Where an encoder's files are, and whether they are those that a model was trained with."""

import dataclasses
import functools
import hashlib
import json
import os
import re
from collections.abc import Mapping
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


@dataclass(frozen=True)
class Source:
    folder: Path
    revision: str | None
    """The hub's commit; None for a folder of the user's."""
    checksum: str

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
        stamps = tuple((path, path.stat().st_mtime_ns) for path in _weights(folder, name))
        return cls(folder, None if is_folder else folder.name, _checksum(stamps))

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
        return dataclasses.replace(found, revision=revision)

    def to_state(self) -> dict[str, Any]:
        folder = None if self.revision else str(self.folder)
        return {"revision": self.revision, "checksum": self.checksum, "folder": folder}


def _snapshot(name: str, revision: str | None) -> Path:
    import huggingface_hub as hub

    wanted: Any = {"allow_patterns": list(_WANTED), "ignore_patterns": list(_UNWANTED)}
    fetch = functools.partial(hub.snapshot_download, name, revision=revision, **wanted)
    what = f"The encoder {name}" + (f" at revision {revision}" if revision else "")
    try:
        if any((folder := Path(fetch(local_files_only=True))).glob("*.safetensors")):
            return folder
    except (OSError, ValueError):
        pass
    if hub.is_offline_mode():
        raise ConfigError(
            f"{what} is not on this machine, and HF_HUB_OFFLINE is set. Run once without it, or "
            "copy the encoder's folder here and give its path as model=."
        )
    note(f"Downloading the encoder {name}.")
    try:
        return Path(fetch())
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


def _weights(folder: Path, name: str) -> list[Path]:
    """Each module's. A pickle is never opened, and no code that the folder names is run."""
    listed = folder / "modules.json"
    try:
        modules = json.loads(listed.read_bytes()) if listed.exists() else []
        parts = dict.fromkeys([folder, *(folder / module["path"] for module in modules)])
    except (ValueError, LookupError, TypeError):
        raise ConfigError(f"The encoder {name} has a damaged modules.json.") from None
    found = {part: sorted(part.glob("*.safetensors")) for part in parts}
    if not any(found.values()) or any(any(p.glob("*.bin")) and not found[p] for p in parts):
        raise ConfigError(f"The encoder {name} has no safetensors weights, and no others are read.")
    return [path for paths in found.values() for path in paths]


@functools.cache
def _checksum(stamps: tuple[tuple[Path, int], ...]) -> str:
    digest = hashlib.sha256()
    for path, _ in stamps:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
