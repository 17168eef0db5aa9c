"""The one place where precedence is resolved: flag, environment, .env, per call, config file, default."""

import difflib
import io
import logging
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dotenv import dotenv_values
from pydantic import ValidationError

from paperloop.errors import UnreadableError, UsageError
from paperloop.files import is_within, read_text
from paperloop.progress import warn
from paperloop.settings import Options, Settings

PREFIX = "PAPERLOOP_"
BARE = (
    *("llm_provider", "local_llm", "ollama_base_url", "lmstudio_base_url", "llm_base_url", "llm_api_key"),
    *("search_api", "searxng_url", "tavily_api_key", "perplexity_api_key", "fetch_full_page"),
    *("use_tool_calling", "strip_thinking_tokens", "max_web_research_loops"),
)
PER_CALL, RUN_FOLDER = "the call", "the run folder"
_NEVER_STORED = {"llm_api_key", "tavily_api_key", "perplexity_api_key", "mcp_servers"}
# What describes this machine, and so is taken afresh when a run resumes.
_MACHINE = {"home", "output_dir", "sandbox", "sandbox_image", "allow_private_urls", "paper_folders"}
_KEYED = {"llm_api_key": ("llm_base_url", "lmstudio_base_url"), "tavily_api_key": ("tavily_url",),
          "perplexity_api_key": ("perplexity_url",)}  # fmt: skip
_NOT_SETTINGS = {"config", "shared", "venv", "tracing"}  # PAPERLOOP_ variables that other code reads

Layer = tuple[str, Mapping[str, Any]]


@dataclass
class Resolved:
    settings: Settings
    origins: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    def origin(self, name: str) -> str:
        return self.origins.get(name, "default")

    def storable(self) -> dict[str, Any]:
        """The chosen values, without keys or the passwords in addresses."""
        values = self.settings.model_dump(mode="json", include=set(self.origins) - _NEVER_STORED)
        if "papers" in values:  # absolute, so that the run resumes from any folder
            values["papers"] = [redact(p) if is_remote(p) else _absolute(p) for p in values["papers"]]
        if "/" in values.get("python", ""):
            values["python"] = _absolute(values["python"])
        return {name: redact(value) if isinstance(value, str) else value for name, value in values.items()}


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


def variable(name: str) -> str:
    return name.upper() if name in BARE else PREFIX + name.upper()


def redact(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]+@", "", text)


def _redact_record(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact(record.getMessage()), ()
    return True


# httpx logs each request's address in full, and the LangGraph server prints that log.
for _client in ("httpx", "httpx2"):
    logging.getLogger(_client).addFilter(_redact_record)


def load(
    flags: Mapping[str, Any] | None = None, config: Path | None = None, call: Mapping[str, Any] | None = None
) -> Resolved:
    warnings: list[str] = []
    outside = _surroundings(config, warnings)
    layers = [("flag", flags or {}), *outside[:2], (PER_CALL, _per_call(call, warnings)), *outside[2:]]
    return _guarded(layers, warnings)


def announced(flags: Mapping[str, Any] | None = None, config: Path | None = None) -> Settings:
    """For a single job, which has no report to keep the warnings."""
    resolved = load(flags, config)
    for message in resolved.warnings:
        warn(message)
    return resolved.settings


def from_program(settings: Settings, call: Mapping[str, Any] | None = None) -> Resolved:
    """What a program set stands; a call may fill in the options that it left alone."""
    warnings: list[str] = []
    given = {name: getattr(settings, name) for name in settings.model_fields_set}
    return _guarded([("the program", given), (PER_CALL, _per_call(call, warnings))], warnings)


def for_resume(stored: Mapping[str, Any], config: Path | None = None) -> Resolved:
    """The run's own choices, but today's servers, keys and sandbox."""
    warnings: list[str] = []
    outside = _surroundings(config, warnings)
    present = _merge(outside, []).settings
    refused = _MACHINE | {url for key, urls in _KEYED.items() if getattr(present, key) for url in urls}
    kept = {name: value for name, value in stored.items() if name not in refused | _NEVER_STORED}
    choices = {name: value for name, value in kept.items() if not name.endswith(("_url", "_address"))}
    return _merge([(RUN_FOLDER, choices), *outside, (RUN_FOLDER, kept)], warnings)


def _surroundings(config: Path | None, warnings: list[str]) -> list[Layer]:
    dotenv = Path(".env")
    written = dotenv_values(stream=io.StringIO(_read(dotenv))) if dotenv.is_file() else {}
    layers: list[Layer] = [
        ("environment", _variables(os.environ, "the environment", warnings)),
        (".env", _variables({name.upper(): value for name, value in written.items()}, ".env", warnings)),
    ]
    named = config or os.environ.get(PREFIX + "CONFIG") or written.get(PREFIX + "CONFIG")
    return [*layers, (str(named), _config_file(Path(named).expanduser()))] if named else layers


def _read(path: Path) -> str:
    try:
        return read_text(path)
    except (OSError, UnreadableError) as error:
        raise UsageError(f"Cannot read the settings in {path}: {error}") from None


def _variables(source: Mapping[str, str | None], where: str, warnings: list[str]) -> dict[str, Any]:
    known = {PREFIX + name.upper(): name for name in Settings.model_fields} | {n.upper(): n for n in BARE}
    for name in source.keys() - known.keys() - {PREFIX + other.upper() for other in _NOT_SETTINGS}:
        # A .env is shared with other programs, so only a near miss there is taken for a slip.
        near = difflib.get_close_matches(name, known, 1, 0 if name.startswith(PREFIX) else 0.85)
        near = [PREFIX + name] if PREFIX + name in known else near
        if near and (name.startswith(PREFIX) or where == ".env"):
            warnings.append(f"{name} in {where} is not a setting. Did you mean {variable(known[near[0]])}?")
    return {known[name]: source[name] for name in known if not _blank(source.get(name))}


def _config_file(path: Path) -> dict[str, Any]:
    try:
        written = tomllib.loads(_read(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f'{path} is not valid TOML: {error}. Write lines such as local_llm = "qwen3:8b".') from None
    values = {name.lower().replace("-", "_").removeprefix("paperloop_"): v for name, v in written.items()}
    for name in values.keys() - Settings.model_fields.keys():
        near = difflib.get_close_matches(name, Settings.model_fields, 1, 0)[0]
        raise UsageError(f"{name} in {path} is not a setting. Did you mean {near}?")
    return values


def _per_call(call: Mapping[str, Any] | None, warnings: list[str]) -> dict[str, Any]:
    for name in (call or {}).keys() - Options.model_fields.keys():
        if name in Settings.model_fields:
            warnings.append(f"{name} cannot be chosen per call and was ignored. Set {variable(name)}.")
        elif near := difflib.get_close_matches(name, Options.model_fields, 1, 0.8):
            warnings.append(f"{name} is not a setting. Did you mean {near[0]}?")
    return {name: value for name, value in (call or {}).items() if name in Options.model_fields}


def _blank(value: Any) -> bool:
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def _merge(layers: list[Layer], warnings: list[str]) -> Resolved:
    values: dict[str, Any] = {}
    origins: dict[str, str] = {}
    for origin, given in layers:
        layer = {name: value for name, value in given.items() if not _blank(value)}
        if (loops := layer.pop("max_web_research_loops", None)) is not None:
            layer.setdefault("cycles", 1 if str(loops).strip() == "0" else loops)
        for name, value in layer.items():
            if name not in values:
                values[name], origins[name] = value, origin
            elif origin == PER_CALL and str(value).lower() != str(values[name]).lower():
                warnings.append(f"{name} from {origins[name]} overrides the value given for this call.")
    try:
        return Resolved(Settings(**values), origins, warnings)
    except ValidationError as error:
        raise UsageError(" ".join(_complaint(fault, values, origins) for fault in error.errors())) from None


def _complaint(fault: Any, values: dict[str, Any], origins: dict[str, str]) -> str:
    name = str(fault["loc"][0])
    shown = "" if name in _NEVER_STORED else f" = {redact(repr(values[name]))[:80]}"
    label = variable(name) if origins[name] in ("environment", ".env") else name
    return f"{label}{shown} (from {origins[name]}): {fault['msg'].removeprefix('Value error, ')}."


def _guarded(layers: list[Layer], warnings: list[str]) -> Resolved:
    """Merge, and keep a caller away from files and keys."""
    resolved = _merge(layers, warnings)
    settings = resolved.settings
    called = {name for name, origin in resolved.origins.items() if origin == PER_CALL}
    if not called:
        return resolved
    owner = _merge([layer for layer in layers if layer[0] != PER_CALL], []).settings
    if "papers" in called:
        folders = [*owner.paper_folders, *(Path(paper).expanduser() for paper in owner.papers)]
        for paper in settings.papers:
            if not is_remote(paper) and not is_within(Path(paper).expanduser(), folders):
                raise UsageError(
                    f"{paper} is outside the configured paper folders. Add its folder to "
                    f"{variable('paper_folders')}, or pass it to build_graph(Settings(papers=[...]))."
                )
    model = settings.local_llm or ""
    if "local_llm" in called and model != owner.local_llm and _looks_like_path(model):
        raise UsageError(f"A model folder cannot be chosen per call. Set {variable('local_llm')}.")
    if settings.llm_provider == "lmstudio" and settings.lmstudio_base_url != owner.lmstudio_base_url:
        settings.llm_api_key = None
    return resolved


ARXIV_ID = r"\d{4}\.\d{4,5}|[a-z-]+(?:\.[A-Z]{2})?/\d{7}"


def is_remote(paper: str) -> bool:
    """Whether an entry of `papers` is an arXiv id or an address, and so is never opened as a file."""
    pattern = rf"https?://\S+|(?:www\.)?arxiv\.org/\S+|(?:arxiv:)?(?:{ARXIV_ID})(?:v\d+)?"
    return bool(re.fullmatch(pattern, paper, re.I))


def _looks_like_path(name: str) -> bool:
    return name.startswith(("/", ".", "~")) or ".." in name or "\\" in name or os.path.lexists(name)
