from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from paperloop.cli import flags
from paperloop.cli.output import show, table
from paperloop.errors import UsageError
from paperloop.progress import say, warn


def command(
    models: Annotated[list[str] | None, Argument(metavar="[MODEL]...", help="Default: the configured one.")] = None,
    skill: Annotated[list[str] | None, Option(metavar="NAME", help="Only this skill. Repeatable.")] = None,
    config: flags.Config = None,
    as_json: flags.Json = False,
) -> None:
    """Test whether a model gets each skill right at least 90% of the time."""
    from paperloop.config import load
    from paperloop.lab import sandbox
    from paperloop.library.library import Library
    from paperloop.llm.connect import connect
    from paperloop.research.skills import SKILLS
    from paperloop.research.trust import long_test

    skills = skill or list(SKILLS)
    if unknown := set(skills) - SKILLS.keys():
        raise UsageError(f"{min(unknown)} is not a skill. Choose from: {', '.join(SKILLS)}.")
    setups = [load({"local_llm": name}, config) for name in models or [""]]
    settings = setups[0].settings
    if "code" in skills and not sandbox.choose(settings.sandbox, settings.sandbox_image)[0].isolates:
        warn(f"With no sandbox, the code skill is not tested. {sandbox.HOW_TO_GET_ONE}.")
        skills.remove("code")
    scores = []
    for backend in [connect(setup) for setup in setups]:
        for name in skills:
            scores.append(score := long_test(name, backend, Library(settings), settings))
            say(f"{score.model}, {name}: {score.successes} of {score.trials}")
    rows = [
        [
            s.model,
            s.skill,
            "pass" if s.passed else "fail",
            f"{s.successes}/{s.trials}",
            s.prompt_tokens,
            s.completion_tokens,
            s.tokens_per_second,
        ]
        for s in scores
    ]
    header = ["model", "skill", "verdict", "right/trials", "prompt tokens", "generated", "generated/s"]
    show(as_json, [asdict(score) for score in scores], table(header, rows))
