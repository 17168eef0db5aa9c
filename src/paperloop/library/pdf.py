"""Everything that touches PyMuPDF. It runs in a worker process: see `workers`."""

import base64
import re
import shutil
import subprocess
from dataclasses import asdict
from typing import Any

import pymupdf

from paperloop.errors import UnreadableError
from paperloop.library.layout import Box, Line, arrange, in_reading_order
from paperloop.text import SUPERSCRIPTS, clean, squash

MAX_PAGES = 2000
MAX_OCR_PAGES = 60
_FLAGS = pymupdf.TEXT_MEDIABOX_CLIP | pymupdf.TEXT_PRESERVE_WHITESPACE
_RAISED = str.maketrans("0123456789−", SUPERSCRIPTS + "⁻")


def parse(path: str) -> dict[str, Any]:
    with _open(path) as document:
        pages, lost = [], []
        ocr = tried = 0
        for number in range(document.page_count):
            try:
                boxes, scanned = _read_page(document[number], may_ocr=tried < MAX_OCR_PAGES)
            except UnreadableError as error:
                boxes, scanned = [], False
                lost.append((number + 1, str(error)))
            except Exception as error:  # MuPDF raises many unrelated types; one page is not the paper
                boxes, scanned = [], False
                lost.append((number + 1, f"the PDF is damaged ({error}); get a fresh copy"))
            pages.append(boxes)
            ocr += scanned and bool(boxes)
            tried += scanned
        garbled = sum("text layer" in cause for _, cause in lost)
        if not any(pages) or garbled > len(pages) / 2:
            raise UnreadableError(lost[0][1] if lost else "it holds no text")
        parsed = arrange(pages)
        if not parsed.blocks:
            raise UnreadableError("it holds no text but headings")
        stated = clean(document.metadata.get("title") or "")  # often a file name or "Untitled"
        parsed.title = parsed.title or (stated if " " in stated else "")
        parsed.ocr = ocr > 0
        if document.is_repaired:
            parsed.notes.append("the PDF is damaged and was repaired, so parts of it may be missing")
        if lost:
            parsed.notes.append(f"{len(lost)} page(s) left out, the first being {lost[0][0]}: {lost[0][1]}")
        return asdict(parsed)


def page_texts(path: str, page: int, ocr: bool) -> list[str]:
    """The page as stored and in reading order, uncleaned, for checking quotes against."""
    with _open(path) as document:
        if not 1 <= page <= document.page_count:
            return []
        sheet = document[page - 1]
        boxes = _read_page(sheet, may_ocr=True)[0] if ocr else _boxes(sheet)
        return [sheet.get_text(flags=_FLAGS), " ".join(box.text for box in in_reading_order(boxes))]


def picture(path: str, page: int, quote: str) -> str | None:
    """A base64 PNG of the part of the page around `quote`, highlighted."""
    with _open(path) as document:
        sheet = document[page - 1]
        found = [(word, squash(word[4])) for word in sheet.get_text("words", flags=_FLAGS)]
        start = "".join(letters for _, letters in found).replace("-", "").find(squash(quote).replace("-", ""))
        if start < 0:
            return None
        end, at = start + len(squash(quote).replace("-", "")), 0
        lines: dict[tuple[int, int], Any] = {}
        for word, letters in found:
            after = at + len(letters.replace("-", ""))
            if at < end and after > start:
                lines[word[5:7]] = lines.get(word[5:7], pymupdf.Rect(word[:4])) | word[:4]
            at = after
        area = pymupdf.Rect()
        for rectangle in lines.values():
            sheet.add_highlight_annot(rectangle)
            area |= rectangle
        for block in sheet.get_text("blocks", flags=_FLAGS):
            if area.intersects(block[:4]):
                area.x0, area.x1 = min(area.x0, block[0]), max(area.x1, block[2])
        clip = (pymupdf.Rect(area.x0 - 8, area.y0 - 40, area.x1 + 8, area.y1 + 40)) * sheet.rotation_matrix
        return base64.b64encode(sheet.get_pixmap(clip=clip & sheet.rect, dpi=130).tobytes("png")).decode()


def _open(path: str) -> Any:
    try:
        document = pymupdf.open(path, filetype="pdf")
    except RuntimeError:
        raise UnreadableError("it is damaged or not a PDF; get a fresh copy") from None
    if document.needs_pass:
        raise UnreadableError("it needs a password; save a copy without one")
    if not document.is_pdf or not document.page_count:
        raise UnreadableError("it is damaged or not a PDF; get a fresh copy")
    if document.page_count > MAX_PAGES:
        raise UnreadableError(f"it has {document.page_count} pages and the limit is {MAX_PAGES}; split it")
    return document


def _read_page(page: Any, may_ocr: bool) -> tuple[list[Box], bool]:
    boxes = _boxes(page)
    text = " ".join(box.text for box in boxes)
    if is_garbage(text):
        raise UnreadableError("its text layer is unreadable; run OCR on it (ocrmypdf --force-ocr)")
    pictured = sum(abs(pymupdf.Rect(image["bbox"])) for image in page.get_image_info()) if len(text) <= 40 else 0
    if pictured < abs(page.rect) / 4:  # a logo on a nearly empty page is no scan
        return boxes, False
    if not shutil.which("tesseract"):
        raise UnreadableError("it is a scan without text; install Tesseract to read it")
    if not may_ocr:
        raise UnreadableError(f"it is a scan, and OCR stops after {MAX_OCR_PAGES} pages; use ocrmypdf")
    # Tesseract's own command finds the page's orientation; PyMuPDF's binding does not.
    image = page.get_pixmap(dpi=250, colorspace="gray").tobytes("png")
    command = ["tesseract", "-", "-", "--psm", "1", "--dpi", "250"]
    read = subprocess.run(command, input=image, capture_output=True, timeout=60, check=True).stdout.decode()
    paragraphs = [[clean(line) for line in part.splitlines()] for part in read.split("\n\n")]
    boxes = [Box([Line(t, 10, False, (0.1, 0.5, 0.9, 0.5)) for t in lines if t]) for lines in paragraphs]
    return [box for box in boxes if box.lines and not is_garbage(box.text)], True


def is_garbage(text: str) -> bool:
    """Whether a text layer maps glyphs to the wrong characters."""
    text = re.sub(r"(?:[._-] ?){4,}", " ", text)  # the leaders of a table of contents
    tokens = text.split()
    if len("".join(tokens)) < 80:
        return False
    unmapped = len(re.findall("[\ufffd\ue000-\uf8ff]", text)) / len(text)
    if unmapped > 0.25:
        return True
    sound = re.compile(r"\W*([^\W\d_]{2,}(?:[-'’/][^\W_]+)*|\d[\d.,:/%-]*)\W*")
    latin = re.findall(r"[A-Za-z]{4,}", text)
    odd = sum(bool(re.search(r"[a-z][A-Z].*[a-z][A-Z]|^[^aeiouyAEIOUY]+$", word)) for word in latin)
    foreign = len(re.findall(r"[\u0590-\u1fff\u3040-\ud7af]", text)) / len(text)
    wordlike = sum(len(word[1]) for word in map(sound.fullmatch, tokens) if word) / len("".join(tokens))
    return foreign < 0.2 and (wordlike < 0.2 or (len(latin) > 20 and odd > 0.5 * len(latin)))


def _boxes(page: Any) -> list[Box]:
    content = page.get_text("dict", flags=_FLAGS)
    width, height = content["width"], content["height"]
    lines = [line for block in content["blocks"] for line in block["lines"]]
    upright = sum(len(line["spans"]) for line in lines if line["dir"][0] > 0.9) * 2 >= len(lines)
    numbers = [line for line in lines if _is_line_number(line, width)]
    skipped = {id(line) for line in numbers} if len(numbers) >= 15 else set()
    boxes = []
    for block in content["blocks"]:
        kept = []
        for line in block["lines"]:
            if id(line) in skipped or (upright and line["dir"][0] < 0.9):  # sideways: a margin stamp
                continue
            spans = line["spans"]
            if text := clean("".join(_span_text(span) for span in spans)):
                x0, y0, x1, y1 = line["bbox"]
                # Small capitals are set in two sizes, of which the larger is the line's own.
                main = max(spans, key=lambda span: span["size"] if text.isupper() else len(span["text"]))
                size = round(main["size"], 1)
                bold = all(span["flags"] & 16 for span in spans if span["text"].strip())
                kept.append(Line(text, size, bold, (x0 / width, y0 / height, x1 / width, y1 / height)))
        if kept:
            boxes.append(Box(kept))
    return boxes


def _span_text(span: dict[str, Any]) -> str:
    """Keep raised digits raised, so that 10⁶ does not read as 106."""
    text: str = span["text"]
    return text.translate(_RAISED) if span["flags"] & 1 and re.fullmatch(r" ?−?\d{0,2} ?", text) else text


def _is_line_number(line: dict[str, Any], width: float) -> bool:
    in_margin = line["bbox"][2] < 0.2 * width or line["bbox"][0] > 0.9 * width
    return in_margin and "".join(span["text"] for span in line["spans"]).strip().isdigit()
