"""One trial: stage it, run it, and leave its evidence and a completion record in a folder."""

import json
import shutil
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

from paperloop import files
from paperloop.errors import PaperloopError
from paperloop.lab import gpu
from paperloop.lab.harvest import BadMetricsError, diagnose, keep, read_metrics
from paperloop.lab.process import Ended, supervise
from paperloop.lab.sandbox import HOW_TO_GET_ONE, Limits, Sandbox, Spec
from paperloop.lab.view import View

FORMAT = 1
SCRIPT_COPY = "script.py.txt"
_ABOUT = Path(__file__).with_name("about.py")


@dataclass
class Job:
    source: bytes
    arguments: list[str] = field(default_factory=list)
    script: Path | None = None  # the user's own file, which runs where it lies
    inputs: Path | None = None  # a file prepared for a bench
    untrusted: bool = False  # runs in a sandbox or not at all
    limits: Limits = field(default_factory=Limits)
    threads: int | None = None


@dataclass
class Trial:
    run_id: str
    arguments: list[str]
    status: str  # "ok", "failed" or "timeout"
    returncode: int | None
    metrics: dict[str, float]
    diagnosis: str | None
    error: str | None
    seconds: float
    peak_memory_mb: int
    sandbox: str
    script_digest: str
    device: str = "cpu"
    peak_gpu_mb: int | None = None
    versions: dict[str, str] = field(default_factory=dict)
    not_kept: list[str] = field(default_factory=list)
    format: int = FORMAT


def finished(folder: Path) -> Trial | None:
    record = folder / "trial.json"
    return Trial(**files.read_versioned(record, FORMAT)) if record.exists() else None


class Runner:
    def __init__(self, sandbox: Sandbox, view: View) -> None:
        self.sandbox, self.view = sandbox, view
        self._about: dict[str, str] | None = None

    def about(self) -> dict[str, str]:
        """The device and versions that a script finds in the sandbox."""
        if self._about is None:
            ended = self.probe(Job(_ABOUT.read_bytes(), limits=Limits(seconds=120)))
            if ended.returncode:
                cause = diagnose(ended.returncode, ended.stderr)[1]
                raise PaperloopError(f"{self.view.python} does not start under {self.sandbox.name}: {cause}")
            self._about = json.loads(ended.stdout.splitlines()[-1])
        return dict(self._about)

    def probe(self, job: Job) -> Ended:
        """Run a job for what it prints."""
        with tempfile.TemporaryDirectory(prefix="paperloop-", ignore_cleanup_errors=True) as stage:
            spec = self._stage(job, Path(stage), None)
            return supervise(self.sandbox.launch(spec), spec, lambda _: None)

    def run(
        self, job: Job, folder: Path, card: str | None = None, on_tick: Callable[[float], None] = lambda _: None
    ) -> Trial:
        versions = self.about()
        device = versions.pop("device")
        shutil.rmtree(folder, ignore_errors=True)  # what an interrupted try left
        files.write(folder / SCRIPT_COPY, job.source)
        watch = gpu.Watch(card)

        def tick(seconds: float) -> None:
            watch.sample()
            on_tick(seconds)

        with tempfile.TemporaryDirectory(prefix="paperloop-", ignore_cleanup_errors=True) as stage:
            spec = self._stage(job, Path(stage), card)
            ended = supervise(self.sandbox.launch(spec), spec, tick)
            metrics, diagnosis, error = _outcome(ended, spec)
            not_kept = keep(spec.stage / "out", folder)
        files.write(folder / "stdout.log", ended.stdout)
        files.write(folder / "stderr.log", ended.stderr)
        trial = Trial(
            run_id=folder.name,
            arguments=job.arguments,
            status="timeout" if diagnosis == "timeout" else "failed" if diagnosis else "ok",
            returncode=ended.returncode,
            metrics=metrics,
            diagnosis=diagnosis,
            error=error,
            seconds=round(ended.seconds, 2),
            peak_memory_mb=ended.peak_bytes >> 20,
            sandbox=self.sandbox.name,
            script_digest=files.file_digest(folder / SCRIPT_COPY),
            device=device,
            peak_gpu_mb=watch.peak_mb,
            versions=versions,
            not_kept=not_kept,
        )
        files.write_json(folder / "trial.json", asdict(trial))
        return trial

    def _stage(self, job: Job, stage: Path, card: str | None) -> Spec:
        if job.untrusted and not self.sandbox.isolates:
            raise PaperloopError(f"This code runs only in a sandbox, and there is none. {HOW_TO_GET_ONE}.")
        for name in ("in", "out", "work", "tmp"):
            (stage / name).mkdir()
        script = job.script or stage / "in" / "trial_script.py"
        if not job.script:
            script.write_bytes(job.source)
        # The working folder mirrors the project: relative paths read as usual, and new files may be written.
        project = self.view.project
        for entry in project.glob("[!.]*") if project and project in self.view.readable else []:
            (stage / "work" / entry.name).symlink_to(entry)
        arguments = [str(script), "--out", str(stage / "out" / "metrics.json"), *job.arguments]
        if job.inputs:
            arguments += ["--inputs", str(shutil.copy(job.inputs, stage / "in"))]
        environment = self.view.environment | {
            "PATH": f"{Path(self.view.python).parent}:/usr/local/bin:/usr/bin:/bin:/usr/lib/wsl/lib",
            "HOME": str(stage / "tmp"),
            "TMPDIR": str(stage / "tmp"),
            "USER": "trial",
            "LANG": "C.UTF-8",
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            **gpu.visible(card),
            **({"OMP_NUM_THREADS": str(job.threads)} if job.threads else {}),
        }
        return Spec(arguments, self.view, stage, job.limits, environment)


def _outcome(ended: Ended, spec: Spec) -> tuple[dict[str, float], str | None, str | None]:
    limits = spec.limits
    stopped = {
        "time": ("timeout", f"timed out after {limits.seconds:.0f} s"),
        "memory": ("out of memory", f"it passed the memory limit of {limits.memory_bytes >> 20} MB (trial_memory_gb)"),
        "disk": ("disk", f"it passed the disk limit of {limits.disk_bytes >> 20} MB (trial_disk_gb)"),
        "process": ("processes", f"it passed the limit of {limits.processes} processes"),
    }
    if ended.limit:
        return {}, *stopped[ended.limit]
    if ended.returncode:
        return {}, *diagnose(ended.returncode, ended.stderr)
    try:
        return read_metrics(spec.stage / "out" / "metrics.json"), None, None
    except BadMetricsError as error:
        return {}, error.diagnosis, str(error)
