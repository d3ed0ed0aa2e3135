"""What a model file holds, and the checks that it must pass to be opened."""

import contextlib
import functools
import itertools
import os
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from scipy import sparse

from textcat_core.checks import saved_array
from textcat_core.compute import check_indices, check_memory
from textcat_core.data.corpus import Corpus
from textcat_core.data.labels import TEXT_FIELDS, LabelSpace, LabelTable, check_label_count
from textcat_core.errors import DataError, ModelError, PluginError, TextcatError
from textcat_core.files import FilePath, atomic_write
from textcat_core.model.archive import MANIFEST, Archive, write_archive
from textcat_core.model.config import Config, Member, checked_settings
from textcat_core.model.documents import chains_of
from textcat_core.model.members import FittedMember, featurize
from textcat_core.model.memory import Memory
from textcat_core.model.model import Model
from textcat_core.model.runner import Runner
from textcat_core.plugin.spec import Spec
from textcat_core.plugin.step import Step

FORMAT = "textcat-model"
FORMAT_VERSION = 1

_SHAPE = {
    "data": {"name": str, "documents": int, "reading": dict},
    "labels": [str],
    "label_frequencies": [int],
    "table": {"titles": dict, "parents": dict},
    "ids": [str],
    "config": {"members": [{"pre": [str], "clf": str, "titles": bool}], "decision": str},
    "steps": [{"kind": str, "name": str, "plugin": str, "distribution": str}],
}
"""The types of what is used only after loading, where a fault would not name the file."""


def save_model(model: Model, path: FilePath) -> None:
    steps: list[Step] = []

    def number(step: Step | None) -> int | None:
        if step is not None and step not in steps:
            steps.append(step)
        return None if step is None else steps.index(step)

    table = model.labels.table
    memory = model.memory and model.memory.concealed(model.members, model.confidence)
    preprocessors = {
        spec: number(step)
        for chain, its_steps in model.chains.items()
        for spec, step in zip(chain, its_steps, strict=True)
    }
    content = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "config": model.config.to_dict(),
        "data": {key: value for key, value in model.data.items() if key != "has_ids"},
        "labels": model.labels.names,
        "label_frequencies": model.frequencies.tolist(),
        "table": {"titles": table.titles, "parents": table.parents}
        | {key: value for key in (*TEXT_FIELDS, "reading") if (value := getattr(table, key))},
        "ids": model.ids,
        "preprocessors": preprocessors,
        "members": [{"rep": number(m.rep), "clf": number(m.clf)} for m in model.members],
        "combiner": number(model.combiner),
        "decision": number(model.decision),
        "confidence": number(model.confidence),
        "memory": memory and memory.to_state() | {"has_ids": model.data["has_ids"]},
    }
    if model.rulebook:
        content |= {
            "rulebook": number(model.rulebook),
            "phrases": np.array(model.phrases, np.int64),
        }
    content |= {"rescorer": number(model.rescorer)} if model.rescorer else {}
    content["steps"] = [step.saved() for step in steps]
    with atomic_write(path) as file:
        write_archive(file, content)


def check_exists(path: FilePath) -> None:
    if not os.path.isfile(path):
        raise ModelError(f"No such model file: {path}.")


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
    """The checked archive. An error while it is open becomes a `ModelError` naming the file."""
    check_exists(path)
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
            _check_manifest(archive.manifest)
            yield archive
        except MemoryError:
            raise
        except zipfile.BadZipFile as error:
            raise ModelError(f"{path} is not a textcat model, or is damaged: {error}.") from error
        except TextcatError as error:
            raise ModelError(f"Cannot open the model {path}: {str(error).rstrip('.')}.") from error
        except Exception as error:
            cause = f"{type(error).__name__}: {error}"
            raise ModelError(f"{path} is not a textcat model, or is damaged ({cause}).") from error


def _check_manifest(manifest: dict[str, Any]) -> None:
    _check_shape(manifest, _SHAPE, "manifest")
    _check_shape([*manifest["table"]["titles"].values()], [str], "manifest.table.titles")
    _check_shape([*manifest["table"]["parents"].values()], [str], "manifest.table.parents")
    for key in TEXT_FIELDS:
        _check_shape([*manifest["table"].get(key, {}).values()], [[str]], f"manifest.table.{key}")
    columns = manifest["table"].get("reading", {}).get("labels_columns", {})
    _check_shape([*columns.values()], [[str]], "manifest.table.reading")
    if "features" in manifest["data"]:
        _check_shape(manifest["data"], {"features": int, "feature_names": [str]}, "manifest.data")
    data = manifest["data"]
    _check_shape(data.get("guessed", []), [int], "manifest.data.guessed")
    if saved := data.get("label_map"):
        _check_shape(saved, {"name": str, "targets": dict, "numeric": [str]}, "its label map")
        _check_shape([*saved["targets"].values()], [[str]], "its label map")
    _check_shape([*data.get("original_ids", {}).values()], [str], "manifest.data.original_ids")
    _check_shape(data["reading"].get("field_columns", []), [str], "manifest.data.reading")
    checked_settings({"unlabelled": data.get("unlabelled")})
    checked_settings(manifest["config"])
    names = manifest["labels"]
    check_label_count(len(names))
    _require(len(set(names)) == len(names) > 0, "its labels are not distinct names")
    _require(len(manifest["label_frequencies"]) == len(names), "its labels' counts are missing")


def _check_shape(value: Any, shape: Any, where: str) -> None:
    kind: Any = shape if isinstance(shape, type) else type(shape)
    _require(isinstance(value, kind), f"{where} is missing or of the wrong type")
    if isinstance(shape, dict):
        for key, inner in shape.items():
            _check_shape(value.get(key), inner, f"{where}.{key}")
    elif isinstance(shape, list):
        for item in value:
            _check_shape(item, shape[0], where)


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ModelError(f"it is damaged: {otherwise}")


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
            "table_reading": manifest["table"].get("reading", {}),
            "label_map": manifest["data"].get("label_map", {}).get("name"),
            "fold_labels": bool(manifest["data"].get("fold_labels")),
            "config": Config.from_dict(manifest["config"]).to_dict(),
            "steps": [{k: v for k, v in s.items() if k != "state"} for s in manifest["steps"]],
            "label_counts": dict(sorted(counts, key=lambda pair: -pair[1])),
        }


def load_model(path: FilePath, runner: Runner) -> Model:
    with _opened(path) as archive:
        model = _restored(archive.unpack(archive.manifest))
    # Steps that are each sound may still not fit together; one blank document shows it. A fault of
    # the machine's, such as an OSError, is none of the file's.
    width = model.data.get("features")
    blank = Corpus(texts=[""]) if width is None else Corpus(features=sparse.csr_matrix((1, width)))
    if width and not all("sparse" in m.clf.abilities.inputs for m in model.members):
        check_memory(8 * width, "One document's features")
        blank = Corpus(features=blank.features.toarray())
    blank.fields = {name: [""] for name in model.column_names}
    try:
        scores = model.score(model.prepare(blank), runner)
        model.decide(scores, runner, sparse.csr_matrix(scores.shortlists[0].shape))
    except (PluginError, DataError, ModelError) as error:
        raise ModelError(f"{path} is damaged: its parts do not fit together. {error}") from error
    return model


def _restored(content: Mapping[str, Any]) -> Model:
    config, names = Config.from_dict(content["config"]), content["labels"]
    width, memory = content["data"].get("features"), content["memory"]

    @functools.cache
    def step(number: int, kind: str, spec: str | None = None, columns: int = 0) -> Step:
        """A saved step, checked against the config and the sizes before its state is read."""
        saved = content["steps"][number]

        def check(new: Step) -> None:
            _require(new.entry.kind == kind, f"step {number} is not a {kind}")
            stated = Spec.parse(new.spec if spec is None else spec)
            same = stated.name.endswith(saved["name"])
            same = same and Step(new.entry, stated.parameters).spec == new.spec
            _require(same, f"its {kind} differs from its config")
            if new.abilities.narrow_state:
                fits = _widest(saved.get("state")) <= max(columns, len(names))
                _require(fits, f"its {kind} claims more columns than there are features or labels")

        return Step.restore(saved, check)

    def member(config: Member, at: Mapping[str, Any]) -> FittedMember:
        _require((config.rep is None) == (width is not None), "its members differ in their input")
        rep = step(at["rep"], "representation", config.rep) if config.rep else None
        columns = featurize(rep, [""]).shape[1] if rep else width
        return FittedMember(config, rep, step(at["clf"], "classifier", config.clf, columns))

    preprocessors = {s: step(n, "preprocessor", s) for s, n in content["preprocessors"].items()}
    chains = chains_of(config.members, preprocessors)
    members = list(itertools.starmap(member, zip(config.members, content["members"], strict=True)))
    table, combiner, rescorer = content["table"], config.combiner, config.rescorer
    texts = {key: {k: tuple(v) for k, v in table.get(key, {}).items()} for key in TEXT_FIELDS}
    table = LabelTable(table["titles"], table["parents"], **texts, reading=table.get("reading", {}))
    rulebook = step(content["rulebook"], "rulebook") if "rulebook" in content else None
    phrases = saved_array(content, "phrases", np.int64) if rulebook else np.empty(0, np.int64)
    if rulebook:
        _require(set(rulebook.call("labels")) <= set(names), "its rules give labels that it lacks")
        check_indices(phrases, len(rulebook.call("phrases")), "Its list of phrases")
    return Model(
        config=config,
        labels=LabelSpace(names, table, config.seed),
        frequencies=np.array(content["label_frequencies"], dtype=np.int64),
        data=content["data"] | {"has_ids": memory and memory["has_ids"]},
        combiner=step(content["combiner"], "combiner", combiner) if combiner else None,
        decision=step(content["decision"], "decision", config.decision),
        confidence=step(content["confidence"], "confidence") if config.accept else None,
        rescorer=step(content["rescorer"], "rescorer", rescorer) if config.rescores else None,
        chains=chains,
        members=members,
        ids=content["ids"],
        rulebook=rulebook,
        phrases=phrases.tolist(),
        memory=Memory.from_state(memory, len(names), config.members) if memory else None,
    )


def _widest(state: Any) -> int:
    if isinstance(state, dict):
        return max(map(_widest, state.values()), default=0)
    return state.shape[1] if sparse.issparse(state) else 0
