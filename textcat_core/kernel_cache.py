"""numba's disk cache, made so that whatever is wrong with it costs only a compilation.

numba's own lets a failed read or write escape from the kernel's call, and runs damaged machine
code as it finds it. It has no setting or public hook for either, hence the subclasses.
"""

import contextlib
import os
import pickle
import zlib
from collections.abc import Callable
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Under names of their own, since plain numba could not read these files.
        name = f"{self._impl.filename_base}.checked"
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, name, stamp)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            return super().load_overload(sig, target_context)
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)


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
