"""What an experiment runs, and where. All of it comes from `Settings`, none from graph state."""

import io
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paperloop import files
from paperloop.errors import UsageError
from paperloop.lab import knobs, sandbox
from paperloop.lab.benches import benches
from paperloop.lab.cluster import Cluster
from paperloop.lab.executors import Executor, Local
from paperloop.lab.gpu import Card
from paperloop.lab.knobs import Knob, Value
from paperloop.lab.runner import Job, Runner
from paperloop.lab.view import view_for
from paperloop.records import Experiment
from paperloop.research.workbench import Workbench
from paperloop.settings import Settings

LEAST_SENTENCES = 100
MOST_SENTENCES = {"text": 6000, "vectors": 600}


@dataclass
class Apparatus:
    settings: Settings
    runner: Runner
    source: bytes
    knobs: dict[str, Knob]
    script: Path | None = None
    inputs: Path | None = None
    untrusted: bool = False
    light: bool = False  # small enough to run one a core

    @property
    def digest(self) -> str:
        return code_digest(self.source)

    def job(self, values: dict[str, Value], seed: int | None, seconds: float) -> Job:
        words = knobs.arguments(self.knobs, values)
        if seed is not None:
            words += ["--seed", str(seed)]
        if self.settings.data and (option := data_option(self.knobs)):
            words += [option.flag, str(self.settings.data)]
        threads = 1 if self.light else None
        return Job(
            self.source, words, self.script, self.inputs, self.untrusted, limits(self.settings, seconds), threads
        )

    def executor(self, cards: list[Card]) -> Executor:
        settings = self.settings
        if settings.ray_address:
            python = "" if self.light else settings.python or ""
            on_worker = {"sandbox": settings.sandbox, "image": settings.sandbox_image, "python": python}
            return Cluster(settings.ray_address, settings.ray_gpus, self.runner.view, settings.data, on_worker)
        cores = min(4, os.cpu_count() or 1) if self.light else 1
        return Local(self.runner, [card.uuid for card in cards] or [None] * cores)


def code_digest(source: bytes) -> str:
    return files.digest(source.hex())[:12]


def data_option(declared: dict[str, Knob]) -> Knob | None:
    return next((declared[name] for name in ("data", "data_dir", "data_root") if name in declared), None)


def limits(settings: Settings, seconds: float) -> sandbox.Limits:
    memory = int(settings.trial_memory_gb * 2**30) if settings.trial_memory_gb else sandbox.Limits.memory_bytes
    return sandbox.Limits(seconds, memory, int(settings.trial_disk_gb * 2**30))


def runner_for(settings: Settings, script: Path | None, own_python: bool = True) -> Runner:
    view = view_for(settings.python if own_python else None, script.parent if script else None, settings.data)
    return Runner(sandbox.choose(settings.sandbox, settings.sandbox_image)[0], view)


def require_script(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"The experiment script {path} does not exist. Give the path of a Python file.")
    return path.resolve()


def for_script(settings: Settings, path: Path) -> Apparatus:
    script = require_script(path)
    runner = runner_for(settings, script)
    return Apparatus(settings, runner, script.read_bytes(), knobs.discover(script, runner), script)


def for_experiment(bench: Workbench, experiment: Experiment) -> Apparatus:
    settings = bench.settings
    if experiment.route == "script":
        if not settings.experiment:
            raise UsageError("This run planned a trial of your script. Set PAPERLOOP_EXPERIMENT to its path.")
        return for_script(settings, settings.experiment)
    built_in = benches().get(experiment.subject)
    inputs = prepare_inputs(bench, built_in.needs) if built_in and built_in.needs else None
    if experiment.route == "bench" and built_in:
        runner = runner_for(settings, None, own_python=False)
        return Apparatus(settings, runner, built_in.source, built_in.knobs, inputs=inputs, light=True)
    source = bench.folder.code(experiment.script).read_bytes()
    patches_script = settings.experiment and experiment.subject == settings.experiment.name
    runner = runner_for(settings, settings.experiment.resolve() if settings.experiment and patches_script else None)
    declared = knobs.declared(source) | {"variant": Knob("--variant", "str", None, ["baseline", "variant"])}
    return Apparatus(settings, runner, source, declared, inputs=inputs, untrusted=True)


def prepare_inputs(bench: Workbench, needs: str) -> Path | None:
    """Made once a run, so that every cycle's trials see the same data. None if the papers are too short."""
    path = bench.folder.path / "inputs" / f"{needs}.npz"
    if not path.exists():
        kept = [bench.folder.inside(r.paper.path) for r in bench.notebook.relevant if r.paper.path]
        chunks = [c for d in bench.library.ingest(kept)[0].values() for c in bench.library.store.chunks(d.id)]
        text = [s for c in chunks if c.kind == "text" for s in c.sentences if 40 < len(s) < 500][
            : MOST_SENTENCES[needs]
        ]
        if len(text) < LEAST_SENTENCES:
            return None
        buffer = io.BytesIO()
        np.savez_compressed(buffer, sentences=text, vectors=bench.library.embed(text if needs == "vectors" else []))
        files.write(path, buffer.getvalue())
    return path
