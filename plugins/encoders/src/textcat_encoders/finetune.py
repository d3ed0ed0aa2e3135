"""The `finetune` classifier: its parameters, its state and what it answers."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from textcat_core import Context, DataError, check_parameters, param
from textcat_core.checks import check_fitted, reading_state, saved_array
from textcat_core.compute import as_indicator, check_memory
from textcat_core.messages import note_count
from textcat_encoders.pretrained import Pretrained
from textcat_encoders.utf8 import texts_of

if TYPE_CHECKING:
    from textcat_encoders.layers import Tuned
    from textcat_encoders.network import Network

_BUILDING = threading.Lock()


@dataclass(kw_only=True)
class Finetune(Pretrained):
    """torch is imported only by the methods that need it, so that naming this one is quick."""

    layers: int = param(4, "how many top layers are trained", min=1)
    epochs: int | None = param(None, "passes over the data; none goes by its size", min=1)
    rate: float = param(3e-4, "the layers' highest learning rate", above=0, max=0.1)
    batch: int = param(32, "documents in a step", min=1)

    inputs: ClassVar[tuple[str, ...]] = ("bytes",)
    default_representation: ClassVar[str] = "utf8"
    keeps_documents: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True
    trains_once: ClassVar[bool] = True

    def fit(self, X: Any, Y: sparse.csr_matrix, context: Context | None = None) -> Self:
        from textcat_core.devices import serial_torch, sole_use
        from textcat_encoders.layers import Tuned
        from textcat_encoders.network import load
        from textcat_encoders.tuning import Examples, tune

        check_parameters(self)
        context, texts, Y = context or Context(), texts_of(X), as_indicator(Y, rows=len(X))
        self._find_source()
        network = load(self._source, context)
        model = Tuned(network, self.layers, Y.shape[1])
        self._note_cut(network, texts)
        tokens = sum(min(self.tokens, len(text) // 3 + 2) for text in texts)
        check_memory(tokens * len(model.centre), "The frozen layers' output", "Lower tokens.")

        def lower(features: Any) -> Any:
            hidden = model.lower(features)
            return hidden.half() if hidden.element_size() > 2 else hidden

        hidden = network.each(lower, texts, self.tokens, self._prompt, context, "Frozen layers")
        weights = np.ones(len(texts)) if context.weights is None else context.weights
        with serial_torch(context.threads), sole_use(network.device):
            examples = Examples(hidden, Y, weights / weights.mean())
            tune(model, examples, self.epochs, self.rate, self.batch, context)
        # Rounded as they are saved, so that a model scores the same before and after.
        self._tuned = {k: v.cpu().half().numpy() for k, v in model.state_dict().items()}
        self._is_trained = Y.getnnz(axis=0) > 0
        self._built: tuple[Network, Tuned] | None = None
        return self

    def scores(self, X: Any, context: Context | None = None) -> NDArray[np.float32]:
        check_fitted(self, "_tuned")
        context, scores = context or Context(), np.zeros((len(X), len(self._is_trained)), "f4")
        if len(rows := np.flatnonzero(np.any(X, axis=1))):
            network, model = self._model(context)

            def logits(features: Any) -> Any:
                return model.logits(model.features(model.pooled(model.lower(features))))

            texts = texts_of(X[rows])
            self._note_cut(network, texts)
            found = network.each(logits, texts, self.tokens, self._prompt, context, "Scoring")
            scores[rows] = expit(np.stack([row.numpy() for row in found])) * self._is_trained
        return scores

    def get_state(self) -> dict[str, Any]:
        check_fitted(self, "_tuned")
        return self._source_state() | {"tuned": self._tuned, "trained": self._is_trained}

    def set_state(self, state: Mapping[str, Any], version: int) -> None:
        with reading_state(self, version):
            self._is_trained, saved = saved_array(state, "trained", np.bool_), state["tuned"]
            tuned = {k: saved_array(saved, k, np.float16, np.shape(saved[k])) for k in saved}
        self._recall_source(state, version)
        self._tuned, self._built = tuned, None

    def _note_cut(self, network: "Network", texts: list[str]) -> None:
        """Passages would multiply the memory and the time of every epoch, so there are none."""
        tokens, cut = (
            network.limit(self.tokens),
            network.passages(texts, self.tokens, self._prompt, 1),
        )
        can_rise = network.limit(tokens + 1) > tokens
        more = f"Train with a higher `tokens`, up to {network.most_tokens}, to read more."
        note_count(
            f"are longer than the first {tokens} tokens, which are all that the fine-tuned "
            f"encoder reads. {more if can_rise else 'That is the limit of its model.'}",
            [text for text, own in zip(texts, cut, strict=True) if len(own) > 1],
        )

    def _model(self, context: Context) -> "tuple[Network, Tuned]":
        import torch

        from textcat_encoders.layers import Tuned
        from textcat_encoders.network import load

        network = load(self._source, context)
        with _BUILDING:
            if not self._built or self._built[0] is not network:
                model = Tuned(network, self.layers, len(self._is_trained)).requires_grad_(False)
                try:
                    model.load_state_dict({k: torch.tensor(v) for k, v in self._tuned.items()})
                except RuntimeError:
                    raise DataError("The tuned weights do not fit the encoder.") from None
                model.upper.to(network.dtype)
                self._built = network, model
            return self._built
