"""Running a pretrained encoder on batches of texts that have equally many tokens.

Nothing is padded, so no work is wasted and a text's vector does not depend on its batch.
"""

import functools
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from textcat_core import ConfigError, Context, note
from textcat_core.compute import run_chunks
from textcat_core.devices import choose_device, serial_torch, sole_use
from textcat_encoders import integers
from textcat_encoders.passages import CHARACTERS_PER_TOKEN, Passage, Span, cut, thinned
from textcat_encoders.source import Source

Features = dict[str, Any]

_TOKENS_PER_BATCH = 1024
_TEXTS_AT_ONCE = 8192
_TEXTS_CUT_AT_ONCE = 64
_LOADING = threading.Lock()


def precision(device: torch.device) -> torch.dtype:
    """What the linear layers multiply in: the quickest kind that the hardware has."""
    if os.environ.get("TEXTCAT_ENCODER_FLOAT32") or device.type == "mps":
        return torch.float32
    if device.type == "cuda":
        has_it = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if has_it else torch.float32
    if any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16"))):
        return torch.bfloat16
    return torch.int16 if integers.ARE_QUICKER else torch.float32


def load(source: Source, context: Context) -> "Network":
    device = choose_device(context.device)
    with _LOADING:
        return _load(source, device, precision(device))


class Network:
    def __init__(self, source: Source, device: torch.device, precision: torch.dtype) -> None:
        self.device, self.precision = device, precision
        self.dtype = dtype = precision if precision.is_floating_point else torch.float32
        self.model = _sentence_transformer(source).to(device, dtype).eval().requires_grad_(False)
        self._quick = self.quickened(self.model)
        self.most_tokens = self.model.max_seq_length
        self._tokenizing = threading.Lock()

    def quickened(self, part: torch.nn.Module) -> Any:
        """A frozen part of the model, to be run and not trained."""
        return part if self.precision.is_floating_point else integers.in_integers(part)

    def limit(self, tokens: int) -> int:
        """So many tokens, or as many as the model takes."""
        return min(tokens, self.most_tokens or tokens)

    def passages(
        self, texts: Sequence[str], tokens: int, prompt: str, most: int
    ) -> Iterator[list[Passage]]:
        """Each text's passages. One that fits stays as it is; a huge one has only over `most`."""
        if self._cutter is None:
            yield from ([Passage(text, 1)] for text in texts)
            return
        characters = tokens * CHARACTERS_PER_TOKEN
        [taken] = self._spans([prompt.rstrip()], with_special=True)
        room = max(1, self.limit(tokens) - len(taken))
        for start in range(0, len(texts), _TEXTS_CUT_AT_ONCE):
            given = texts[start : start + _TEXTS_CUT_AT_ONCE]
            read = [_readable(thinned(text, most + 1, characters)) for text in given]
            for text, readable, spans in zip(given, read, self._spans(read), strict=True):
                if spans and (len(spans) > room or len(text) > characters):
                    yield cut(readable, spans, room, characters)
                else:
                    yield [Passage(text, len(spans))]

    def _spans(self, texts: list[str], with_special: bool = False) -> list[list[Span]]:
        asked = {"add_special_tokens": with_special, "return_offsets_mapping": True}
        with self._tokenizing, serial_torch():
            return self._cutter(texts, verbose=False, **asked)["offset_mapping"]

    @functools.cached_property
    def _cutter(self) -> Any:
        """The tokenizer, if it can say where its tokens are."""
        from transformers import PreTrainedTokenizerFast

        own = getattr(self.model, "tokenizer", None)
        if hasattr(own, "encode_batch"):  # static embeddings have a bare one
            return PreTrainedTokenizerFast(tokenizer_object=own)
        if getattr(own, "is_fast", False):
            return own
        note("This encoder's tokenizer cannot cut passages, so only a long text's start is read.")
        return None

    def vectors(
        self, texts: Sequence[str], tokens: int, prompt: str, context: Context
    ) -> NDArray[np.float32]:
        """Texts × dimensions: unit vectors, by the model's own pooling."""

        def pooled(features: Features) -> torch.Tensor:
            vectors = self._quick(features)["sentence_embedding"].float()
            return torch.nn.functional.normalize(vectors)

        rows = self.each(pooled, texts, tokens, prompt, context, "Encoding")
        return torch.stack(rows).numpy()

    def each(
        self,
        work: Callable[[Features], torch.Tensor],
        texts: Sequence[str],
        tokens: int,
        prompt: str,
        context: Context,
        task: str,
    ) -> list[torch.Tensor]:
        """Run `work` on batches of the tokenized texts, and give each text's row of the result."""
        results: list[Any] = [None] * len(texts)
        threads = context.threads if self.device.type == "cpu" else 1
        done, reporting = 0, threading.Lock()

        def run(rows: list[int], features: Features) -> None:
            nonlocal done
            with serial_torch(), sole_use(self.device), torch.no_grad():
                made = work({key: _to(value, self.device) for key, value in features.items()}).cpu()
            for row, result in zip(rows, made, strict=True):
                results[row] = result
            with reporting:
                done += len(rows)
                context.progress(task, done, len(texts))

        order = sorted(range(len(texts)), key=lambda row: len(texts[row]))
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            rows = order[start : start + _TEXTS_AT_ONCE]
            batches = self._batches(rows, self._tokenize([texts[r] for r in rows], tokens, prompt))
            run_chunks(lambda at, _, b=batches: run(*b[at]), len(batches), size=1, threads=threads)  # type: ignore[misc]
        return results

    def _tokenize(self, texts: list[str], tokens: int, prompt: str) -> Features:
        prepared = [_readable(text[: tokens * CHARACTERS_PER_TOKEN]) for text in texts]
        with self._tokenizing, serial_torch():
            if self.most_tokens != math.inf:  # static embeddings have no limit to set
                self.model.max_seq_length = self.limit(tokens)
            return self.model.preprocess(prepared, prompt=prompt or None)

    @staticmethod
    def _batches(rows: list[int], features: Features) -> list[tuple[list[int], Features]]:
        if (mask := features.get("attention_mask")) is None:  # static embeddings pad nothing
            return [(rows, features)]
        mask = mask.numpy() > 0
        by_token = {k: v.numpy() for k, v in features.items() if np.shape(v) == mask.shape}
        lengths, batches = mask.sum(axis=1), []
        for length in np.unique(lengths)[::-1].tolist():
            alike = np.flatnonzero(lengths == length)
            parts = min(len(alike), -(-len(alike) * length // _TOKENS_PER_BATCH))
            for part in np.array_split(alike, max(1, parts)):
                own = {k: v[part][mask[part]].reshape(len(part), -1) for k, v in by_token.items()}
                tensors = {key: torch.from_numpy(value) for key, value in own.items()}
                batches.append(([rows[at] for at in part], features | tensors))
        return batches


_load = functools.lru_cache(maxsize=2)(Network)


def _sentence_transformer(source: Source) -> Any:
    import transformers
    from sentence_transformers import SentenceTransformer

    transformers.logging.disable_progress_bar()
    safe: Any = {"trust_remote_code": False, "model_kwargs": {"use_safetensors": True}}
    try:
        return SentenceTransformer(str(source.folder), device="cpu", local_files_only=True, **safe)
    except Exception as error:  # its loaders raise anything from KeyError to their own classes
        needs_code = "trust_remote_code" in str(error)
        cause = "it needs code of its own, which is never run" if needs_code else str(error)[:300]
        raise ConfigError(f"The encoder in {source.folder} cannot be loaded: {cause}.") from error


def _readable(text: str) -> str:
    """Encoders saw little text in capitals, and cut it into single letters."""
    text = text.encode(errors="replace").decode()
    return text.lower() if sum(map(str.isupper, text)) > sum(map(str.islower, text)) else text


def _to(value: Any, device: torch.device) -> Any:
    return value.to(device) if isinstance(value, torch.Tensor) else value
