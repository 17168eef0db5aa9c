import shutil
import sys

import pymupdf
import pytest

from paperloop.errors import PaperloopError, UnreadableError
from paperloop.library import pdf as parser
from paperloop.library import workers
from paperloop.library.parse import parse, stands_in
from paperloop.tools import read_paper
from support.papers import CO_ADAPTING, TEST_ERROR, THINNED, TOPIC, pdf, scan, typeset

needs_ocr = pytest.mark.skipif(not shutil.which("tesseract"), reason="Tesseract is not installed")


@pytest.fixture
def fresh_workers():
    workers.stop_all()
    yield
    workers.stop_all()


def test_title_sections_pages_and_references(folder):
    parsed = parse(folder / "thinned.pdf")
    assert parsed.title == THINNED.title
    assert [(b.page, b.section, b.text) for b in parsed.blocks[-2:]] == [
        (1, "Abstract", THINNED.abstract),
        (2, "Results", THINNED.body),
    ]
    assert parsed.references == THINNED.references
    assert [stands_in(TEST_ERROR, folder / "thinned.pdf", page) for page in (1, 2, 3)] == [False, True, False]


def test_columns_hyphens_running_heads_and_stamps(tmp_path):
    document = pymupdf.open()
    for number in range(3):
        page = document.new_page()
        page.insert_text((72, 40), "Published at a made-up workshop")
        page.insert_text((300, 800), str(number + 1))
        page.insert_text((30, 500), "arXiv:2101.00001v1 [cs.LG] 2 Jan 2021", rotate=90)
        for row in range(6):  # written across the page, as some programs do
            for x, side in ((50, "left"), (310, "right")):
                text = f"ization and the {side} column has normal-" if row else f"The {side} column opens with normal-"
                page.insert_text((x, 200 + 13 * row), text if row < 5 else "ization at the very end of the column.")
    document.save(tmp_path / "two.pdf")
    first_page = " ".join(block.text for block in parse(tmp_path / "two.pdf").blocks if block.page == 1)

    assert first_page.rindex("left") < first_page.index("right")
    assert first_page.count("normalization") == 10
    assert not {"Published", "arXiv:2101.00001v1", "1"} & set(first_page.split())


def test_a_pdf_that_was_cut_short_and_is_still_readable_says_so(folder, caplog):
    (folder / "thinned.pdf").write_bytes(typeset(THINNED)[:900])
    read_paper(folder, TOPIC)
    assert "thinned.pdf: the PDF is damaged and was repaired" in caplog.text


def test_each_bad_file_is_skipped_with_its_cause_and_the_rest_are_read(folder, caplog, monkeypatch, fresh_workers):
    """Field report 16."""
    monkeypatch.setenv("PATH", "")
    bad = {
        "cut.pdf": (typeset(THINNED)[:300], "damaged|no text"),
        "empty.pdf": (b"", "damaged"),
        "page.pdf": (b"<html>Sign in</html>", "not a PDF"),
        "scan.pdf": (scan(typeset(THINNED)), "install Tesseract"),
        "locked.pdf": (pdf([("Secret", 10)], user_pw="x", encryption=pymupdf.PDF_ENCRYPT_AES_256), "password"),
        "garbled.pdf": (pdf([("#$% 3&( !*+ ,-/ :;< " * 30, 10)]), "text layer"),
    }
    for name, (content, _) in bad.items():
        (folder / name).write_bytes(content)

    assert {passage["source"] for passage in read_paper(folder, TOPIC)} == {"thinned.pdf", "noisy.pdf"}
    for name, (_, cause) in bad.items():
        assert f"Skipped {name}" in caplog.text
        with pytest.raises(PaperloopError, match=f"{name}: .*({cause})"):
            read_paper(folder / name, TOPIC)


@needs_ocr
def test_a_scan_is_read_and_marked(tmp_path):
    (tmp_path / "scan.pdf").write_bytes(scan(typeset(THINNED)))
    best = read_paper(tmp_path / "scan.pdf", TOPIC)[0]
    assert CO_ADAPTING in best["text"]
    assert best["ocr"]


@pytest.mark.parametrize("fault", ["os.abort()", "time.sleep(60)"])
def test_a_parser_that_crashes_or_hangs_costs_one_paper(folder, library, monkeypatch, fresh_workers, fault):
    faulty = (
        "import os, time\nfrom paperloop.library import pdf, workers\nsound = pdf.parse\n"
        f"pdf.parse = lambda path: {fault} if path.endswith('noisy.pdf') else sound(path)\nworkers._serve()"
    )
    monkeypatch.setattr(workers, "COMMAND", [sys.executable, "-c", faulty])
    monkeypatch.setattr(workers, "TIMEOUT_S", 5)
    documents, skipped = library.ingest(sorted(folder.iterdir()))
    assert list(documents) == [folder / "thinned.pdf"]
    assert "crashed or took over" in skipped[folder / "noisy.pdf"]


def test_surrogate_halves_are_cleaned_at_extraction(folder, monkeypatch):
    """Field report 17."""
    monkeypatch.setattr(parser, "_span_text", lambda _: "The variance \ud835 stays flat.")
    assert "The variance stays flat." in str(parser.parse(str(folder / "noisy.pdf"))["blocks"])


def test_too_many_pages(tmp_path):
    (tmp_path / "long.pdf").write_bytes(pdf(*[[]] * (parser.MAX_PAGES + 1)))
    with pytest.raises(UnreadableError, match="2001 pages and the limit is 2000"):
        parse(tmp_path / "long.pdf")


def test_a_chain_of_hyphens_keeps_the_one_at_the_end_of_a_line(tmp_path):
    document = pymupdf.open()
    lines = "We find that the plain method has orders-\nof-magnitude worse error than the state-of-\nthe-art one."
    document.new_page().insert_text((72, 200), lines)
    document.save(tmp_path / "chain.pdf")
    assert [block.text for block in parse(tmp_path / "chain.pdf").blocks] == [lines.replace("\n", "")]
