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

    def merged(self, sources: Sequence[str], replace: bool) -> "Corpus":
        """The documents of all the files; none, where only a label table is given."""
        from textcat_core import Corpus, merge_corpora

        if not sources:
            if not (self.model["labels"] or self.inputs):
                raise ConfigError("Give DATA or, for a first model from titles alone, --labels.")
            return Corpus(texts=[], name="titles")
        first = self.read(sources[0], replace=replace)
        later = [self.read(source, first, replace) for source in sources[1:]]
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
        from textcat_core.model.config import read_toml

        configs = [self.model["config"]] if self.model["config"] else []
        configs += [clf for clf in self.model["clf"] if clf.endswith(".toml")]
        named = [
            v.get(key) for v in [self.model, *map(read_toml, configs)] for key in ("labels", "dev")
        ]
        paths = *configs, *named, self.reading.get("label_map")
        return [path for path in paths if isinstance(path, str)]
