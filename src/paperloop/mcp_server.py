"""paperloop as an MCP server. A caller is a model, so it reads only where the owner allows."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError

from paperloop import config, progress
from paperloop.errors import PaperloopError, explain
from paperloop.files import is_within
from paperloop.research import tasks
from paperloop.sources import local

T = TypeVar("T")


def build_server(config_file: Path | None = None) -> MCPServer:
    settings = config.announced(config=config_file)
    given = [Path(entry).expanduser() for entry in settings.papers if not config.is_remote(entry)]
    allowed = [Path.cwd(), *settings.paper_folders, *given]
    server = MCPServer("paperloop")

    def permitted(path: str | Path) -> Path:
        if not is_within(Path(path).expanduser(), allowed):
            raise ToolError(f"{path} is outside the working folder and PAPERLOOP_PAPER_FOLDERS.")
        return Path(path).expanduser().absolute()

    def readable(path: str) -> list[str]:
        """Each file is checked, since a link in a permitted folder may lead out of it."""
        if config.is_remote(path):
            return [path]
        found = local.find([permitted(path)])
        return [str(file) for file in found if is_within(file, allowed)] or [str(permitted(found[0]))]

    @server.tool()
    def search_literature(query: str, max_results: int = 25) -> list[dict[str, Any]]:
        """Search for papers. Returns each one's id, title, summary, date and PDF link."""
        return _plainly(lambda: tasks.search_literature(settings, query, max_results))

    @server.tool()
    def read_paper(path: str, query: str, top_k: int = 5) -> list[dict[str, Any]]:
        """The passages that best answer a query, with pages. `path` is a file, a folder or an arXiv id."""
        return _plainly(lambda: tasks.read_paper(settings, readable(path), query, top_k))

    @server.tool()
    def run_experiment(script: str, timeout_s: float = 600) -> dict[str, Any]:
        """Run a Python file in a sandbox. It must write a JSON object of numbers to the path given by --out."""
        return _plainly(lambda: tasks.run_experiment(settings, permitted(script), timeout_s, untrusted=True))

    @server.tool()
    async def research(
        topic: str, context: Context, cycles: int | None = None, papers: list[str] | None = None
    ) -> dict[str, str]:
        """Research a question for some minutes. Returns a cited Markdown report and its folder."""
        loop, lines = asyncio.get_running_loop(), 0

        def tell(message: str) -> None:
            nonlocal lines
            lines += 1
            asyncio.run_coroutine_threadsafe(context.report_progress(lines, message=message), loop)

        def work() -> dict[str, str]:
            from paperloop.graph import build_graph

            chosen = {"cycles": cycles, "papers": [file for path in papers or [] for file in readable(path)]}
            with progress.listening(tell):
                result = build_graph(config.load(chosen, config_file)).invoke({"research_topic": topic})
            waiting = f"An experiment awaits approval. Run: paperloop resume {result['run_dir']}"
            return {"running_summary": result["running_summary"] or waiting, "run_dir": result["run_dir"]}

        return await asyncio.to_thread(_plainly, work)

    return server


def _plainly(work: Callable[[], T]) -> T:
    """Only a ToolError's message reaches the caller."""
    try:
        return work()
    except (PaperloopError, OSError) as error:
        raise ToolError(explain(error) if isinstance(error, OSError) else str(error)) from None
