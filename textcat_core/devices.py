"""For plugins that use torch: where it runs, and on how many threads. It imports torch."""

import contextlib
import functools
import threading
import warnings
from collections.abc import Iterator

import torch

from textcat_core.errors import ConfigError

__all__ = ["choose_device", "serial_torch", "sole_use"]

_ACCELERATOR = threading.RLock()


def choose_device(name: str) -> torch.device:
    """The device of that name. `auto` takes CUDA if there is one, and warns once that it did."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":  # mps is untested, so it is used only by those who name it
        if present["cuda"]:
            _say_once_that_cuda_is_untested()
        return torch.device("cuda" if present["cuda"] else "cpu")
    if name not in present:
        raise ConfigError(f"The device must be auto, cpu, cuda or mps; got {name!r}.")
    if not present[name]:
        raise ConfigError(
            f"The device '{name}' is not available to torch {torch.__version__} here. "
            "Use --device cpu, or install a build of torch that supports it."
        )
    return torch.device(name)


@functools.cache
def _say_once_that_cuda_is_untested() -> None:
    # Not a note, which a program sees only if it has set up logging.
    warnings.warn(
        "The device 'auto' chose cuda, on which textcat has never been tested. To stay on the CPU, "
        "pass --device cpu (in Python, device='cpu'). --device cuda takes the GPU without this "
        "warning.",
        stacklevel=3,
    )


def sole_use(device: torch.device) -> contextlib.AbstractContextManager[object]:
    """Off the CPU, callers such as a service's threads take turns at the device."""
    return contextlib.nullcontext() if device.type == "cpu" else _ACCELERATOR


class _SerialTorch:
    """Keeps torch on one thread, so that its sums, and so a whole training run, repeat exactly.

    The caller uses the other threads, in chunks that do not depend on how many there are, or hands
    them to torch. A new thread inherits the latest setting, so only the first to enter can see the
    user's own.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = threading.local()
        self._users = 0
        self._original = 1

    @contextlib.contextmanager
    def __call__(self, threads: int = 1) -> Iterator[None]:
        if getattr(self._inside, "already", False):
            yield
            return
        with self._lock:
            current = torch.get_num_threads()  # also keeps torch from resetting this thread later
            if not self._users:
                self._original = current
            self._users += 1
            torch.set_num_threads(threads)
        self._inside.already = True
        try:
            yield
        finally:
            self._inside.already = False
            with self._lock:
                self._users -= 1
                torch.set_num_threads(self._original)


serial_torch = _SerialTorch()
"""`with serial_torch():` keeps torch on one thread, so that a run repeats exactly."""
