import shutil

import pytest

from paperloop.errors import UnreadableError
from paperloop.library.parse import parse
from paperloop.tools import read_paper

READ = {
    "cjk_chinese_report": "归属于上市公司股东的净利润",
    "ligatures_two_column": "Lorem ipsum dolor sit amet, consectetuer adipiscing elit.",
    "line_numbered_transcript": "IN THE SUPREME COURT OF THE UNITED STATES",
    "long_457_pages": "Subversion is a free/open source version control system",
    "owner_password_restricted": "Standard Variable Interest Only Rate",
    "rotated_table": "Alabama",
    "arabic_rotated": "habibi",
    "scan_with_ocr_layer": "Percentage",
}
SCANNED = {"scan_no_text_1page": "He listened some more", "scan_four_orientations": "tracks may be TRANSPOSED"}


@pytest.mark.parametrize(("name", "words"), (READ | SCANNED).items())
def test_odd_pdfs_that_can_be_read(shared, name, words):
    if name in SCANNED and not shutil.which("tesseract"):
        pytest.skip("Tesseract is not installed")
    parsed = parse(shared / f"data/odd_pdfs/{name}.pdf")
    pages = {block.page for block in parsed.blocks if words in block.text}
    assert len(pages) >= (4 if "four" in name else 1)
    assert parsed.ocr == (name in SCANNED)


@pytest.mark.parametrize(
    ("name", "cause"), [("type3_garbage_text", "text layer"), ("user_password_libreoffice", "password")]
)
def test_odd_pdfs_that_cannot(shared, name, cause):
    with pytest.raises(UnreadableError, match=cause):
        parse(shared / f"data/odd_pdfs/{name}.pdf")


def test_a_two_column_paper_is_clean_and_answers(shared):
    path = next((shared / "data/papers").glob("*1502.03167*.pdf"))
    text = " ".join(block.text for block in parse(path).blocks)
    assert "arXiv:1502.03167" not in text and "\ufb01" not in text and "normal- ization" not in text
    assert "Duchi, John" not in text, "a reference is no evidence"
    passages = read_paper(path, "How many fewer training steps does batch normalization need?")
    assert any("14 times fewer" in passage["text"] for passage in passages)


def test_a_word_broken_after_another_word_is_joined(shared):
    path = next((shared / "data/papers").glob("*2004.04906*.pdf"))
    assert "is exceptionally strong" in " ".join(block.text for block in parse(path).blocks)
