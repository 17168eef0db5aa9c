"""Run a planned experiment's trials, and let the statistics decide."""

import statistics
import time

from paperloop import files
from paperloop.lab import gpu, sandbox, stats
from paperloop.lab.runner import Trial, finished
from paperloop.progress import say
from paperloop.records import Arm, Experiment
from paperloop.research import apparatus, coding
from paperloop.research.workbench import Workbench

SMOKE_S = 300
MOST_HALVINGS = 2


class TrialError(Exception):
    def __init__(self, diagnosis: str, message: str) -> None:
        super().__init__(message)
        self.diagnosis = diagnosis


def carry_out(bench: Workbench, experiment: Experiment) -> None:
    """Settle `experiment`, or leave it planned with repaired code or a smaller batch that has yet to run."""
    trials = Trials(bench, experiment)
    try:
        if trials.rig.digest != experiment.script:
            experiment.status = "failed"
            experiment.notes.append("The script changed after the experiment was planned, so it was not run.")
            return
        trials.run()
    except TrialError as error:
        _recover(bench, experiment, trials, error)
    finally:
        if not gpu.was_released(trials.cards):
            bench.warn("The GPU's memory was not released after the trials. nvidia-smi shows what holds it.")


def _recover(bench: Workbench, experiment: Experiment, trials: "Trials", error: TrialError) -> None:
    earlier, experiment.run_ids = experiment.run_ids, []
    if error.diagnosis == "out of memory" and _halve_batch(experiment, trials.rig):
        experiment.notes.append("A trial ran out of memory, so both arms were run again with half the batch size.")
    elif experiment.route == "code" and error.diagnosis not in ("lab", "gpu"):
        # Not the message: a script can put anything there, invented figures included.
        experiment.notes.append(f"Draft {len(experiment.drafts)} failed ({error.diagnosis}).")
        coding.draft(bench, experiment, f"{error.diagnosis}: {error}")
    else:
        experiment.status = "timeout" if error.diagnosis in ("timeout", "lab") else "failed"
        experiment.notes.append(f"It did not finish: {str(error).rstrip('.')}.")
        experiment.run_ids, earlier = earlier, []
    experiment.attempts += earlier


def _halve_batch(experiment: Experiment, rig: apparatus.Apparatus) -> bool:
    knob = next((rig.knobs[name] for name in ("batch_size", "batch", "bs") if name in rig.knobs), None)
    if not knob or sum("half the batch" in note for note in experiment.notes) >= MOST_HALVINGS:
        return False
    arms = (experiment.baseline, experiment.variant)
    sizes = [arm.knobs.get(knob.name, knob.default) for arm in arms]
    if not all(isinstance(size, int) and size > 1 and knob.accepts(size // 2) for size in sizes):
        return False
    for arm, size in zip(arms, sizes, strict=True):
        arm.knobs[knob.name] = int(size) // 2
    if experiment.change.startswith(f"{knob.name}="):
        experiment.change = f"{knob.name}={experiment.variant.knobs[knob.name]}"
    experiment.approved = False
    return True


class Trials:
    def __init__(self, bench: Workbench, experiment: Experiment) -> None:
        self.bench, self.experiment, self.settings = bench, experiment, bench.settings
        self.rig = apparatus.for_experiment(bench, experiment)
        self.cards: list[gpu.Card] = []
        self.done: list[Trial] = []

    @property
    def seconds_left(self) -> float:
        return self.settings.lab_minutes * 60 - self.bench.notebook.usage.trial_seconds

    def run(self) -> None:
        experiment, started = self.experiment, self.seconds_left
        self._prepare()
        seeds: list[int | None] = [*experiment.seeds] or [None]
        if experiment.baseline.knobs == experiment.variant.knobs:
            return self._report_alone(self._batch([(experiment.baseline, None)], started)[0])
        limit = min(SMOKE_S, started / (2 * len(seeds))) if experiment.route == "code" else started / 2
        if experiment.route == "script":
            self._settle_metric(self._batch([(experiment.baseline, seeds[0])], limit)[0])
        pairs = self._pairs(seeds[:1], limit)
        if experiment.route == "code" and pairs[0][0].metrics[self._metric] == pairs[0][1].metrics[self._metric]:
            pairs += self._pairs(seeds[1:2], limit)
            if all(a.metrics[self._metric] == b.metrics[self._metric] for a, b in pairs):
                raise TrialError("no response", "baseline and variant gave the same result; --variant must change it")
        cost = max(0.1, started - self.seconds_left) / len(pairs)
        rest = seeds[len(pairs) :]
        fitting = rest[: max(0, int(self.seconds_left / (1.1 * cost)))]
        if len(fitting) < len(rest):
            needed = cost * len(seeds) / 60
            experiment.notes.append(f"Not every seed fitted in --lab-minutes; all would take about {needed:.1f}.")
        slowest = max(trial.seconds for trial in pairs[0])
        pairs += self._pairs(fitting, min(self.seconds_left, 30 + 5 * slowest))
        return self._conclude(pairs)

    @property
    def _metric(self) -> str:
        return self.experiment.metric or ""

    def _prepare(self) -> None:
        settings = self.settings
        if settings.ray_address:
            return
        if not self.bench.sandbox.isolates:
            why = sandbox.choose(settings.sandbox, settings.sandbox_image)[1]
            self.bench.warn(f"Trials ran as plain processes, with no sandbox ({why}).")
        self.cards, trouble = gpu.make_room(int(settings.gpu_memory_gb * 1024), lambda: self.bench.backend.unload())
        if trouble:
            raise TrialError("gpu", trouble)

    def _pairs(self, seeds: list[int | None], seconds: float) -> list[tuple[Trial, Trial]]:
        arms = (self.experiment.baseline, self.experiment.variant)
        trials = self._batch([(arm, seed) for seed in seeds for arm in arms], seconds)
        if lacking := next((trial for trial in trials if self._metric not in trial.metrics), None):
            raise TrialError(
                "no metrics", f"metrics.json has no {self._metric}, only {', '.join(lacking.metrics)[:200]}"
            )
        return list(zip(trials[::2], trials[1::2], strict=True))

    def _batch(self, wanted: list[tuple[Arm, int | None]], seconds: float) -> list[Trial]:
        """A trial is known by its script, arguments and seed, and one that has a record is not run again."""
        try:
            jobs = [self.rig.job(arm.knobs, seed, seconds) for arm, seed in wanted]
        except ValueError as error:
            raise TrialError("lab", str(error)) from None
        folders = [self.bench.folder.artifacts(files.digest(self.rig.digest, job.arguments)[:12]) for job in jobs]
        work = [(job, folder) for job, folder in zip(jobs, folders, strict=True) if not finished(folder)]
        if work:
            started = time.monotonic()
            try:
                self.rig.executor(self.cards).run(work)
            finally:
                self.bench.notebook.usage.trial_seconds += time.monotonic() - started
        trials = [trial for folder in folders if (trial := finished(folder))]
        self.done += trials
        self.experiment.run_ids = list(dict.fromkeys(trial.run_id for trial in self.done))
        self.bench.save()
        if failed := next((trial for trial in trials if trial.status != "ok"), None):
            raise TrialError(failed.diagnosis or "crash", failed.error or "")
        return trials

    def _settle_metric(self, first: Trial) -> None:
        """Without --metric, choose by name among what the baseline wrote, before the variant runs."""
        experiment = self.experiment
        if experiment.metric in first.metrics or self.settings.metric:
            return
        experiment.metric, experiment.direction = stats.usual_metric(first.metrics) or (next(iter(first.metrics)), None)
        self.bench.save()

    def _report_alone(self, trial: Trial) -> None:
        self._settle_metric(trial)
        self.experiment.measured = trial.metrics
        self.experiment.baseline.mean = trial.metrics.get(self._metric)
        self.experiment.baseline.run_ids = [trial.run_id] if self._metric in trial.metrics else []
        self._finish()

    def _conclude(self, pairs: list[tuple[Trial, Trial]]) -> None:
        experiment = self.experiment
        baseline, variant = experiment.baseline, experiment.variant
        for arm, trials in zip((baseline, variant), zip(*pairs, strict=True), strict=True):
            arm.run_ids, arm.values = [t.run_id for t in trials], [t.metrics[self._metric] for t in trials]
            arm.mean = statistics.fmean(arm.values)
            twin = stats.validation_twin(self._metric, trials[0].metrics)
            if twin and all(twin in trial.metrics for trial in trials):
                arm.validation = statistics.fmean(trial.metrics[twin] for trial in trials)
        experiment.seeds = experiment.seeds[: len(pairs)]
        constant = len(pairs) > 1 and len(set(baseline.values)) == len(set(variant.values)) == 1
        if constant and experiment.route == "code":
            for arm in (baseline, variant):
                arm.run_ids, arm.values, arm.mean, arm.validation = [], [], None, None
            raise TrialError(
                "no response", "every seed gave the same result; --seed must change the data or the weights"
            )
        if len(pairs) < stats.MIN_SEEDS:
            cause = "fewer ran" if experiment.seeds else "the script has no --seed"
            experiment.notes.append(f"A verdict needs {stats.MIN_SEEDS} seeds, and {cause}.")
        elif constant:
            experiment.notes.append("Every seed gave the same result, so the noise is unknown and there is no verdict.")
        elif not experiment.direction:
            experiment.notes.append(
                "There is no verdict, as it is unknown which way is better. Use --metric NAME:min|max."
            )
        else:
            outcome = stats.compare(baseline.values, variant.values, experiment.direction, self.settings.cycles)
            experiment.difference, experiment.interval = outcome.difference, outcome.interval
            experiment.confidence, experiment.verdict = outcome.confidence, outcome.verdict
        say(f"  {self._metric}: {baseline.mean:.4g} → {variant.mean:.4g}, {experiment.verdict or 'no verdict'}")
        self._finish()

    def _finish(self) -> None:
        self.experiment.status, self.experiment.device = "ok", self.done[0].device
        self.experiment.peak_memory_mb = max(trial.peak_gpu_mb or trial.peak_memory_mb for trial in self.done)
