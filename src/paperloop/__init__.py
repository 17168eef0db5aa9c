"""A local-first research agent whose every sentence leads to a page."""

__version__ = "0.1.0"
