"""Configured MCP servers as a source: one tool to search, and perhaps one to fetch."""

import asyncio
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from paperloop.errors import SourceError, UsageError, missing_extra
from paperloop.records import Paper
from paperloop.settings import McpServer, Settings
from paperloop.sources.http import MAX_PAGE_BYTES, require_public
from paperloop.sources.web import Web, from_results, page_paper

TIMEOUT_S = 60.0


class Mcp(Web):
    name = "mcp"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if not settings.mcp_servers or not all(s.command or s.url for s in settings.mcp_servers.values()):
            raise UsageError("The mcp source needs [mcp_servers.NAME], with a command or a url, in the config file.")

    def search(self, query: str, limit: int) -> list[Paper]:
        papers, faults, searched = [], [], False
        for name, server in self.settings.mcp_servers.items():
            try:
                if (parts := _call(name, server, "search", query)) is not None:
                    papers += [paper for part in parts for paper in _results(part)]
                    searched = True
            except SourceError as error:
                faults.append(str(error))
        if not papers and (faults or not searched):
            raise SourceError("; ".join(faults) or "No MCP server has a search tool. Name one as search_tool")
        return papers[:limit]

    def content(self, url: str) -> bytes | str:
        if not self.settings.allow_private_urls:
            require_public(url)
        for name, server in self.settings.mcp_servers.items():
            with suppress(SourceError):
                if parts := _call(name, server, "fetch", url):
                    return "\n\n".join(parts)[:MAX_PAGE_BYTES]
        return super().content(url)


def _results(text: str) -> list[Paper]:
    """Servers answer with JSON, or with a paragraph for each result."""
    with suppress(ValueError):
        data = json.loads(text)
        listed = data.get("results") or data.get("result") or [data] if isinstance(data, dict) else data
        return from_results(listed if isinstance(listed, list) else [])
    papers = []
    for paragraph in re.split(r"\n\s*\n", text):
        if link := re.search(r"https?://[^\s<>\[\])\"]+", paragraph):
            lines = [re.sub(r"^\W*(\d+\.|\w+:) ", "", line) for line in paragraph.replace(link[0], "").splitlines()]
            papers.append(page_paper(link[0], lines[0], " ".join(lines[1:])))
    return papers


def _call(name: str, server: McpServer, purpose: str, value: str) -> list[str] | None:
    """The tool's text, or None if the server has no tool for that purpose."""
    try:
        from mcp import Client, StdioServerParameters, stdio_client
    except ImportError:
        raise missing_extra("mcp", "An MCP source") from None

    async def talk() -> Any:
        with Path(os.devnull).open("w") as silence:
            target: Any = server.url
            if server.command:
                env = {key: secret.get_secret_value() for key, secret in server.env.items()}
                started = StdioServerParameters(command=server.command[0], args=server.command[1:], env=env)
                target = stdio_client(started, errlog=silence)
            async with asyncio.timeout(TIMEOUT_S), Client(target) as client:
                named = getattr(server, f"{purpose}_tool")
                for tool in (await client.list_tools()).tools:
                    if tool.name == named or (not named and purpose in tool.name.lower()):
                        schema = tool.input_schema
                        argument = (schema.get("required") or list(schema["properties"]))[0]
                        return await client.call_tool(tool.name, {argument: value})
        return None

    try:
        with ThreadPoolExecutor(1) as pool:  # the caller's thread may already run a loop, as in Jupyter
            result = pool.submit(asyncio.run, talk()).result()
    except Exception as error:  # the SDK wraps every kind of failure in exception groups
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        raise SourceError(f"The MCP server {name} failed ({error!r}). Check its command or url") from None
    if result is None:
        return None
    parts = [part.text for part in result.content if part.type == "text"]
    if result.is_error:
        raise SourceError(f"The MCP server {name} reported: {' '.join(parts)[:200]}")
    return parts
