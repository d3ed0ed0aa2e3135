"""What a model file holds, and the checks that it must pass to be opened."""

import contextlib
import os
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.compute import check_memory
from textcat_core.data.labels import LabelTable, check_label_count
from textcat_core.errors import ModelError, PluginError, TextcatError
from textcat_core.files import FilePath, atomic_write
from textcat_core.model.archive import MANIFEST, Archive, write_archive
from textcat_core.model.config import Config
from textcat_core.model.documents import Documents, Preprocessing
from textcat_core.model.head import Head
from textcat_core.model.model import FittedMember, Memory, Model
from textcat_core.model.runner import Runner
from textcat_core.plugin.step import Step

FORMAT = "textcat-model"
FORMAT_VERSION = 1


def save_model(model: Model, path: FilePath) -> None:
    steps: list[Step] = []

    def number(step: Step | None) -> int | None:
        if step is not None and step not in steps:
            steps.append(step)
        return None if step is None else steps.index(step)

    head, memory = model.head, model.memory
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "config": model.config.to_dict(),
        "data": model.data,
        "labels": model.labels,
        "label_frequencies": model.frequencies.tolist(),
        "table": {"titles": model.table.titles, "parents": model.table.parents},
        "ids": model.ids,
        "preprocessors": {spec: number(step) for spec, step in model.preprocessing.steps.items()},
        "members": [{"rep": number(m.rep), "clf": number(m.clf)} for m in model.members],
        "combiner": number(head.combiner),
        "decision": number(head.decision),
        "confidence": number(head.confidence),
        "member_decisions": [number(step) for step in head.member_decisions],
        "memory": memory and _saved_memory(memory),
    }
    content["steps"] = [step.saved() for step in steps]
    with atomic_write(path) as file:
        write_archive(file, content)


def _saved_memory(memory: Memory) -> dict[str, Any]:
    documents = memory.documents
    views = [{"pre": chain, "texts": texts} for chain, texts in documents.views.items()]
    return vars(documents) | {
        "views": views,
        "Y": memory.Y,
        "ids": memory.ids,
        "has_ids": memory.has_ids,
    }


def is_model_file(path: FilePath) -> bool:
    if os.fspath(path).endswith(".textcat"):
        return True
    with contextlib.suppress(OSError, zipfile.BadZipFile):
        if os.path.isfile(path):
            with zipfile.ZipFile(path) as archive:
                return MANIFEST in archive.namelist()
    return False


@contextlib.contextmanager
def _opened(path: FilePath) -> Iterator[Archive]:
    """The archive; whatever goes wrong while it is open is told as a fault of this file."""
    if not os.path.isfile(path):
        raise ModelError(f"No such model file: {path}.")
    with open(path, "rb") as file:
        try:
            archive = Archive(file)
            if archive.manifest["format"] != FORMAT:
                raise ModelError("it is not a textcat model")
            if (version := archive.manifest["format_version"]) > FORMAT_VERSION:
                raise ModelError(
                    f"its format version is {version}, and this textcat reads up to "
                    f"{FORMAT_VERSION}. Upgrade textcat"
                )
            yield archive
        except zipfile.BadZipFile as error:
            raise ModelError(f"{path} is not a textcat model, or is damaged: {error}.") from error
        except TextcatError as error:
            raise ModelError(f"Cannot open the model {path}: {str(error).rstrip('.')}.") from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ModelError(f"{path} is not a textcat model, or is damaged ({cause}).") from error


def describe_model(path: FilePath) -> dict[str, Any]:
    """What `inspect` shows. It reads the manifest alone, so it needs none of the plugins."""
    with _opened(path) as archive:
        manifest = archive.manifest
        counts = zip(manifest["labels"], manifest["label_frequencies"], strict=True)
        return {
            "format_version": manifest["format_version"],
            "trained_on": manifest["data"]["name"],
            "documents": manifest["data"]["documents"],
            "labels": len(manifest["labels"]),
            "titles": sum(map(bool, manifest["table"]["titles"].values())),
            "can_learn": manifest["memory"] is not None,
            "reading": manifest["data"]["reading"],
            "config": Config.from_dict(manifest["config"]).to_dict(),
            "steps": [{k: v for k, v in s.items() if k != "state"} for s in manifest["steps"]],
            "label_counts": dict(sorted(counts, key=lambda pair: -pair[1])),
        }


def load_model(path: FilePath, runner: Runner) -> Model:
    with _opened(path) as archive:
        model = _restored(archive.unpack(archive.manifest))
        _check_consistent(model, runner)
        return model


def _restored(content: Mapping[str, Any]) -> Model:
    steps = dict(enumerate(map(Step.restore, content["steps"])))

    def step(number: int | None, kind: str) -> Any:
        if number is not None and steps[number].entry.kind != kind:
            raise ModelError(f"step {number} is not a {kind}")
        return None if number is None else steps[number]

    config = Config.from_dict(content["config"])
    preprocessors = {spec: step(n, "preprocessor") for spec, n in content["preprocessors"].items()}
    members = zip(config.members, content["members"], strict=True)
    return Model(
        config=config,
        labels=content["labels"],
        frequencies=np.array(content["label_frequencies"], dtype=np.int64),
        table=LabelTable(**content["table"]),
        preprocessing=Preprocessing((member.pre for member in config.members), preprocessors),
        members=[
            FittedMember(
                member, step(saved["rep"], "representation"), step(saved["clf"], "classifier")
            )
            for member, saved in members
        ],
        head=Head(
            step(content["combiner"], "combiner"),
            step(content["decision"], "decision"),
            step(content["confidence"], "confidence"),
            [step(number, "decision") for number in content["member_decisions"]],
        ),
        ids=content["ids"],
        data=content["data"],
        memory=content["memory"] and _restored_memory(content["memory"]),
    )


def _restored_memory(saved: Mapping[str, Any]) -> Memory:
    views = {tuple(view["pre"]): view["texts"] for view in saved["views"]}
    documents = Documents(saved["keys"], saved["lengths"], views, saved["features"])
    sizes = {len(documents), len(documents.lengths), len(saved["ids"]), saved["Y"].shape[0]}
    sizes |= set(map(len, views.values())) if views else {saved["features"].shape[0]}
    if len(sizes) > 1:
        raise ModelError("its stored documents, ids and labels differ in number")
    return Memory(documents, saved["Y"], saved["ids"], saved["has_ids"])


def _check_consistent(model: Model, runner: Runner) -> None:
    """Steps that are each sound may still not fit together; one blank document shows it."""
    labels = model.labels
    check_label_count(len(labels))
    if not all(isinstance(label, str) for label in labels) or len(set(labels)) != len(labels):
        raise ModelError("its labels are not distinct names")
    widths = {len(model.frequencies), model.memory.Y.shape[1] if model.memory else len(labels)}
    if widths != {len(labels)}:
        raise ModelError("its labels and their counts differ in number")
    features = None
    if (width := model.data.get("features")) is not None:
        check_memory(8 * width, "One document's features")
        features = np.zeros((1, width), dtype=np.float32)
    views = {chain: [""] for chain in model.preprocessing.chains}
    blank = Documents(np.zeros(1, np.uint64), np.zeros(1, np.int64), views, features)
    try:
        model.decide(blank, runner, sparse.csr_matrix((1, len(labels)), dtype=np.float32))
    except PluginError as error:
        raise ModelError(f"its parts do not fit together. {error}") from error
