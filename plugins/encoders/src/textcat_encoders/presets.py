"""The presets `semantic` and `best`, which add members to whatever `auto` chooses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcat_core import ConfigError, Spec, note, param, registry
from textcat_encoders.source import ENGLISH, LARGER_ENGLISH, MULTILINGUAL

DOCUMENTS_TO_FINETUNE = 300
_PROTOTYPES = "title-match:examples=2"
_NEIGHBOURS = "knn:power=8", "knn:score=best"
_WEIGHT_AMONG_TITLES = 8
_SHORT_TEXT = 50
"""Median words up to which the larger encoder, at eight times the work a token, is used."""


@dataclass(kw_only=True)
class Semantic:
    model: str | None = param(
        None, "a hub name or a folder; none is an English model with --lang en, else a multilingual"
    )
    tokens: int = param(128, "how many of a text's first tokens are read", min=4, max=8192)
    prompt: str | None = param(None, "put before every text; none takes the model's default")

    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        if statistics["input"] != "texts":
            raise ConfigError("An encoder reads texts, and these are ready features: use auto.")
        config = registry.create("preset", "auto").config(statistics, lang)
        combiner = Spec.parse(config.get("combiner", "average"))
        # Where the titles lead, every member keeps its documents, so that `learn` works.
        if all(m["clf"].startswith(("title-match", "knn")) for m in config["members"]):
            classifiers = [_PROTOTYPES]
        elif combiner.name == "average":
            classifiers = ["ridge"]
        elif statistics.get("shortlist"):
            classifiers = [_NEIGHBOURS[0], "title-match"]
        else:
            classifiers = ["ridge", *_NEIGHBOURS, "title-match", _PROTOTYPES]
        if "weights" in combiner.parameters:
            config["combiner"] += f"x{_WEIGHT_AMONG_TITLES}"
        shared = {"pre": [], "rep": self._spec("encoder", lang), "titles": True}
        config["members"] += [shared | {"clf": clf} for clf in classifiers]
        return config

    def _spec(self, name: str, lang: str | None, model: str | None = None) -> str:
        model = model or self.model or (ENGLISH if lang == "en" else MULTILINGUAL)
        return str(Spec.of(name, {"model": model, "tokens": self.tokens, "prompt": self.prompt}))


@dataclass(kw_only=True)
class Best(Semantic):
    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        config = super().config(statistics, lang)
        if statistics.get("shortlist"):
            note("With so many labels best is semantic: fine-tuning scores every label.")
            return config
        combiner, members = config.get("combiner", ""), config["members"]
        is_short = statistics["median_words"] <= _SHORT_TEXT
        if lang == "en" and is_short and not self.model and combiner.startswith("rank"):
            small, large = (self._spec("encoder", lang, m) for m in (ENGLISH, LARGER_ENGLISH))
            members += [member | {"rep": large} for member in members if member["rep"] == small]
        if statistics["documents"] >= DOCUMENTS_TO_FINETUNE and combiner == "rank":
            members += [{"pre": [], "clf": self._spec("finetune", lang), "titles": True}]
            config["combiner"] = "consult"
        else:
            note("With so few documents for these labels, best does not fine-tune.")
        return config
