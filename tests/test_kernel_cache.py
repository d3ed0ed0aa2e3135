"""Whatever is wrong with the kernels' disk cache costs a compilation, and nothing else."""

import contextlib
import errno
import os
import re
import runpy
import shutil
import sys
import tempfile
import types
from pathlib import Path

import numba
import pytest
from numba.core.caching import IndexDataCacheFile

from tests.processes import python
from textcat_core import compute, kernel_cache

SOURCE = """
from textcat_core.compute import kernel

@kernel()
def inner(x):
    return x * {factor}

@kernel()
def outer(x):
    return inner(x) + 1
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    Path("kernels.py").write_text(SOURCE.format(factor=2))
    return tmp_path / "cache"


def load():
    """The kernels as a new process finds them."""
    return runpy.run_path(os.path.abspath("kernels.py"), run_name="__main__")


def compilations():
    kernels = load()
    assert (kernels["outer"](3), kernels["inner"](3)) == (7, 6)
    return sum(kernels[name].stats.cache_misses.total() for name in ("inner", "outer"))


def fail(*_, **__):
    raise OSError(errno.ENOSPC, "No space left on device")


DAMAGE = {
    "empty": lambda data: b"",
    "truncated": lambda data: data[: len(data) // 2],
    "garbage": lambda data: data[::-1],
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_cache_is_compiled_again_and_heals(cache, suffix, damage):
    assert compilations() == 2
    for file in cache.rglob(f"*.{suffix}"):
        file.write_bytes(DAMAGE[damage](file.read_bytes()))
    assert [compilations(), compilations()] == [2, 0]


@pytest.mark.parametrize(
    ("suffix", "old", "new"), [("nbc", b"NumbaEnv", b"NumbaEnw"), ("nbi", b".nbc", bytes(4))]
)
def test_damage_that_still_unpickles_is_noticed(cache, suffix, old, new):
    compilations()
    for file in cache.rglob(f"*.{suffix}"):
        file.write_bytes(file.read_bytes().replace(old, new))
    assert [compilations(), compilations()] == [2, 0]


def test_a_cache_folder_that_goes_bad_after_import_is_done_without(cache):
    kernels = load()
    shutil.rmtree(cache)
    cache.touch()
    assert kernels["outer"](3) == 7


def test_kernels_run_where_no_folder_is_writable(cache, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", fail)  # numba's probe; modes do not bind root
    assert [compilations(), compilations()] == [2, 2]


def test_a_half_saved_kernel_does_not_bring_back_its_earlier_code(cache, monkeypatch):
    compilations()
    Path("kernels.py").write_text(SOURCE.format(factor=100))
    with monkeypatch.context() as full_disk:
        full_disk.setattr(IndexDataCacheFile, "_save_data", fail)
        assert load()["outer"](3) == 301
    assert load()["outer"](3) == 301


PRIVATE_NAMES = """
    address_of_symbol caching FunctionCache IndexDataCacheFile nrt rtsys initialize registry
    cpu_target target_context codegen magic_tuple refresh _nrt no_cfunc_wrapper _cache _cache_file
    _impl filename_base locator get_source_stamp cache_path _index_key rebuild check_cachable
    ensure_cache_path _final_module reduce is_declaration _dump _version _source_stamp _load_index
    _data_path load_overload save_overload load save
"""
CHANGES = [(rf"\b{name}\b", f"{name}_once") for name in PRIVATE_NAMES.split()] + [
    (rf"def {method}\(self", f"def {method}(self, once")
    for method in ("load_overload", "save_overload", "load", "save", "_load_index")
]


@pytest.mark.parametrize(("now", "once"), CHANGES, ids=[once for _, once in CHANGES])
def test_kernels_run_after_numba_changes_a_private_name(cache, monkeypatch, now, once):
    """Our modules are given a name or signature that numba does not have, as after a rename."""
    sources = {m.__name__: Path(m.__file__).read_text("utf-8") for m in (kernel_cache, compute)}
    assert any(re.search(now, source) for source in sources.values())
    for name, source in sources.items():
        module = types.ModuleType(name)
        with contextlib.suppress(ImportError):  # the module is then left without its contents
            exec(re.sub(now, once, source), vars(module))
        monkeypatch.setitem(sys.modules, name, module)
    lean = SOURCE.replace("import kernel", "import lean_kernel as kernel")
    Path("kernels.py").write_text(lean.format(factor=2))
    assert [load()["inner"](3), load()["inner"](3)] == [6, 6]
    assert module.compiles_for("no-such-feature") is False


def test_this_numba_has_the_private_names_that_save_time():
    assert compute.lean_kernel()(fail).targetoptions.keys() >= {"_nrt", "no_cfunc_wrapper"}
    assert any(map(compute.compiles_for, ["sse2", "neon"])) or sys.platform != "linux"


def test_the_compiler_is_set_up_only_for_cached_code_that_needs_its_symbols(cache):
    Path("hashing.py").write_text(SOURCE.replace("x * {factor}", "hash('a' * x)"))
    script = """
import sys, kernels
assert kernels.outer(3) == 7
is_set_up = "numba.np.linalg" in sys.modules
import hashing
assert hashing.inner(3) == hash("aaa")
print(is_set_up, hashing.inner.stats.cache_hits.total())
"""
    said = [python("-c", script, NUMBA_CACHE_DIR=str(cache)).stdout for _ in range(2)]
    assert said == ["True 0\n", "False 1\n"]
