import shutil
from collections.abc import Callable
from typing import TYPE_CHECKING

import typer

from paperloop.cli import flags
from paperloop.cli.output import show, table
from paperloop.errors import PaperloopError

if TYPE_CHECKING:
    from paperloop.config import Resolved

Outcome = tuple[str, str]  # "ok", "warning" or "failed", and the detail


def command(config: flags.Config = None, as_json: flags.Json = False) -> None:
    """Check the model, GPU, sandbox and disk, and show where each setting came from."""
    from paperloop.config import load, redact

    resolved = load(config=config)
    probes: dict[str, Callable[[Resolved], Outcome]] = {
        "model": _model,
        "sources": _sources,
        "sandbox": _sandbox,
        "gpu": _gpu,
        "disk": _disk,
        "ocr": _ocr,
    }
    checks = [["settings", "warning", message] for message in resolved.warnings]
    for name, probe in probes.items():
        try:
            checks.append([name, *probe(resolved)])
        except (PaperloopError, OSError) as error:
            checks.append([name, "failed", str(error)])
    values = resolved.settings.model_dump(mode="json") | {"mcp_servers": list(resolved.settings.mcp_servers)}
    settings = {
        n: {"value": redact(v) if isinstance(v, str) else v, "origin": resolved.origin(n)} for n, v in values.items()
    }
    rows = [[name, item["origin"], item["value"]] for name, item in settings.items()]
    data = {
        "checks": [dict(zip(("name", "status", "detail"), check, strict=True)) for check in checks],
        "settings": settings,
    }
    show(
        as_json, data, f"{table(['setting', 'from', 'value'], rows)}\n\n{table(['check', 'status', 'detail'], checks)}"
    )
    raise typer.Exit(int(any(status == "failed" for _, status, _ in checks)))


def _model(resolved: "Resolved") -> Outcome:
    from paperloop.llm.connect import connect

    backend = connect(resolved)
    where = getattr(backend, "where", "in this process")
    return ("ok", f"{backend.name} through {backend.provider}, {where}, with a window of {backend.window} tokens")


def _sources(resolved: "Resolved") -> Outcome:
    from paperloop.sources.arxiv import Arxiv
    from paperloop.sources.registry import configured

    names = [source.name for source in configured(resolved.settings, Arxiv(resolved.settings))]
    return "ok", f"{', '.join(names)} (not contacted)" if names else "only the papers given"


def _sandbox(resolved: "Resolved") -> Outcome:
    from paperloop.lab import sandbox

    chosen, why = sandbox.choose(resolved.settings.sandbox, resolved.settings.sandbox_image)
    if chosen.isolates:
        return "ok", chosen.name
    return "warning", f"none ({why}), so model-written code will not run. {sandbox.HOW_TO_GET_ONE}."


def _gpu(resolved: "Resolved") -> Outcome:
    from paperloop.lab import gpu
    from paperloop.research.apparatus import runner_for

    device, cards = runner_for(resolved.settings, None).about()["device"], gpu.cards()
    if cards and not device.startswith("cuda"):
        return ("warning", f"{cards[0].name} is present, but trials cannot use it. Check that torch is a CUDA build.")
    return "ok", "; ".join(
        [f"trials run on {device}", *(f"{c.name}: {c.free_mb} of {c.total_mb} MB free" for c in cards)]
    )


def _disk(resolved: "Resolved") -> Outcome:
    from paperloop.library.store import Store

    settings = resolved.settings
    Store(settings.home)
    existing = next(path for path in (settings.output_dir, *settings.output_dir.parents) if path.exists())
    free = [shutil.disk_usage(path).free / 2**30 for path in (settings.home, existing)]
    return "ok" if min(free) > 2 else "warning", f"{free[0]:.1f} GB free for the library, {free[1]:.1f} GB for runs"


def _ocr(_: "Resolved") -> Outcome:
    return ("ok", "Tesseract") if shutil.which("tesseract") else ("warning", "scans are skipped; install Tesseract")
