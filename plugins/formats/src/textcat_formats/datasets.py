"""The corpora known by name."""

from dataclasses import dataclass
from importlib import resources
from typing import ClassVar

from textcat_core import Corpus, ReadOptions, note
from textcat_formats.readers import CsvReader, JsonReader


@dataclass(kw_only=True)
class Demo:
    lang: ClassVar[str | None] = "pt"
    terms: ClassVar[str] = "A model-written, model-labelled demo; no accuracy claim rests on it."

    def load(self) -> Corpus:
        with resources.as_file(resources.files("textcat_formats")) as package:
            corpus = JsonReader().read(str(package / "demo/companies.jsonl"), ReadOptions())
            corpus.table = CsvReader().read_labels(str(package / "demo/labels.csv"), ReadOptions())
        note(f"demo: {len(corpus)} Portuguese company descriptions. {self.terms}")
        return corpus
