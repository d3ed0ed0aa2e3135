"""The files that a training command reads, and the pipelines that it makes from its flags."""

import dataclasses
import functools
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from textcat_core.cli.running import Running
from textcat_core.data.label_file import LabelFile
from textcat_core.errors import ConfigError

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.pipeline import Pipeline


@dataclass
class Training:
    model: dict[str, Any]
    """The model options; `clf`, `pre` and `combiner` are tuples, and `labels` a `LabelFile`."""
    reading: dict[str, Any]
    running: Running

    def __post_init__(self) -> None:
        """The one label table that the configs name is shared, so that it is read once."""
        if not self.model["labels"]:
            files = [LabelFile.of(values) for values in self._settings[1:]]
            only_configs = all(clf.endswith(".toml") for clf in self.model["clf"])
            is_shared = self.model["config"] or (only_configs and all(f == files[0] for f in files))
            self.model["labels"] = files[0] if files and is_shared else None

    def read(self, source: str, like: "Corpus | None" = None, replace: bool = False) -> "Corpus":
        """Read a file with the reading flags; the columns of `like` beat a guess."""
        from textcat_core.data.reading import read_corpus, read_label_table

        options = {"hints": like.reading if like else {}, "lang": self.model["lang"]}
        if file := self.model["labels"]:
            lang = next(filter(None, (values.get("lang") for values in self._settings)), None)
            options["known_labels"] = read_label_table(file, lang=lang).titles
        options["carried_columns"] = self._ruled_columns
        return read_corpus(source, **self.reading, **options, replace=replace)

    def examples(self, corpus: "Corpus") -> "Corpus":
        """The corpus with --unlabelled applied, before it is merged with others or split."""
        said = (values.get("unlabelled") for values in self._settings)
        return corpus.without_blanks(next(filter(None, said), None))

    def merged(self, sources: Sequence[str], replace: bool) -> "Corpus":
        """The documents of all the files; none, where only a label table is given."""
        from textcat_core import Corpus, merge_corpora

        if not sources:
            if not (self.model["labels"] or self.inputs):
                raise ConfigError("Give DATA or, for a first model from titles alone, --labels.")
            return Corpus(texts=[], name="titles")
        first = self.examples(self.read(sources[0], replace=replace))
        later = [self.examples(self.read(source, first, replace)) for source in sources[1:]]
        return merge_corpora([first, *later], replace=replace) if later else first

    def pipeline(self, **overrides: Any) -> "Pipeline":
        """A pipeline from the model options, some of which may be replaced."""
        options = self.model | overrides
        if isinstance(combiners := options["combiner"], tuple):
            if len(combiners) > 1:
                raise ConfigError("Only `textcat compare` takes more than one --combiner.")
            options["combiner"] = combiners[0] if combiners else None
        if isinstance(options["dev"], str) and options["dev"] == self.model["dev"]:
            options["dev"] = self._dev  # read with the reading flags, which a pipeline lacks
        if isinstance(options["uncoded"], tuple):  # among several, a plain string is a text
            options["uncoded"] = list(map(Path, options["uncoded"]))
        return self.running.pipeline(**options)

    @functools.cached_property
    def _ruled_columns(self) -> list[str]:
        from textcat_core.model.rulebook import ruled_columns

        rules, lang = (
            next(filter(None, (values.get(key) for values in self._settings)), None)
            for key in ("rules", "lang")
        )
        return ruled_columns(rules, lang)

    @functools.cached_property
    def _dev(self) -> "Corpus":
        return dataclasses.replace(self.read(self.model["dev"]), name=self.model["dev"])

    @property
    def inputs(self) -> list[Any]:
        """The files that the options name, directly or through a config."""
        keys = "labels", "dev", "index", "rules"
        named = [values.get(key) for values in self._settings for key in keys]
        paths = *self._configs, *named, *self.model["uncoded"], self.reading.get("label_map")
        return [os.fspath(path) for path in paths if isinstance(path, str | LabelFile)]

    @property
    def _configs(self) -> list[str]:
        configs = [self.model["config"]] if self.model["config"] else []
        return configs + [clf for clf in self.model["clf"] if clf.endswith(".toml")]

    @property
    def _settings(self) -> list[dict[str, Any]]:
        """The flags, and then the values of each config file."""
        from textcat_core.model.config import read_toml

        return [self.model, *map(read_toml, self._configs)]
