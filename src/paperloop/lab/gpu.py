"""NVIDIA cards, seen through nvidia-smi so that this process takes no memory on them."""

import os
import shutil
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass

from paperloop.progress import say

WAIT_S = 30.0
_SLACK_MB = 256


@dataclass
class Card:
    uuid: str
    name: str
    free_mb: int
    total_mb: int


def cards() -> list[Card]:
    """The cards that this process may use."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=index,uuid,name,memory.free,memory.total", "--format=csv,noheader,nounits"]
    try:
        listing = subprocess.run(query, capture_output=True, text=True, timeout=20, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return []
    allowed = os.environ.get("CUDA_VISIBLE_DEVICES")
    rows = [[cell.strip() for cell in line.split(",")] for line in listing.splitlines()]
    return [
        Card(uuid, name, int(free), int(total))
        for index, uuid, name, free, total in (row for row in rows if len(row) == 5)
        if free.isdigit() and (allowed is None or {index, uuid} & set(allowed.split(",")))
    ]


def visible(card: str | None) -> dict[str, str]:
    chosen = card or os.environ.get("CUDA_VISIBLE_DEVICES")
    return {} if chosen is None else {"CUDA_VISIBLE_DEVICES": chosen}


def make_room(needed_mb: int, unload: Callable[[], str | None]) -> tuple[list[Card], str | None]:
    """The cards with enough free memory, unloading the chat model if none has; else what is wrong."""

    def roomy() -> list[Card]:
        return [card for card in cards() if card.free_mb >= min(needed_mb, 0.8 * card.total_mb)]

    if not cards() or roomy():
        return roomy(), None
    say("The GPU is short of memory; unloading the chat model")
    advice = unload()
    if _wait_for(lambda: bool(roomy())):
        return roomy(), None
    best = max(cards(), key=lambda card: card.free_mb)
    advice = advice or "Another program holds it; nvidia-smi shows which."
    return [], f"The GPU has {best.free_mb} MB free and trials need {needed_mb} MB (gpu_memory_gb). {advice}"


def was_released(before: list[Card]) -> bool:
    was = {card.uuid: card.free_mb for card in before}
    return not before or _wait_for(lambda: all(c.free_mb >= was.get(c.uuid, 0) - _SLACK_MB for c in cards()))


def _wait_for(condition: Callable[[], bool]) -> bool:
    """The driver's readings lag behind an unload."""
    deadline = time.monotonic() + WAIT_S
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.5)
    return met


class Watch:
    """The most memory that a card lost while a trial ran on it."""

    def __init__(self, card: str | None) -> None:
        self.card = card
        self.peak_mb: int | None = None
        self._before = self._free()

    def sample(self) -> None:
        if self._before is not None and (free := self._free()) is not None:
            self.peak_mb = max(self.peak_mb or 0, self._before - free)

    def _free(self) -> int | None:
        return next((card.free_mb for card in cards() if card.uuid == self.card), None) if self.card else None
