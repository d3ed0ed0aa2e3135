from pathlib import Path as _Path
from subprocess import run as _run
import numpy as np
from textcat_core import registry

X, Y = np.eye(3), np.array([[1, 0], [1, 1], [0, 1]])
model = registry.get("classifier", "vgram-cor")(neurons=64, votes="weighted").fit(X, Y)
assert model.scores(X).tolist() == [[1, 0], [0.5, 0.5], [0, 1]]
