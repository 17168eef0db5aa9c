"""Progress lines. They go to the `paperloop` logger and to whoever listens in this context."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("paperloop")
_listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def say(message: str, level: int = logging.INFO) -> None:
    # A title from a paper must not be able to send escape codes to the terminal.
    message = "".join(c if c.isprintable() else " " for c in message)
    log.log(level, message)
    if listener := _listener.get():
        listener(message)


def warn(message: str) -> None:
    say(message, logging.WARNING)


@contextmanager
def listening(listener: Callable[[str], None]) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def track(items: Iterable[T], total: int, label: str, every_s: float = 2.0) -> Iterator[T]:
    """Yield `items`, showing a bar and the time left once the work proves slow."""
    started = shown = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - shown >= every_s:
            shown, left = now, (now - started) / done * (total - done)
            bar = ("#" * (20 * done // total)).ljust(20, ".")
            say(f"{label} [{bar}] {done}/{total}, {int(left // 60)}:{int(left % 60):02} left")
