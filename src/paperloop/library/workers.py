"""PDF work in other processes, so that a crash or a hang costs one paper.

PyMuPDF is not thread-safe either. A worker answers one JSON line with another, and ends with its input.
"""

import atexit
import json
import os
import queue
import subprocess
import sys
import threading
from typing import Any

from paperloop.errors import UnreadableError

COUNT = min(8, os.cpu_count() or 1)
TIMEOUT_S = 300.0
MEMORY_BYTES = 4 << 30
COMMAND = [sys.executable, "-P", "-m", __name__]

_idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()


def call(function: str, *arguments: Any) -> Any:
    """Run a function of `paperloop.library.pdf` in a worker."""
    try:
        worker = _idle.get_nowait()
    except queue.Empty:
        worker = _start()
    assert worker.stdin and worker.stdout
    timer = threading.Timer(TIMEOUT_S, worker.kill)
    timer.daemon = True
    timer.start()
    line = b""
    try:
        os.write(worker.stdin.fileno(), json.dumps([function, arguments]).encode() + b"\n")
        line = worker.stdout.readline()
    except BrokenPipeError:
        pass
    finally:
        timer.cancel()
        if not line.endswith(b"\n"):
            _stop(worker)
    if not line.endswith(b"\n"):
        raise UnreadableError(f"the PDF parser crashed or took over {TIMEOUT_S:g} s; print it to a new PDF")
    _idle.put(worker)
    reply = json.loads(line)
    if "error" in reply:
        raise UnreadableError(reply["error"])
    return reply["result"]


def warm_up() -> None:
    """Start the workers now, so that their imports overlap with other work."""
    for _ in range(COUNT - _idle.qsize()):
        _idle.put(_start())


@atexit.register
def stop_all() -> None:
    while not _idle.empty():
        _stop(_idle.get())


def _start() -> subprocess.Popen[bytes]:
    environment = os.environ | {"OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}
    pipe = subprocess.PIPE
    return subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=environment)


def _stop(worker: subprocess.Popen[bytes]) -> None:
    with worker:
        worker.kill()


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # MuPDF prints its complaints on stdout
    from paperloop.library import pdf

    if sys.platform == "linux":
        import resource

        inherited = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (min(MEMORY_BYTES, inherited % 2**63), inherited))
    for line in sys.stdin:
        function, arguments = json.loads(line)
        try:
            reply = {"result": getattr(pdf, function)(*arguments)}
        except UnreadableError as error:
            reply = {"error": str(error)}
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    _serve()
