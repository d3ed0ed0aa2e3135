from pathlib import Path as _Path
from subprocess import run as _run
from textcat_core.testing import check_component, run_checks

check_component("classifier", "knn:k=5")  # or a class, or an instance; raises AssertionError
faults = run_checks("metric", "micro-f1")  # each check's fault, or None
assert faults["direction"] is None
