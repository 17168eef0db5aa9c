"""From ten unseen PDFs to the first passages, models loaded: python benchmarks/first_answer.py [PAPERQA_PYTHON]"""

import os
import statistics
import subprocess
import sys
from pathlib import Path

import pymupdf
import pypdf
from common import DATA, scratch, timed
from sentence_transformers import SentenceTransformer

from paperloop.library import workers
from paperloop.library.library import Library
from paperloop.settings import Settings

PDFS = sorted((DATA / "papers").glob("*.pdf"))[::4]
QUESTION = "How does the learning rate affect generalization?"


def ours() -> None:
    library = Library(Settings(home=scratch()))
    documents = library.ingest(PDFS)[0]
    assert len(documents) == 10 and len(library.search(QUESTION, list(documents.values()))) == 5


def embed_everything() -> None:
    texts = [" ".join(page.extract_text() for page in pypdf.PdfReader(path).pages) for path in PDFS]
    chunks = [text[at : at + 800] for text in texts for at in range(0, len(text), 800)]
    (plain.encode(chunks) @ plain.encode(QUESTION)).argsort()


def paper_qa(python: str) -> float:
    line = [python, Path(__file__).with_name("paperqa_timer.py"), QUESTION, *PDFS]
    offline = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "HF_HUB_OFFLINE": "1"}
    return float(subprocess.check_output(line, env=offline).split()[-1])


if __name__ == "__main__":
    encoders = Library(Settings(home=scratch())).encoders
    encoders.word_vectors(["loaded"])
    encoders.rerank("loaded", ["loaded"])
    plain = SentenceTransformer(encoders.embedding, local_files_only=True)
    times = []
    for _ in range(3):
        workers.stop_all()  # starting the parsers counts
        times.append(timed(ours))
    own = statistics.median(times)
    others = {
        "PyMuPDF's text alone": timed(lambda: [page.get_text() for path in PDFS for page in pymupdf.open(path)]),
        "pypdf and MiniLM": timed(embed_everything),
    }
    if sys.argv[1:]:
        others["paper-qa"] = paper_qa(sys.argv[1])
    print(f"paperloop: {own:.1f} s for {sum(len(pymupdf.open(path)) for path in PDFS)} pages")
    for name, seconds in others.items():
        print(f"{name}: {seconds:.1f} s, {seconds / own:.2f} times ours")
