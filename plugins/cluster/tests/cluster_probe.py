"""A plugin for the tests: a classifier that, on a worker, records its calls and can die in one."""

import contextlib
import os
import signal
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from textcat_core import Component, DataError, hookimpl, note, param


@hookimpl
def textcat_classifiers():
    return [Component(name="probe", summary="Similarity to each label's centroid", target=Probe)]


def record(kind):
    if "PROBE" not in os.environ:
        return
    folder = Path(os.environ["PROBE"])
    with open(folder / f"{kind}.events", "a") as log:
        print(os.getpid(), file=log)
    if (folder / f"{kind}.events").read_text().split().count(str(os.getpid())) > 1:
        with contextlib.suppress(FileNotFoundError):
            (folder / "trap").unlink()
            os.kill(os.getpid(), signal.SIGKILL)


@dataclass(kw_only=True)
class Probe:
    mood: str = param("calm", "talkative, refusing or broken")

    state_version = 1

    def fit(self, X, Y, context=None):
        record("fit")
        if self.mood == "talkative":
            warnings.warn("The probe warns.", stacklevel=1)
            np.log(np.zeros(1))  # NumPy warns
            note("The probe remarks.")
        if self.mood == "refusing":
            raise DataError("The probe refuses this data.")
        if self.mood == "broken":
            raise KeyError("oops")
        sums = (X.T @ Y).toarray()
        self.centroids = sums / np.maximum(np.linalg.norm(sums, axis=0), 1e-9)
        return self

    def scores(self, X, context=None):
        record("scores")
        return np.clip(X @ self.centroids, 0, 1).astype(np.float32)

    def get_state(self):
        return {"centroids": self.centroids}

    def set_state(self, state, version):
        record("load")
        self.centroids = state["centroids"]
