"""How many cores this process may really use."""

import math
import os
from contextlib import suppress
from functools import cache
from pathlib import Path


def usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    visible = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return min([visible, *cgroup_quotas()])


@cache
def cgroup_quotas(root: Path = Path("/")) -> list[int]:
    """The limits, in cores, of this process's control groups and of those that hold them."""
    mount = root / "sys/fs/cgroup"
    quotas = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            quotas += [_quota(mount / controllers / each) for each in (group, *group.parents)]
    return [quota for quota in quotas if quota]


def _quota(group: Path) -> int | None:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
        with suppress(OSError):
            quota, period = " ".join((group / name).read_text() for name in names).split()
            return math.ceil(int(quota) / int(period)) if quota.isdigit() else None
    return None
