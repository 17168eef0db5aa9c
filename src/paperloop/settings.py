"""What can be set. `config` decides where each value comes from."""

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr

Engine = Literal["arxiv", "duckduckgo", "searxng", "tavily", "perplexity", "mcp"]
Provider = Literal["ollama", "lmstudio", "openai", "embedded"]


def _listed(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return [str(part) if isinstance(part, Path) else part for part in value] if isinstance(value, list) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _address(value: str) -> str:
    value = value if "://" in value else f"http://{value}"
    if not re.fullmatch(r"https?://([^\s/@]+@)?([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/\S*)?", value):
        raise ValueError("should be an address such as http://localhost:8000")
    return value.rstrip("/")


def _metric(value: str) -> str:
    if not re.fullmatch(r".+:(min|max)", value):
        raise ValueError("should be NAME:min or NAME:max")
    return value


Address = Annotated[str, AfterValidator(_address)]
Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]
Listed = BeforeValidator(_listed)
Lower = BeforeValidator(_lower)
Category = Annotated[str, Field(pattern=r"^[a-z-]+(\.[A-Za-z-]+)?$")]


def _field(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


class Options(BaseModel):
    """What is safe to choose for one call. The server publishes and stores all of it."""

    model_config = ConfigDict(str_strip_whitespace=True, allow_inf_nan=False, hide_input_in_errors=True)

    cycles: int = _field(3, "Cycles", "Rounds of searching, reading and experimenting.", ge=1, le=50)
    max_web_research_loops: int | None = _field(
        None, "Research loops", "local-deep-researcher's name for cycles.", ge=0, le=50
    )
    max_papers: int = _field(5, "Papers per cycle", "New papers read in each cycle.", ge=1, le=50)
    llm_provider: Annotated[Provider | None, Lower] = _field(
        None, "Model provider", "Unset: Ollama if it answers or is configured, else embedded."
    )
    local_llm: str | None = _field(None, "Model", "An Ollama tag, a served name or a Hugging Face id.")
    ollama_base_url: Address | None = _field(None, "Ollama address", "Unset: http://localhost:11434.")
    lmstudio_base_url: Address = _field("http://localhost:1234/v1", "LM Studio address", "Where LM Studio listens.")
    use_tool_calling: bool = _field(False, "Use tool calling", "Ask for structure by tool call (gpt-oss).")
    thinking: bool = _field(True, "Thinking", "Let a reasoning model think before each answer.")
    strip_thinking_tokens: bool = _field(
        True, "Strip thinking", "Accepted for local-deep-researcher; thinking is always removed."
    )
    search_api: Annotated[list[Annotated[Engine, Lower]] | None, Listed] = _field(
        None, "Sources", "Where to search. Unset: arXiv, or nowhere when papers are given."
    )
    papers: Annotated[list[str], Listed] = _field(
        [], "Papers", "Files, folders, arXiv ids or URLs. Per call, files must lie in paper_folders."
    )
    fetch_full_page: bool = _field(True, "Fetch full pages", "Read web pages, not only their snippets.")
    since: date | None = _field(None, "Since", "Only arXiv papers first submitted on or after this day.")
    until: date | None = _field(None, "Until", "Only arXiv papers first submitted on or before this day.")
    categories: Annotated[list[Category], Listed] = _field(
        [], "Categories", "Only these arXiv categories, such as cs.LG."
    )
    no_experiment: bool = _field(False, "No experiments", "Write a literature review only.")
    metric: Annotated[str, AfterValidator(_metric)] | None = _field(
        None, "Metric", "What your script is judged on, as NAME:min or NAME:max."
    )
    lab_minutes: float = _field(30, "Lab minutes", "Time for all of a run's trials.", gt=0, le=10080)
    approve: bool = _field(False, "Ask before experiments", "Show each plan and script, and wait.")


class McpServer(BaseModel):
    """An MCP server that acts as a source: a command to start, or an address."""

    model_config = ConfigDict(extra="forbid")

    command: list[str] = []
    url: Address | None = None
    env: dict[str, SecretStr] = {}
    search_tool: str | None = None
    fetch_tool: str | None = None


class Settings(Options):
    """Options, and what only the owner of the machine may choose."""

    model_config = ConfigDict(extra="forbid", validate_default=True)

    llm_base_url: Address | None = Field(None, description="An OpenAI-compatible server, ending in /v1.")
    llm_api_key: SecretStr | None = Field(None, description="Its key.")
    context_tokens: int = Field(8192, ge=1024, description="The window, unless the model's own is smaller.")
    llm_timeout: float = Field(300, gt=0, description="Seconds allowed for one reply.")
    llm_parallel: int = Field(1, ge=1, le=32, description="Requests that the server really serves at once.")
    embedding_model: str = Field("sentence-transformers/all-MiniLM-L6-v2", description="Embeds passages.")
    rerank_model: str = Field("cross-encoder/ms-marco-MiniLM-L6-v2", description="Ranks passages.")
    checker_model: str = Field("cross-encoder/nli-deberta-v3-small", description="Checks paraphrases.")
    home: Location = Field(platformdirs.user_data_path("paperloop"), description="The library and caches.")
    output_dir: Location = Field(Path("outputs"), description="Where run folders go.")
    paper_folders: Annotated[list[Location], Listed] = Field(
        [], description="Folders from which a caller of the graph or the MCP server may pick papers."
    )
    arxiv_url: Address = Field("https://export.arxiv.org", description="Base of /api/query and /pdf.")
    searxng_url: Address = Field("http://localhost:8888", description="Your SearXNG.")
    tavily_url: Address = Field("https://api.tavily.com", description="Tavily's API.")
    tavily_api_key: SecretStr | None = Field(None, description="Its key.")
    perplexity_url: Address = Field("https://api.perplexity.ai", description="Perplexity's API.")
    perplexity_api_key: SecretStr | None = Field(None, description="Its key.")
    mcp_servers: dict[str, McpServer] = Field({}, description="MCP sources, in the config file.")
    allow_private_urls: bool = Field(False, description="Fetch search results at private addresses.")
    experiment: Location | None = Field(None, description="Your experiment script.")
    python: str | None = Field(None, description="The interpreter for your script and for model-written code.")
    data: Location | None = Field(None, description="A folder that trials may read.")
    seeds: int = Field(5, ge=5, le=100, description="Seeds that baseline and variant share.")
    sandbox: Annotated[Literal["auto", "bubblewrap", "docker", "podman", "none"], Lower] = Field(
        "auto", description="auto takes the first of bubblewrap, docker and podman that works."
    )
    sandbox_image: str = Field("paperloop", description="The image for docker and podman.")
    trial_memory_gb: float | None = Field(None, gt=0, description="Memory for a trial. Unset: 75% of RAM.")
    trial_disk_gb: float = Field(4, gt=0, description="What a trial may write.")
    gpu_memory_gb: float = Field(4, ge=0, description="Free GPU memory to make before trials start.")
    ray_address: str | None = Field(None, description="Run trials on this Ray cluster.")
    ray_gpus: float = Field(1, ge=0, description="GPUs that each Ray trial requests.")

    @property
    def engines(self) -> list[Engine]:
        return list(dict.fromkeys(self.search_api or ([] if self.papers else ["arxiv"])))
