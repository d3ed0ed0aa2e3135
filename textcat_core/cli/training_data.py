"""The files that a training command reads, and the pipelines that it makes from its flags."""

import dataclasses
import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from textcat_core.cli.running import Running
from textcat_core.errors import ConfigError

if TYPE_CHECKING:
    from textcat_core.data.corpus import Corpus
    from textcat_core.pipeline import Pipeline


@dataclass
class Training:
    model: dict[str, Any]
    """The model options as given; `clf`, `pre` and `combiner` are tuples."""
    reading: dict[str, Any]
    running: Running

    def read(self, source: str, like: "Corpus | None" = None, replace: bool = False) -> "Corpus":
        """Read a file with the reading flags; the columns of `like` beat a guess."""
        from textcat_core.data.reading import read_corpus

        hints, lang = like.reading if like else {}, self.model["lang"]
        return read_corpus(source, **self.reading, lang=lang, hints=hints, replace=replace)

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
        return self.running.pipeline(**options)

    @functools.cached_property
    def _dev(self) -> "Corpus":
        return dataclasses.replace(self.read(self.model["dev"]), name=self.model["dev"])

    @property
    def inputs(self) -> list[Any]:
        """The files that the options name, directly or through a config."""
        named = [values.get(key) for values in self._settings for key in ("labels", "dev")]
        paths = *self._configs, *named, self.reading.get("label_map")
        return [path for path in paths if isinstance(path, str)]

    @property
    def _configs(self) -> list[str]:
        configs = [self.model["config"]] if self.model["config"] else []
        return configs + [clf for clf in self.model["clf"] if clf.endswith(".toml")]

    @property
    def _settings(self) -> list[dict[str, Any]]:
        """The flags, and then the values of each config file."""
        from textcat_core.model.config import read_toml

        return [self.model, *map(read_toml, self._configs)]
