from pathlib import Path as _Path
from subprocess import run as _run
from textcat_core import registry

lemmatizer = registry.get("preprocessor", "lemma-pt")()
assert lemmatizer.transform(["COMERCIO DE PECAS"]) == ["comércio peça"]
