"""Trials as Ray tasks. Code and data travel with the task and artifacts with its result."""

import io
import logging
import os
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import paperloop
from paperloop import files
from paperloop.errors import PaperloopError, missing_extra
from paperloop.lab import gpu, sandbox
from paperloop.lab.executors import Work, announce
from paperloop.lab.runner import Job, Runner, Trial, finished
from paperloop.lab.view import View, view_for

MAX_SHIPPED_BYTES = 500 << 20


class Cluster:
    def __init__(self, address: str, gpus: float, view: View, data: Path | None, on_worker: dict[str, str]) -> None:
        """`on_worker` names the worker's `sandbox`, `image` and `python`."""
        self.address, self.gpus, self.view, self.data, self.on_worker = address, gpus, view, data, on_worker

    def run(self, work: Work) -> list[Trial]:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "1")  # Ray would try a wrong address for over ten minutes
        try:
            import ray
        except ImportError:
            raise missing_extra("ray", "Running trials on a cluster") from None
        try:
            if not ray.is_initialized():
                shipped = {"py_modules": [paperloop]}
                ray.init(self.address, runtime_env=shipped, logging_level=logging.ERROR, log_to_driver=False)
        except (ConnectionError, RuntimeError, ValueError) as error:
            raise PaperloopError(f"No Ray cluster answers at {self.address} ({error}). Check ray_address.") from None
        task = ray.remote(num_cpus=1, num_gpus=self.gpus, max_retries=3)(_on_worker)
        self._require_capacity()
        luggage = ray.put(self._pack(work[0][0]))
        data = str(self.data) if self.data else None
        pending = {task.remote(job, folder.name, luggage, data, self.on_worker): folder for job, folder in work}
        try:
            while pending:
                self._require_capacity()
                for done in ray.wait(list(pending), timeout=5)[0]:
                    _unpack(ray.get(done), pending.pop(done))
        except ray.exceptions.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise PaperloopError(f"A trial was lost on the Ray cluster: {cause}") from None
        finally:
            for reference in pending:
                ray.cancel(reference, force=True)
        return [trial for _, folder in work if (trial := finished(folder))]

    def _require_capacity(self) -> None:
        import ray

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        if not any(node.get("GPU", 0) >= self.gpus and node.get("CPU", 0) >= 1 for node in nodes):
            raise PaperloopError(f"No live Ray node offers a CPU and {self.gpus:g} GPU. Add one, or set ray_gpus to 0.")

    def _pack(self, job: Job) -> bytes:
        entries = {"inputs/" + job.inputs.name: job.inputs} if job.inputs else {}
        for name, folder in (("project", self.view.project), ("data", self.data)):
            if folder:
                found = _visible_files(folder) if folder in self.view.readable else folder.glob("[!.]*.py")
                entries |= {f"{name}/{path.relative_to(folder)}": path for path in found}
        if sum(path.stat().st_size for path in entries.values()) > MAX_SHIPPED_BYTES:
            raise PaperloopError(
                f"The script's folder and --data exceed the {MAX_SHIPPED_BYTES >> 20} MB sent to Ray workers. "
                "Move other files out of them, or run the trials on this machine."
            )
        return _zip(entries)


def _visible_files(folder: Path) -> list[Path]:
    found = []
    for root, folders, names in os.walk(folder):
        folders[:] = [f for f in folders if f[0] != "." and not Path(root, f, "pyvenv.cfg").exists()]
        found += [Path(root, name) for name in names if name[0] != "."]
    return [path for path in found if path.is_file() and not path.is_symlink()]


def _zip(entries: dict[str, Path]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for name, path in entries.items():
            archive.write(path, name)
    return buffer.getvalue()


def _unpack(artifacts: bytes, folder: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(artifacts)) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if name != "trial.json"])
        files.write(folder / "trial.json", archive.read("trial.json"))  # last: it marks the trial complete
    if trial := finished(folder):
        announce(trial)


def _on_worker(job: Job, run_id: str, luggage: bytes, sent_data: str | None, chosen: dict[str, str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="paperloop-ray-") as name:
        root = Path(name)
        with zipfile.ZipFile(io.BytesIO(luggage)) as archive:
            archive.extractall(root)
        project, data = (root / part if (root / part).exists() else None for part in ("project", "data"))
        view = view_for(chosen["python"] or None, project, data)
        here = replace(
            job,
            arguments=[str(data) if word == sent_data else word for word in job.arguments],
            script=job.script and root / "project" / job.script.name,
            inputs=job.inputs and root / "inputs" / job.inputs.name,
        )
        card = next((card.uuid for card in gpu.cards()), None)  # Ray has narrowed them to this task's
        folder = root / "artifacts" / run_id
        Runner(sandbox.choose(chosen["sandbox"], chosen["image"])[0], view).run(here, folder, card)
        return _zip({str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()})
