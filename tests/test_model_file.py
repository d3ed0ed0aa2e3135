"""Saving, and refusing files that are not whole models."""

import errno
import functools
import io
import json
import operator
import os
import pickle
import random
import zipfile

import numpy as np
import pytest
from scipy import sparse

from textcat_core import ModelError, Pipeline, registry
from textcat_core.model import archive
from textcat_core.model.modelfile import describe_model


@pytest.fixture(scope="module")
def demo(demo):
    return demo.take(range(120))


@pytest.fixture(scope="module")
def saved(demo, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "m.textcat"
    pipeline = Pipeline(["vgram-cor:neurons=32", "knn"], accept=0.5, accept_on="top").fit(demo)
    pipeline.save(path)
    return pipeline, path


def rewritten(source, target, change):
    with zipfile.ZipFile(source) as old:
        files = {name: old.read(name) for name in old.namelist()}
    manifest = json.loads(files["manifest.json"])
    change(manifest, files)
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return target


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def step(manifest, name):
    return next(each for each in manifest["steps"] if each["name"] == name)


def indices_of(manifest):
    return step(manifest, "vgram-cor")["state"]["features"]["$csr"][1]["$array"]


def test_a_loaded_model_predicts_the_same(saved, demo):
    pipeline, path = saved
    loaded = Pipeline.load(path)
    records = loaded.predict(demo.texts, explain=True)
    assert records == pipeline.predict(demo.texts, explain=True)
    assert loaded.info() == pipeline.info()


def test_the_file_holds_only_the_manifest_and_arrays(saved):
    manifest, *arrays = zipfile.ZipFile(saved[1]).namelist()
    assert manifest == "manifest.json"
    assert all(name.endswith(".npy") for name in arrays)


def test_state_values_round_trip_even_with_keys_like_our_markers():
    file = io.BytesIO()
    nested = [np.arange(3), {"m": sparse.eye(2, format="csr")}]
    archive.write_archive(file, {"$array": "text", "a": nested, "s": "\ud800é"})
    opened = archive.Archive(file)
    back = opened.unpack(opened.manifest)
    assert (back["$array"], back["s"], back["a"][0].tolist()) == ("text", "\ud800é", [0, 1, 2])
    assert back["a"][1]["m"].toarray().tolist() == [[1, 0], [0, 1]]


class Trap:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_pickle_is_refused_and_nothing_runs(saved, tmp_path):
    trap = Trap(tmp_path / "ran")
    (tmp_path / "plain").write_bytes(pickle.dumps(trap))
    inside = npy(np.array([trap], dtype=object))
    rewritten(saved[1], tmp_path / "inner", lambda m, files: files.update({indices_of(m): inside}))
    for name in "plain", "inner":
        with pytest.raises(ModelError, match=name):
            Pipeline.load(tmp_path / name)
    assert not (tmp_path / "ran").exists()


def shift_indices(manifest, files):
    files[indices_of(manifest)] = npy(np.load(io.BytesIO(files[indices_of(manifest)])) + 10**6)


def declare_a_huge_array(manifest, files):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
    )
    files[indices_of(manifest)] = header.getvalue()


def drop_a_label(manifest, files):
    manifest["labels"].pop()
    manifest["label_frequencies"].pop()
    manifest["memory"] = None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (shift_indices, "index outside"),
        (declare_a_huge_array, "does not hold the array that it declares"),
        (drop_a_label, "do not fit together"),
        (lambda m, files: files.pop(indices_of(m)), "damaged"),
        (lambda m, _: m.update(format_version=99), "format version is 99"),
        (lambda m, _: m.update(data={}), "damaged: manifest.data.name"),
        (lambda m, _: m["data"].update(features=5), "damaged: manifest.data.feature_names"),
        (lambda m, _: m["data"].update(features=5, feature_names=[]), "differ in their input"),
        (lambda m, _: m["table"]["titles"].update(x=[]), "damaged: manifest.table.titles"),
        (lambda m, _: m["config"].update(accept_on="x"), "accept-on"),
        (lambda m, _: m["memory"]["views"][0].update(pre=[]), "not those that it reads"),
        (lambda m, _: m.update(format="other"), "not a textcat model"),
        (lambda m, _: m.update(decision=m["members"][0]["clf"]), "is not a decision"),
        (lambda m, _: m["memory"]["ids"].pop(), "differ in number"),
        (lambda m, _: step(m, "knn").update(state_version=99), "saved by a newer"),
        (lambda m, _: step(m, "knn").pop("state"), "not fitted"),
        (lambda m, _: step(m, "knn").update(plugin="x", distribution="textcat-x"), "textcat-x"),
        (
            lambda m, _: step(m, "vgram-cor")["parameters"].update(neurons=10**12),
            "at most",
        ),
    ],
)
def test_an_inconsistent_file_is_refused_by_name(saved, tmp_path, change, message):
    path = rewritten(saved[1], tmp_path / "bad.textcat", change)
    with pytest.raises(ModelError, match=message) as refusal:
        Pipeline.load(path)
    assert "bad.textcat" in str(refusal.value)


def places(value, path=()):
    """The path of every part of a manifest, the first item standing for a list."""
    items = value.items() if isinstance(value, dict) else []
    for key, item in enumerate(value[:1]) if isinstance(value, list) else list(items)[:16]:
        if key not in ("state", "titles"):
            yield from [(*path, key), *places(item, (*path, key))]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("value", [None, {}, "x"])
def test_a_manifest_with_any_part_changed_is_refused_or_works(saved, demo, tmp_path, value):
    few, refused = demo.take(range(2)), 0
    for *outer, key in places(json.loads(zipfile.ZipFile(saved[1]).read("manifest.json"))):

        def change(part, _, outer=outer, key=key):
            functools.reduce(operator.getitem, outer, part)[key] = value

        path = rewritten(saved[1], tmp_path / "bad", change)
        try:
            model = Pipeline.load(path)
        except ModelError:
            refused += 1
            continue
        assert len(model.predict(few, explain=True)) == 2
        assert model.info()["documents"] == describe_model(path)["documents"] == 120
        if model.info()["can_learn"]:
            assert model.learn(few).info()["documents"] >= 120
    assert refused > 50


def test_a_fault_of_the_machine_is_not_blamed_on_the_model(saved, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(registry.get("classifier", "knn"), "scores", fail)
    with pytest.raises(OSError, match="No space"):
        Pipeline.load(saved[1])


def test_cut_or_corrupted_bytes_are_refused_or_harmless(saved, demo, tmp_path):
    whole, rng, path = saved[1].read_bytes(), random.Random(0), tmp_path / "bad"
    expected, refused = saved[0].predict(demo.texts[:3]), 0
    for _ in range(25):
        at = rng.randrange(len(whole))
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 0x10]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            try:
                assert Pipeline.load(path).predict(demo.texts[:3]) == expected
            except ModelError:
                refused += 1
    assert refused >= 45


def test_an_archive_that_expands_too_far_is_refused(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(archive, "ALWAYS_ALLOWED_BYTES", 10**6)
    path = rewritten(saved[1], tmp_path / "bomb", lambda _, files: files.update(x=bytes(5 * 10**7)))
    with pytest.raises(ModelError, match="expands past 100 times"):
        Pipeline.load(path)


def test_another_lemmatizer_version_gets_a_warning(saved, tmp_path):
    def change(manifest, _):
        step(manifest, "lemma-pt")["libraries"]["simplemma"] = "0.1"

    with pytest.warns(UserWarning, match="made with simplemma 0.1"):
        Pipeline.load(rewritten(saved[1], tmp_path / "old", change))
