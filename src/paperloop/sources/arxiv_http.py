"""The HTTP session that we give the `arxiv` package: paced, timed out, retried and cached."""

import re
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import tenacity
from filelock import FileLock

from paperloop import __version__, files, tls
from paperloop.config import redact
from paperloop.errors import SourceError
from paperloop.progress import say, warn
from paperloop.sources.http import read_capped

SEARCH_GAP_S = 3.0
PDF_GAP_S = 0.25
SILENCE_S = 12.0
GIVE_UP_S = 25.0
CACHE_S = 24 * 3600
MAX_PDF_BYTES = 200 << 20


@dataclass
class Answer:
    """As much of a `requests` response as the package reads."""

    content: bytes
    status_code: int = 200


class OutageError(SourceError):
    """Worth another try."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Session:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.waited_s = 0.0
        self.stale: list[str] = []  # the outages that an expired cache entry bridged
        self._forbidden = False

    def get(self, url: str, **_: Any) -> Answer:
        cached = self.folder / "feeds" / f"{files.digest(url)}.xml"
        if cached.exists() and time.time() - cached.stat().st_mtime < CACHE_S:
            return Answer(cached.read_bytes())
        try:
            files.write(cached, self._retried(url, "search"))
        except OutageError as error:
            if not cached.exists():
                raise
            self.stale.append(f"{error}, so results cached over a day ago were used.")
            warn(self.stale[-1])
        return Answer(cached.read_bytes())

    def download(self, url: str) -> bytes:
        return self._retried(url, "pdf")

    def _retried(self, url: str, kind: str) -> bytes:
        def pause(state: Any) -> float:
            return max(state.outcome.exception().retry_after, SEARCH_GAP_S * 2 ** (state.attempt_number - 1))

        def tell(state: Any) -> None:
            self.waited_s += state.upcoming_sleep
            say(f"  {state.outcome.exception()}; trying again in {state.upcoming_sleep:.0f} s")

        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(OutageError),
            wait=pause,
            stop=tenacity.stop_before_delay(GIVE_UP_S) | tenacity.stop_after_attempt(4),
            before_sleep=tell,
            reraise=True,
        )(self._paced, url, kind)

    def _paced(self, url: str, kind: str) -> bytes:
        """The lock is held for the whole request, since arXiv allows one connection at a time."""
        stamp, gap = self.folder / f"last-{kind}", SEARCH_GAP_S if kind == "search" else PDF_GAP_S
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / "requests.lock"):
            wait = min(gap, max(0, stamp.stat().st_mtime + gap + 0.02 - time.time())) if stamp.exists() else 0
            time.sleep(wait)
            self.waited_s += wait
            stamp.touch()
            try:
                return self._request(url, kind)
            finally:
                stamp.touch()

    def _request(self, url: str, kind: str) -> bytes:
        host = httpx.URL(url).netloc.decode()
        if self._forbidden:
            raise SourceError(f"arXiv ({host}) has refused this machine (HTTP 403), so it is not asked again")
        headers = {"User-Agent": f"paperloop/{__version__}", "Accept": "application/atom+xml, application/pdf, */*"}
        try:
            with httpx.stream(
                "GET", url, headers=headers, timeout=SILENCE_S, follow_redirects=True, verify=tls.context()
            ) as reply:
                body = read_capped(reply, *((10 << 20, 15) if kind == "search" else (MAX_PDF_BYTES, 300)))
        except httpx.HTTPError as error:
            raise OutageError(f"arXiv ({host}) cannot be reached: {redact(str(error)) or 'timed out'}") from None
        status, after = reply.status_code, reply.headers.get("Retry-After", "")
        if status in (406, 429) or status >= 500:
            cause = f"arXiv ({host}) is throttling requests or is down (HTTP {status})"
            raise OutageError(cause, float(after) if after.isdigit() else 0)
        if status != 200:
            self._forbidden = status == 403
            reason = re.search(rb"<summary>(.*?)</summary>", body, re.S)
            detail = f": {reason[1].decode(errors='replace')[:200]}" if reason else ""
            raise SourceError(f"arXiv ({host}) answered HTTP {status}{detail}")
        if kind == "search" and b"</feed>" not in body[-200:]:
            raise OutageError(f"arXiv ({host}) sent a page that is not a result list")
        if kind == "pdf" and not (b"%PDF" in body[:1024] and b"%%EOF" in body[-2048:]):
            raise SourceError(f"arXiv ({host}) sent something other than a whole PDF")
        return body
