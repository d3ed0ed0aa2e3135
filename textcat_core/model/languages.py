"""A language and the lemmatizer that stands for it in a config."""

from textcat_core.model.config import Config
from textcat_core.plugin.registry import registry
from textcat_core.plugin.spec import Spec


def language_of(config: Config) -> str | None:
    """The language of the first lemmatizer."""
    specs = (Spec.parse(spec) for member in config.members for spec in member.pre)
    languages = (s.parameters.get("lang") or s.name.partition("lemma-")[2] for s in specs)
    return next(filter(None, languages), None)


def with_lemmatizer(pre: list[str], lang: str | None) -> list[str]:
    """`pre` behind the language's lemmatizer, unless it already has that."""
    if not (code := language_code(lang)):
        return pre
    specs = map(Spec.parse, pre)
    if any(s.name == f"lemma-{code}" or s.parameters.get("lang") == code for s in specs):
        return pre
    special = registry.matches("preprocessor", f"lemma-{code}")
    return [f"lemma-{code}" if special else f"lemma:lang={code}", *pre]


def language_code(lang: str | None) -> str | None:
    """`pt` for `pt-BR`."""
    return str(lang).lower().replace("_", "-").partition("-")[0] if lang else None
