import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from paperloop.records import Paper
from paperloop.report import bibtex
from paperloop.report.render import escape_markdown
from support.papers import CO_ADAPTING, TOPIC
from support.runs import research

HOSTILE = r"<script>document.title='taken'</script> ![x](x.png) \input{x} 50% $a_b^c & #1 }{ ~ Ünal 深度"


@given(st.lists(st.sampled_from([*"\\`*_[]()<>!#&;|~$-+=.1a ", "amp", "<b>", "\n"]), min_size=1).map("".join))
def test_any_text_stays_text_in_markdown(text):
    text = f"{text} end"
    opening, inline, _ = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(escape_markdown(text))
    assert opening.type == "paragraph_open"
    assert [(child.type, child.content) for child in inline.children] == [("text", " ".join(text.split()))]


def test_the_bibliography_compiles_whatever_the_titles():
    if not shutil.which("bibtex"):
        pytest.skip("LaTeX is not installed")
    papers = [
        Paper(id="2101.00001", title=HOSTILE, authors=["Zoë O'Neil, Jr.", "A and B"], published="2021-01-02"),
        Paper(id="math/9404236", title="Twin", authors=["Zoë O'Neil, Jr."], published="2021-01-02"),
        Paper(id="my_notes #1.md", title="深度", origin="local"),
        Paper(id="http://127.0.0.1/a_b?c=50%&d={", title="Page", origin="web", url="http://127.0.0.1/a_b?c=50%&d={"),
    ]
    Path("references.bib").write_text(bibtex.entries(papers))
    body = r"\nocite{*}\bibliographystyle{plain}\bibliography{references}"
    Path("main.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "main"]
    for step in (latex, ["bibtex", "main"], latex):
        done = subprocess.run(step, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout
    assert Path("main.bbl").read_text().count(r"\bibitem") == 4


@pytest.fixture
def page():
    api = pytest.importorskip("playwright.sync_api")
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser).new_page(offline=True)


@pytest.fixture
def html(ollama, folder, script, tmp_path):
    note = "We find that neural networks with few labels overfit less under dropout, because no unit can be relied on."
    (folder / "note.md").write_text(f"# `{HOSTILE}`\n\n{note}")
    run = research(f"{TOPIC} <img src=x.png>", papers=[folder], experiment=script)
    assert "note.md" in run.cited
    return Path(shutil.copy(run.path / "report.html", tmp_path / "alone.html"))


def test_the_html_stands_alone_and_shows_a_citation_on_its_page(html, page):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(html.as_uri())
    assert requests == [html.as_uri()]
    assert page.locator("script").count() == 0 and "<script>" in page.inner_text("ol")
    assert page.get_by_alt_text("Each seed's result").evaluate("image => image.naturalWidth") > 400

    proof = page.locator(".proof", has_text=CO_ADAPTING)
    assert not proof.is_visible()
    page.locator(f'a.cite[href="#{proof.get_attribute("id")}"]').first.click()
    assert proof.locator("img").is_visible()
    assert proof.locator("header a").last.get_attribute("href").endswith(".pdf#page=1")
    proof.get_by_text("Close").click()
    assert not proof.is_visible()

    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.emulate_media(media="print")
    assert proof.is_visible()
