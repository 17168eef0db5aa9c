"""An MCP server with a search tool and a fetch tool, on stdio."""

from mcp.server.mcpserver import MCPServer

FACT = "Dropout reduces overfitting in neural networks by keeping units from relying on each other."


def web_search(query: str) -> list[dict[str, str]]:
    return [{"url": "http://127.0.0.1:1/dropout", "title": "On dropout and overfitting", "snippet": query}]


def fetch(url: str) -> str:
    return FACT


if __name__ == "__main__":
    server = MCPServer("source")
    server.add_tool(web_search)
    server.add_tool(fetch)
    server.run()
