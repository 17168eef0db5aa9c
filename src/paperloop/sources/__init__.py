"""Where papers come from: arXiv, the user's files, web engines and MCP servers."""
