"""numba's disk cache, made so that whatever is wrong with it costs only a compilation.

numba's own lets a failed read or write escape from the kernel's call, and runs damaged machine
code as it finds it. It also spends half a second setting up its compiler before it loads anything.
It has no setting or public hook for any of these, hence the subclasses. They use numba's private
names, so this module is imported, and each of its methods called, under a guard.
"""

import contextlib
import os
import pickle
import zlib
from collections.abc import Callable
from typing import Any

from llvmlite.binding import address_of_symbol
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime.nrt import rtsys


class Guarded:
    """Stands for a cache. A method that fails returns None, which numba takes for a miss."""

    def __init__(self, cache: FunctionCache) -> None:
        self._guarded = cache

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._guarded, name)
        if not callable(found):
            return found

        def call(*args: Any, **kwargs: Any) -> Any:
            with contextlib.suppress(Exception):  # a damaged pickle can raise anything
                return found(*args, **kwargs)
            return None

        return call


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Under names of their own, since plain numba could not read these files.
        name = f"{self._impl.filename_base}.linked"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        if found := self._cache_file.load(self._index_key(sig, target_context.codegen())):
            symbols, code = found
            # The compiler's modules register some of what code may call; a miss would abort.
            if not all(map(address_of_symbol, symbols)):
                target_context.refresh()
            return self._impl.rebuild(target_context, code)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        if self._impl.check_cachable(data):
            self._impl.locator.ensure_cache_path()
            entry = _symbols(data.library._final_module), self._impl.reduce(data)
            self._cache_file.save(self._index_key(sig, data.codegen), entry)


def _symbols(module: Any) -> list[str]:
    """What the code needs from outside itself."""
    named = *module.functions, *module.global_variables
    return [v.name for v in named if v.is_declaration and not v.name.startswith("llvm.")]


class _CheckedFiles(IndexDataCacheFile):
    """An entry carries a checksum, and says what it was compiled from and for.

    The index is written before the entry, so after a failed write it may name another's file.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = self._dump((self._version, self._source_stamp, key, data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        checksum, entry = super().load(key) or (None, b"")
        if checksum != zlib.crc32(entry):
            return None
        *origin, data = pickle.loads(entry)
        return data if origin == [self._version, self._source_stamp, key] else None

    def _load_index(self) -> Any:
        """Saving reads the index too, so what is left out here gets replaced."""
        with contextlib.suppress(Exception):
            names = super()._load_index().items()
            return {key: name for key, name in names if os.path.isfile(self._data_path(name))}
        return {}
