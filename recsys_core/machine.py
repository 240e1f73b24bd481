"""The cores and the memory that this process may use. In a container, those are the container's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

CGROUPS, OWN_GROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


@cache
def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    old = zip(_limits("cpu/cpu.cfs_quota_us"), _limits("cpu/cpu.cfs_period_us"), strict=False)
    quotas = [*_limits("cpu.max"), *(quota + period for quota, period in old)]
    return min([count or 1, *(math.ceil(quota / period) for quota, period in quotas)])


def memory_bytes() -> int:
    limits = [*_limits("memory.max"), *_limits("memory/memory.limit_in_bytes")]
    return min([psutil.virtual_memory().total, *(limit for (limit,) in limits)])


def _limits(name: str) -> Iterator[list[int]]:
    """The numbers in this file of Linux's control groups, ours and each one above it."""
    own = Path()
    with suppress(OSError):
        own = Path(OWN_GROUPS.read_text().partition("0::/")[2].partition("\n")[0])
    for group in own, *own.parents:
        with suppress(OSError, ValueError):  # not there, or "max"
            numbers = [int(word) for word in (CGROUPS / group / name).read_text().split()]
            if min(numbers) > 0:
                yield numbers
