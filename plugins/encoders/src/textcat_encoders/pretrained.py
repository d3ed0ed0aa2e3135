"""What the frozen encoder and the fine-tuned one share: which model they use, and its prompt."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

from textcat_core import param
from textcat_core.checks import reading_state
from textcat_encoders.source import MULTILINGUAL, Source, is_on_disk

_PROMPTS = "classification", "Classification"


@dataclass(kw_only=True)
class Pretrained:
    model: str = param(MULTILINGUAL, "a sentence-transformers model: its hub name, or a folder")
    revision: str | None = param(None, "a branch, tag or commit on the hub; none is the main one")
    tokens: int = param(128, "how many tokens are read at once: a passage", min=4, max=8192)
    prompt: str | None = param(None, "put before every text; none takes the model's default")

    state_version: ClassVar[int] = 2

    def needs_download(self) -> bool:
        return not is_on_disk(self.model, self.revision)

    def _find_source(self) -> None:
        self._source = Source.find(self.model, self.revision)
        self._prompt = self._choose_prompt(*_PROMPTS)

    def _choose_prompt(self, *names: str) -> str:
        return self._source.declared_prompt(*names) if self.prompt is None else self.prompt

    def _source_state(self) -> dict[str, Any]:
        return self._source.to_state() | {"prompt": self._prompt}

    def _recall_source(self, state: Mapping[str, Any], version: int) -> None:
        """Version 1 has only the weights' checksum, and was trained with any `query` prompt."""
        with reading_state(self, version):
            saved = {key: state[key] for key in ("revision", "checksum", "folder")}
            saved["settings"] = dict(state["settings"]) if version > 1 else None
            prompt = str(state["prompt"]) if version > 1 else None
        self._source = Source.recall(self.model, saved)
        self._prompt = self._choose_prompt(*_PROMPTS, "query") if prompt is None else prompt
