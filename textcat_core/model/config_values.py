"""The values of a config file or a preset as a dict: read, checked, and laid over one another."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from textcat_core.data.label_file import CONFIG_KEYS
from textcat_core.errors import ConfigError, suggest
from textcat_core.model.config import Config, checked_settings, read_toml, without_uncoded
from textcat_core.plugin.parameters import parameters_of

_MEMBER_KEYS = ("pre", "rep", "clf", "titles", "notes", "parents", "documents")
_KEYS = ("lang", *parameters_of(Config))


def read_values(config: Any) -> dict[str, Any]:
    if isinstance(config, Config):
        return without_uncoded(config.to_dict())
    if config is None or isinstance(config, Mapping):
        return checked_values(config or {})
    return checked_values(read_toml(config), os.fspath(config))


def checked_values(config: Mapping[str, Any], origin: str = "the config") -> dict[str, Any]:
    values = {key.replace("-", "_"): value for key, value in config.items()}
    _check_keys(values, _KEYS, origin)
    if "members" in values:
        members = values["members"]
        if not members or not isinstance(members, list | tuple):
            raise ConfigError(f"In {origin}, write each member under [[members]].")
        for member in members:
            if not isinstance(member, Mapping) or "clf" not in member:
                raise ConfigError(f"In {origin}, every member needs a clf.")
            _check_keys(member, _MEMBER_KEYS, f"a member of {origin}")
            for key in "titles", "notes", "parents", "documents":
                if not isinstance(member.get(key, True), bool):
                    raise ConfigError(f"In {origin}, {key} must be true or false.")
    return without_uncoded(values)


def _check_keys(values: Iterable[str], valid: Iterable[str], origin: str) -> None:
    for key in set(values).difference(valid):
        raise ConfigError(f"Unknown key '{key}' in {origin}. {suggest(key, valid)}")


def overridden(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """`over` on top of `base`. Its way of holding out, or of deciding, displaces the other."""
    displaced = set()
    if "dev" in over or over.get("refit") is False:
        displaced.add("inner_folds")
    if "inner_folds" in over:
        displaced.add("dev")
    if "labels" in over:
        displaced.update(CONFIG_KEYS)
    if "decision" in over:
        displaced.add("single")
    if over.get("single"):
        displaced.add("decision")
    return {key: value for key, value in base.items() if key not in displaced} | dict(over)


def settings_of(values: Mapping[str, Any]) -> dict[str, Any]:
    settings = checked_settings(values)
    if isinstance(settings["dev"], float) and settings["dev"] >= 1:
        raise ConfigError("--dev is a share below 1, a whole number of documents, or a file.")
    if settings["inner_folds"] and (settings["dev"] or not settings["refit"]):
        raise ConfigError("--inner-folds cannot go with --dev or --no-refit.")
    return settings
