from importlib.util import find_spec

from paperloop.cli import flags
from paperloop.errors import missing_extra


def command(config: flags.Config = None) -> None:
    """Serve the three tools and a whole research run over MCP, on stdin and stdout."""
    if not find_spec("mcp"):
        raise missing_extra("mcp", "paperloop mcp")
    from paperloop.mcp_server import build_server

    build_server(config).run()
