from paperloop.cli import flags
from paperloop.cli.run import drive
from paperloop.errors import UsageError
from paperloop.progress import warn


def command(run_dir: flags.RunDir, config: flags.Config = None, as_json: flags.Json = False) -> None:
    """Finish a run that was stopped, repeating no finished work."""
    from paperloop.config import for_resume
    from paperloop.research.folder import RunFolder

    folder = RunFolder.open(run_dir)
    header = folder.header()
    if header["kind"] != "run":
        raise UsageError(f"{run_dir} is a chat. Go on from it with: paperloop chat {run_dir}")
    resolved = for_resume(header["settings"], config)
    for message in resolved.warnings:
        warn(message)
    drive(resolved, header["topic"], folder.path, as_json)
