"""Ingest, queries and memory from 400 to 4,000 PDFs: python benchmarks/large_library.py"""

import gzip
import json
import random
import resource
import statistics
from functools import partial
from itertools import islice
from pathlib import Path

import pymupdf
from common import DATA, rows, scratch, timed

from paperloop.library import workers
from paperloop.library.library import Library
from paperloop.research.tasks import read_paper
from paperloop.settings import Settings

SIZES = (400, 4000)


def make(count: int) -> list[Path]:
    """Each is a SciFact abstract, and then the text of two pages drawn from the real papers."""
    folder, dice = scratch(), random.Random(0)
    pages = [page.get_text() for path in sorted((DATA / "papers").glob("*.pdf")) for page in pymupdf.open(path)]
    with gzip.open(DATA / "scifact/corpus.jsonl.gz", "rt") as corpus:
        for number, paper in enumerate(map(json.loads, islice(corpus, count))):
            document = pymupdf.open()
            for text in (f"{paper['title']} {' '.join(paper['abstract'])}", *dice.sample(pages, 2)):
                document.new_page().insert_textbox((50, 70, 545, 780), " ".join(text.split())[:5000], fontsize=8)
            document.save(folder / f"{number:04}.pdf")
    return sorted(folder.iterdir())


def measure(paths: list[Path], extra: Path) -> dict[str, float]:
    settings, folder = Settings(home=scratch()), scratch()
    for path in paths:
        (folder / path.name).hardlink_to(path)
    library, files = Library(settings), sorted(folder.iterdir())
    ingest = timed(lambda: library.ingest(files))
    documents = list(library.ingest(files)[0].values())
    text = sum(len(chunk.text) for document in documents for chunk in library.store.chunks(document.id))
    questions = [case["question"] for case in rows(DATA / "questions.jsonl")[::4]]
    library.search("loaded", documents)
    asked = [timed(partial(read_paper, settings, [folder], question, 5)) for question in questions]
    added = timed(lambda: library.ingest([*files, extra]))
    return {"text, MB": text / 1e6, "ingest, s": ingest, "query, s": statistics.median(asked), "one more, s": added}


if __name__ == "__main__":
    *paths, extra = make(SIZES[-1] + 1)
    small, large = (measure(paths[:size], extra) for size in SIZES)
    for name in small:
        print(f"{name}: {small[name]:.2f} → {large[name]:.2f}, {large[name] / small[name]:.2f} times")
    workers.stop_all()
    own = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    parser = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(f"peak memory, with {workers.COUNT} parsers: at most {(own + workers.COUNT * parser) / 2**20:.2f} GB")
