"""What the frozen encoder and the fine-tuned one share: the parameters that name the model."""

from dataclasses import dataclass

from textcat_core import param
from textcat_encoders.source import MULTILINGUAL


@dataclass(kw_only=True)
class Pretrained:
    model: str = param(MULTILINGUAL, "a sentence-transformers model: its hub name, or a folder")
    revision: str | None = param(None, "a branch, tag or commit on the hub; none is the main one")
    tokens: int = param(128, "how many of a text's first tokens are read", min=4, max=8192)
    prompt: str | None = param(None, "put before every text; none takes the model's own")
