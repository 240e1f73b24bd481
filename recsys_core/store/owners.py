"""Which process a run belongs to, and whether that process still lives."""

import zlib
from contextlib import suppress
from pathlib import Path

import psutil


def name_of(process: psutil.Process) -> str:
    """Ids are reused, so it also tells the start, in a way that no change of the clock moves."""
    if not psutil.LINUX:
        return f"{process.pid} {hash(process)}"  # of the start as the system recorded it
    # Here that hash follows the clock before psutil 7.1, as `create_time` always does.
    start = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
    with suppress(OSError):  # the start is counted from the boot, so it may recur after another
        start += Path("/proc/sys/kernel/random/boot_id").read_bytes()
    return f"{process.pid} {zlib.crc32(start)}"


def is_alive(owner: str) -> bool:
    pid, start = owner.split()
    try:
        process = psutil.Process(int(pid))
        if "." in start:  # releases up to 1.1.0 stored the time of day
            same = abs(process.create_time() - float(start)) < 2
        else:
            same = name_of(process) == owner
        return same and process.status() != psutil.STATUS_ZOMBIE
    except (psutil.Error, FileNotFoundError, ProcessLookupError, PermissionError):
        return False
