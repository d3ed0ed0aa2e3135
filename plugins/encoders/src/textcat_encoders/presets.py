"""The presets `semantic` and `best`, which add members to whatever `auto` chooses."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from textcat_core import ConfigError, Spec, note, param, registry
from textcat_encoders.passages import MOST_PASSAGES, PASSAGES
from textcat_encoders.source import ENGLISH, LARGER_ENGLISH, MULTILINGUAL

_PROTOTYPES = "title-match:examples=2"
_NEIGHBOURS = "knn:power=8", "knn:score=best"
_WEIGHT_AMONG_TITLES = 8
_WEIGHT_AMONG_NOTES, _WEIGHT_OF_NEAREST_NOTE = 16, 4
_BYTES_PER_TOKEN = 16
_SHORT_TEXT = 50
"""Median words up to which the larger encoder, at eight times the work a token, is used."""


@dataclass(kw_only=True)
class Semantic:
    model: str | None = param(
        None, "a hub name or a folder; none is an English model with --lang en, else a multilingual"
    )
    tokens: int = param(128, "how many tokens are read at once: a passage", min=4, max=8192)
    passages: int = param(
        PASSAGES, "how many passages of a long text are read", min=1, max=MOST_PASSAGES
    )
    prompt: str | None = param(None, "put before every text; none takes the model's default")

    def config(self, statistics: Mapping[str, Any], lang: str | None) -> dict[str, Any]:
        if statistics["input"] != "texts":
            raise ConfigError("An encoder reads texts, and these are ready features: use auto.")
        recipe = registry.create("preset", "auto").recipe(statistics, lang)
        return self._extended(recipe, statistics, lang).config()

    def _extended(self, recipe: Any, statistics: Mapping[str, Any], lang: str | None) -> Any:
        encoder = self._spec("encoder", lang)
        if recipe.name == "titles lead" and recipe.notes:
            recipe = recipe.plus(encoder, _PROTOTYPES, weight=_WEIGHT_AMONG_NOTES)
            return recipe.plus(encoder, _NEIGHBOURS[1], weight=_WEIGHT_OF_NEAREST_NOTE)
        return recipe.plus(encoder, *_classifiers(recipe, statistics), weight=_WEIGHT_AMONG_TITLES)

    def _spec(self, name: str, lang: str | None, model: str | None = None) -> str:
        model = model or self.model or (ENGLISH if lang == "en" else MULTILINGUAL)
        shared = {"model": model, "tokens": self.tokens, "prompt": self.prompt}
        return str(
            Spec.of(name, shared | ({"passages": self.passages} if name == "encoder" else {}))
        )


@dataclass(kw_only=True)
class Best(Semantic):
    def _extended(self, recipe: Any, statistics: Mapping[str, Any], lang: str | None) -> Any:
        recipe = super()._extended(recipe, statistics, lang)
        if statistics["shortlist"]:
            note("With so many labels best is semantic: fine-tuning scores every label.")
            return recipe
        is_short = statistics["median_words"] <= _SHORT_TEXT
        if lang == "en" and is_short and not self.model and recipe.learns_to_combine:
            larger = self._spec("encoder", lang, LARGER_ENGLISH)
            recipe = recipe.plus(larger, *_classifiers(recipe, statistics))
        if recipe.combiner != "rank":  # without trees, there are too few documents
            note("With so few documents for these labels, best does not fine-tune.")
            return recipe
        text = f"utf8:length={_BYTES_PER_TOKEN * self.tokens}"
        return recipe.plus(text, self._spec("finetune", lang)).replace(combiner="consult")


def _classifiers(recipe: Any, statistics: Mapping[str, Any]) -> list[str]:
    """Those that read the encoder's vectors."""
    if recipe.name == "titles lead":  # every member must keep its documents, so that `learn` works
        return [_PROTOTYPES]
    if recipe.name == "few documents":
        return ["ridge"]
    if statistics["shortlist"]:
        return [_NEIGHBOURS[0], "title-match"]
    return ["ridge", *_NEIGHBOURS, "title-match", _PROTOTYPES]
