"""Threads and memory follow the process's cgroup, here a made-up one."""

import os
import sys

import proclimits
import pytest

from textcat_core import ConfigError, Context, compute

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")

GB = 10**9


def version_1(cores, memory):
    return {
        "cpu.cfs_quota_us": int(cores * 100_000) if cores else -1,
        "cpu.cfs_period_us": 100_000,
        "memory.limit_in_bytes": memory or 2**63 - 4096,
        "memory.usage_in_bytes": 1000,
        "memory.stat": "total_inactive_file 0",
    }


def version_2(cores, memory):
    return {
        "cgroup.controllers": "cpu memory",
        "cpu.max": f"{int(cores * 100_000) if cores else 'max'} 100000",
        "memory.max": memory or "max",
        "memory.current": 1000,
        "memory.stat": "inactive_file 0",
    }


def forget():
    proclimits.clear_cache()
    compute._cpu_quota.cache_clear()
    compute._memory_limit.cache_clear()


@pytest.fixture(
    params=[
        (version_1, "4:cpu,memory", "cgroup cgroup rw,cpu,memory"),
        (version_2, "0:", "cgroup2 cgroup2 rw"),
    ],
    ids=["v1", "v2"],
)
def limit(request, tmp_path, monkeypatch):
    """Puts the process in a group inside a pod, on 8 of a machine's 16 cores and its 64 GB."""
    files, hierarchy, mount = request.param
    root = tmp_path / "groups"
    for name, text in {
        "_PROC_SELF_CGROUP": f"{hierarchy}:/pod/own",
        "_PROC_SELF_MOUNTINFO": f"36 27 0:32 / {root} rw - {mount}",
        "_PROC_MEMINFO": f"MemTotal: {64 * GB // 1024} kB",
        "_SYS_CPU_ONLINE": "0-15",
    }.items():
        (tmp_path / name).write_text(text + "\n")
        monkeypatch.setattr(f"proclimits._cgroup.{name}", tmp_path / name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))

    def write(cores=(None, None), memory=(None, None)):
        for level, *limits in zip(("pod", "pod/own"), cores, memory, strict=True):
            (root / level).mkdir(parents=True)
            for name, value in files(*limits).items():
                (root / level / name).write_text(f"{value}\n")
        forget()

    yield write
    forget()


@pytest.mark.parametrize(
    ("pod", "own", "threads"),
    [(None, None, 8), (None, 2.5, 3), (2, None, 2), (2, 4, 2), (None, 0.1, 1), (12, None, 8)],
)
def test_threads_keep_to_the_tightest_quota(limit, pod, own, threads):
    limit(cores=(pod, own))
    assert Context().threads == threads


@pytest.mark.parametrize(
    ("pod", "own", "fits", "message"),
    [
        (None, None, 64 * GB, "this machine has 64.0 GB"),
        (None, 100 * GB, 64 * GB, "this machine has 64.0 GB"),
        (None, 2 * GB, 2 * GB, "this process is limited to 2.0 GB"),
        (GB, 2 * GB, GB, "this process is limited to 1.0 GB"),
    ],
)
def test_memory_keeps_to_the_tightest_limit(limit, pod, own, fits, message):
    limit(memory=(pod, own))
    compute.check_memory(fits, "It")
    with pytest.raises(ConfigError, match=message):
        compute.check_memory(fits + 1, "It")
