"""Where trials run: one protocol, and this machine."""

import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path
from typing import Protocol

from paperloop.lab.runner import Job, Runner, Trial
from paperloop.progress import say

Work = list[tuple[Job, Path]]


class Executor(Protocol):
    def run(self, work: Work) -> list[Trial]:
        """Run each job into its folder."""


def announce(trial: Trial) -> Trial:
    say(f"  trial {trial.run_id} ({' '.join(trial.arguments)}): {trial.error or 'ok'}, {trial.seconds:.1f} s")
    return trial


class Local:
    """One trial at a time in each slot. A slot is a card's id, or None for a share of the CPU."""

    def __init__(self, runner: Runner, slots: list[str | None]) -> None:
        self.runner, self.slots = runner, slots

    def run(self, work: Work) -> list[Trial]:
        self.runner.about()
        free: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        for slot in self.slots:
            free.put(slot)
        stopping = threading.Event()

        def run_one(job: Job, folder: Path) -> Trial:
            slot, told = free.get(), 0.0

            def tick(seconds: float) -> None:
                nonlocal told
                if stopping.is_set():
                    raise KeyboardInterrupt
                if seconds - told >= min(15, job.limits.seconds / 3):
                    told = seconds
                    say(f"  trial {folder.name}: {seconds:.0f} s of at most {job.limits.seconds:.0f} s")

            try:
                return announce(self.runner.run(job, folder, slot, tick))
            finally:
                free.put(slot)

        pool = ThreadPoolExecutor(len(self.slots))
        try:
            futures = [pool.submit(copy_context().run, run_one, job, folder) for job, folder in work]
            return [future.result() for future in futures]
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)
