"""The model file's container: a zip of `manifest.json` and `.npy` arrays, with no pickle."""

import json
import math
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from textcat_core.compute import check_indices, check_memory
from textcat_core.errors import ModelError

MANIFEST = "manifest.json"
MOST_EXPANSION = 100
ALWAYS_ALLOWED_BYTES = 1 << 30
MOST_DEPTH = 64
_MOST_EMPTY = 1 << 24


def write_archive(file: BinaryIO, content: dict[str, Any]) -> None:
    arrays: list[np.ndarray] = []
    manifest = json.dumps(_pack(content, arrays), separators=(",", ":"))
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        with archive.open(MANIFEST, "w", force_zip64=True) as member:
            member.write(manifest.encode("ascii"))
        for number, array in enumerate(arrays):
            with archive.open(f"arrays/{number}.npy", "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def _pack(value: Any, arrays: list[np.ndarray]) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_pack(item, arrays) for item in value]
    if sparse.issparse(value):
        matrix = value.tocsr()
        return {"$csr": _pack([matrix.data, matrix.indices, matrix.indptr, matrix.shape], arrays)}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        arrays.append(value)
        return {"$array": f"arrays/{len(arrays) - 1}.npy"}
    if isinstance(value, dict) and all(isinstance(key, str) for key in value):
        # A key of the user's may look like one of our markers, so it gains a "$".
        return {f"${k}" if k.startswith("$") else k: _pack(v, arrays) for k, v in value.items()}
    raise ModelError(
        f"A state holds {type(value).__name__}, which cannot be saved: use JSON values "
        "(dicts with text keys), NumPy arrays of numbers and CSR matrices."
    )


class Archive:
    """An open model file whose sizes have been checked."""

    def __init__(self, file: BinaryIO) -> None:
        self._zip = zipfile.ZipFile(file)
        self._unread = set(self._zip.namelist())
        expanded = sum(member.file_size for member in self._zip.infolist())
        if expanded > max(ALWAYS_ALLOWED_BYTES, MOST_EXPANSION * file.seek(0, 2)):
            raise ModelError(f"it expands past {MOST_EXPANSION} times its size and 1 GB")
        check_memory(expanded, "The model")
        self.manifest = json.loads(self._zip.read(MANIFEST))

    def unpack(self, value: Any, depth: int = 0) -> Any:
        """A part of the manifest, with its arrays read."""
        if depth > MOST_DEPTH:
            raise ModelError(f"its manifest is nested more than {MOST_DEPTH} deep")
        if isinstance(value, list):
            return [self.unpack(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        if "$array" in value:
            return self._array(value["$array"])
        if "$csr" in value:
            return _csr(*self.unpack(value["$csr"], depth + 1))
        return {key.removeprefix("$"): self.unpack(item, depth + 1) for key, item in value.items()}

    def _array(self, name: str) -> np.ndarray:
        self._unread.remove(name)  # read once each, or the checked total would mean nothing
        with self._zip.open(name) as member:
            major, _ = npy.read_magic(member)
            read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
            shape, _, dtype = read_header(member)
            size = math.prod(shape) * dtype.itemsize
            if size != self._zip.getinfo(name).file_size - member.tell():
                raise ModelError(f"{name} does not hold the array that it declares")
            if max(shape, default=0) > max(_MOST_EMPTY, size):
                raise ModelError(f"it is damaged: {name} is empty, yet declares the shape {shape}")
            member.seek(0)
            return npy.read_array(member, allow_pickle=False)


def _csr(data: Any, indices: Any, indptr: Any, shape: list[int]) -> sparse.csr_matrix:
    rows, columns = shape
    check_indices(indices, columns, "A matrix")
    check_indices(indptr, len(indices) + 1, "A matrix's row list")
    sizes_agree = indptr.shape == (rows + 1,) and data.shape == indices.shape
    if not sizes_agree or (indptr[1:] < indptr[:-1]).any():
        raise ModelError("a matrix does not match its declared shape")
    return sparse.csr_matrix((data, indices, indptr), shape=(rows, columns))
