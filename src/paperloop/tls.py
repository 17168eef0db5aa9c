"""One TLS context for all requests. httpx would spend a tenth of a second on a new one for each."""

import ssl
from functools import cache

import httpx


@cache
def context() -> ssl.SSLContext:
    return httpx.create_ssl_context()
