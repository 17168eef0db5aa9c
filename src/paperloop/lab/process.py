"""Run one command under limits, so that nothing of it survives."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from paperloop.lab.sandbox import Launch, Spec

# The guard waits on a pipe from us. However we end, even by SIGKILL, the pipe closes and it acts.
_GUARD = 'group=$1; shift; read _; kill -s KILL -- "-$group"; "$@"'


@dataclass
class Ended:
    returncode: int
    stdout: str
    stderr: str
    seconds: float
    peak_bytes: int
    limit: str | None  # the limit that stopped it


class _Log(threading.Thread):
    """Drains a pipe, keeping its start and its end."""

    def __init__(self, pipe: IO[bytes] | None, limit: int) -> None:
        super().__init__(daemon=True)
        assert pipe
        self.pipe, self.half = pipe, limit // 2 - 40
        self.head, self.tail, self.total = b"", b"", 0
        self.start()

    def run(self) -> None:
        with self.pipe:
            while data := os.read(self.pipe.fileno(), 1 << 16):
                room = self.half - len(self.head)
                self.head, self.total = self.head + data[:room], self.total + len(data)
                self.tail = (self.tail + data[room:])[-self.half :]

    def text(self) -> str:
        self.join(2)
        lost = self.total - len(self.head) - len(self.tail)
        gap = f"\n[{lost} bytes left out]\n".encode() if lost else b""
        return (self.head + gap + self.tail).decode(errors="replace")


def supervise(launch: Launch, spec: Spec, on_tick: Callable[[float], None]) -> Ended:
    """`on_tick` is told the seconds passed, and may raise to stop the trial."""
    started, peak, limit = time.monotonic(), 0, None
    quiet, pipe = subprocess.DEVNULL, subprocess.PIPE
    process = subprocess.Popen(
        launch.command,
        env=launch.environment,
        cwd=spec.stage / "work",
        stdin=quiet,
        stdout=pipe,
        stderr=pipe,
        start_new_session=True,
    )
    guard = subprocess.Popen(
        ["/bin/sh", "-c", _GUARD, "guard", str(process.pid), *launch.stop],
        stdin=pipe,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    logs = [_Log(stream, spec.limits.log_bytes) for stream in (process.stdout, process.stderr)]
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    seen: set[tuple[int, float]] = set()
    try:
        while waiter.is_alive() and not limit:
            family = _family(process.pid)
            seen |= family.keys()
            peak = max(peak, sum(family.values()))
            seconds = time.monotonic() - started
            exceeded = {
                "time": seconds > spec.limits.seconds,
                "memory": peak > spec.limits.memory_bytes,
                "process": len(family) > spec.limits.processes,
                "disk": _overfull(spec),
            }
            limit = next((name for name, over in exceeded.items() if over), None)
            on_tick(seconds)
            waiter.join(0 if limit else 0.2)
    finally:
        # Without a sandbox, a child may have left the process group. The start time rules out a reused id.
        for pid, _ in (seen | _family(process.pid).keys()) & _processes().keys():
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        with suppress(subprocess.TimeoutExpired):
            guard.communicate(timeout=30)
        waiter.join(10)
    limit = limit or ("disk" if _overfull(spec) else None)
    return Ended(process.returncode, logs[0].text(), logs[1].text(), time.monotonic() - started, peak, limit)


def _overfull(spec: Spec) -> bool:
    used = 0
    for folder in spec.writable:
        for root, folders, files in os.walk(folder):
            for name in folders + files:
                with suppress(OSError):
                    used += max(4096, Path(root, name).lstat().st_blocks * 512)
    return used > spec.limits.disk_bytes


def _processes() -> dict[tuple[int, float], tuple[int, int]]:
    """(id, start time) → (parent, resident bytes)."""
    if sys.platform != "linux":
        import psutil

        listed = [p.info for p in psutil.process_iter(["pid", "ppid", "create_time", "memory_info"])]
        return {(p["pid"], p["create_time"]): (p["ppid"], p["memory_info"].rss) for p in listed if p["memory_info"]}
    found = {}
    for entry in Path("/proc").glob("[0-9]*"):
        with suppress(OSError, IndexError):
            stat = (entry / "stat").read_bytes().rpartition(b")")[2].split()
            found[int(entry.name), float(stat[19])] = (int(stat[1]), int(stat[21]) * os.sysconf("SC_PAGE_SIZE"))
    return found


def _family(root: int) -> dict[tuple[int, float], int]:
    everyone, generation = _processes(), {root}
    family: dict[tuple[int, float], int] = {}
    while generation:
        members = {k: size for k, (parent, size) in everyone.items() if parent in generation or k[0] == root}
        generation = {key[0] for key in members if key not in family}
        family |= members
    return family
