"""What a model that can `learn` keeps of its training documents, in place of their texts."""

import dataclasses
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from textcat_core.checks import saved_array, saved_matrix
from textcat_core.contracts.fields import Fields
from textcat_core.contracts.ruling import Ruling, Rulings
from textcat_core.data.near_copies import PIECES, wording_of
from textcat_core.errors import ModelError
from textcat_core.model.config import Member
from textcat_core.model.documents import Documents, Preprocessed
from textcat_core.model.members import FittedMember
from textcat_core.plugin.step import Step

_BY_ROW = {
    "keys": np.uint64,
    "lengths": np.int64,
    "groups": np.uint64,
    "weights": np.float64,
    "is_guess": np.bool_,
}


@dataclass(frozen=True, eq=False)
class Memory:
    documents: Documents
    Y: sparse.csr_matrix
    wording: sparse.csr_matrix | None
    """None in a file of release 0.1.0, which has the preprocessed texts in clear."""

    def concealed(self, members: Sequence[FittedMember], confidence: Step | None) -> Self:
        """With each text concealed by the step that reads it, unless that has no `conceal`."""
        given, wording, preprocessed = self.documents, self.wording, Preprocessed()
        texts: Any = given.texts
        if wording is None:
            texts = given.preprocessed.get(min(given.preprocessed, key=len, default=()))
            wording = wording_of([""] * len(given) if texts is None else texts)
        for member in members:
            key = *member.config.pre, str(member.config.rep)
            if member.rep and not member.rep.abilities.conceal:
                preprocessed[member.config.pre] = given.input(member.config)
            elif member.rep and key not in preprocessed:
                preprocessed[key] = _concealed(member.rep, given.input(member.config))
        if texts is not None and confidence and confidence.abilities.conceal:
            texts = np.array(_concealed(confidence, texts), dtype=object)
        else:
            texts = None
        plain = {field.name: getattr(given, field.name) for field in dataclasses.fields(Documents)}
        plain.update(preprocessed=preprocessed, texts=texts)
        return type(self)(Documents(**plain), self.Y, wording)

    def with_concealed_fields(self, rescorer: Step | None) -> Self:
        """With the fields as the rescorer conceals them, which it does for all at once."""
        fields = rescorer.call("conceal", self.documents.fields) if rescorer else None
        documents = dataclasses.replace(self.documents, fields=fields)
        return dataclasses.replace(self, documents=documents)

    def to_state(self) -> dict[str, Any]:
        documents = self.documents
        state = {"features": documents.features, "ids": documents.ids}
        state |= {key: v for key in _BY_ROW if (v := getattr(documents, key)) is not None}
        if documents.rulings is not None:
            state["rulings"] = _packed_rulings(documents.rulings)
        if (fields := documents.fields) is not None:
            cells = [cell.encode("utf-8", "replace") for cell in fields.cells.ravel()]
            state["fields"] = {"names": list(fields.names), "cells": _packed(cells)}
        preprocessed = [
            {"pre": key, "texts": _packed(texts)} for key, texts in documents.preprocessed.items()
        ]
        texts = None if documents.texts is None else _packed(documents.texts.tolist())
        return state | {"views": preprocessed, "texts": texts, "Y": self.Y, "wording": self.wording}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], labels: int, members: Sequence[Member]) -> Self:
        ids = state["ids"]
        preprocessed = {tuple(each["pre"]): _unpacked(each["texts"]) for each in state["views"]}
        if any(preprocessed.keys().isdisjoint([m.pre, (*m.pre, m.rep)]) for m in members if m.rep):
            raise ModelError("it is damaged: its stored texts are not those that it reads")
        features = None if members[0].rep else state["features"]
        texts = None if state.get("texts") is None else np.array(_unpacked(state["texts"]), object)
        sizes = [*map(len, preprocessed.values()), len(ids if texts is None else texts)]
        sizes += [] if members[0].rep else [state["features"].shape[0]]
        if {*sizes, len(state["keys"])} != {len(ids)} or state["Y"].shape != (len(ids), labels):
            raise ModelError("it is damaged: its stored documents, ids and labels differ in number")
        if not all(isinstance(id_, str) for id_ in ids):
            raise ModelError("it is damaged: its stored ids are not text")
        given = {key: dtype for key, dtype in _BY_ROW.items() if key in state}
        arrays = {key: saved_array(state, key, dtype, (len(ids),)) for key, dtype in given.items()}
        if "rulings" in state:
            arrays["rulings"] = _unpacked_rulings(state["rulings"], len(ids))
        fields = _restored_fields(state["fields"], len(ids)) if "fields" in state else None
        documents = Documents(
            ids, preprocessed=preprocessed, features=features, texts=texts, fields=fields, **arrays
        )
        if "wording" not in state:
            return cls(documents, state["Y"], None)
        return cls(documents, state["Y"], saved_matrix(state, "wording", bool, (len(ids), PIECES)))


def _restored_fields(saved: Mapping[str, Any], documents: int) -> Fields:
    names, cells = tuple(saved["names"]), [cell.decode() for cell in _unpacked(saved["cells"])]
    return Fields(names, np.array(cells, object).reshape(documents, 1 + len(names)))


def _concealed(step: Step, texts: Sequence[str | bytes]) -> list[Any]:
    if not len(texts) or isinstance(texts[0], bytes):
        return list(texts)
    concealed = list(step.call("conceal", list(texts)))
    if len(concealed) != len(texts) or not all(isinstance(each, bytes) for each in concealed):
        raise step.fault("must conceal each text as bytes")
    return concealed


def _packed_rulings(rulings: Rulings) -> dict[str, Any]:
    """Each distinct ruling once, without its quotation, which only a record needs."""
    numbers: dict[Ruling | None, int] = {}
    which = np.array([numbers.setdefault(each, len(numbers)) for each in rulings], np.int64)
    return {"distinct": [each and vars(each) | {"because": ""} for each in numbers], "which": which}


def _unpacked_rulings(saved: Mapping[str, Any], documents: int) -> Rulings:
    def ruling(values: Mapping[str, Any]) -> Ruling:
        tuples = {key: tuple(values[key]) for key in ("given", "forbidden", "fired")}
        return Ruling(**{**values, **tuples})

    distinct = np.array([each and ruling(each) for each in saved["distinct"]], dtype=object)
    return distinct[saved_array(saved, "which", np.int64, (documents,))]


def _packed(texts: list[Any]) -> Any:
    """Bytes go into an array, and so stay out of the manifest."""
    if not (texts and isinstance(texts[0], bytes)):
        return texts
    sizes = np.array(list(map(len, texts)), np.int64)
    return {"bytes": np.frombuffer(b"".join(texts), np.uint8), "sizes": sizes}


def _unpacked(saved: Any) -> list[Any]:
    if isinstance(saved, list) and all(isinstance(text, str) for text in saved):
        return saved
    data = saved_array(saved, "bytes", np.uint8).tobytes()
    ends = np.cumsum(saved_array(saved, "sizes", np.int64)).tolist()
    return [data[start:end] for start, end in itertools.pairwise([0, *ends])]
