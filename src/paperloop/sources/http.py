"""Replies of bounded size and time, and fetching from the open web only."""

import ipaddress
import socket
import time
from dataclasses import dataclass

import httpx

from paperloop import __version__, tls
from paperloop.errors import SourceError

MAX_PAGE_BYTES = 5 << 20
MAX_PDF_BYTES = 50 << 20
DEADLINE_S = 30.0
MAX_REDIRECTS = 5


class PrivateAddressError(SourceError):
    pass


@dataclass
class Page:
    url: str
    content: bytes
    media_type: str


def read_capped(reply: httpx.Response, max_bytes: int, seconds: float) -> bytes:
    body, deadline = bytearray(), time.monotonic() + seconds
    for piece in reply.iter_bytes():
        body += piece
        if len(body) > max_bytes:
            raise SourceError(f"the reply is over the limit of {max_bytes >> 20} MB")
        if time.monotonic() > deadline:
            raise SourceError(f"the reply took over {seconds:g} s")
    return bytes(body)


def is_public(address: str) -> bool:
    parsed = ipaddress.ip_address(address.partition("%")[0])
    parsed = getattr(parsed, "ipv4_mapped", None) or parsed
    return parsed.is_global and not parsed.is_multicast


def get_page(address: str, allow_private: bool) -> Page:
    """Follow redirects by hand, so that every hop is checked."""
    try:
        url = httpx.URL(address)
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https"):
                raise SourceError("it is not a web address")
            # Connecting to the address that was checked leaves no time for the name to be re-pointed.
            target = url if allow_private else url.copy_with(host=_public_address(url))
            headers = {"Host": url.netloc.decode(), "User-Agent": f"Mozilla/5.0 (compatible; paperloop/{__version__})"}
            named = {"sni_hostname": url.raw_host.decode()}
            with (
                httpx.Client(timeout=DEADLINE_S / 2, verify=tls.context()) as client,
                client.stream("GET", target, headers=headers, extensions=named) as reply,
            ):
                if reply.has_redirect_location:
                    url = url.join(reply.headers["Location"])
                    continue
                if not reply.is_success:
                    raise SourceError(f"the site answered HTTP {reply.status_code}")
                media_type = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
                limit = MAX_PAGE_BYTES if media_type.startswith("text/") else MAX_PDF_BYTES
                return Page(str(url), read_capped(reply, limit, DEADLINE_S), media_type)
    except (httpx.HTTPError, httpx.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise SourceError(f"the site cannot be reached: {error}") from None
    raise SourceError(f"it redirects more than {MAX_REDIRECTS} times")


def require_public(address: str) -> None:
    """For a page that something else will fetch."""
    try:
        _public_address(httpx.URL(address))
    except (httpx.InvalidURL, socket.gaierror, UnicodeError) as error:
        raise SourceError(f"the site cannot be reached: {error}") from None


def _public_address(url: httpx.URL) -> str:
    found = [str(info[4][0]) for info in socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)]
    if not all(map(is_public, found)):
        raise PrivateAddressError("it leads to a private address; set PAPERLOOP_ALLOW_PRIVATE_URLS to fetch it")
    return min(found, key=lambda address: ":" in address)  # IPv4 first
