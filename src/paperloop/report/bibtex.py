"""references.bib."""

from urllib.parse import quote

from pylatexenc.latexencode import UnicodeToLatexEncoder

from paperloop.records import Paper
from paperloop.text import slug

_encoder = UnicodeToLatexEncoder(unknown_char_policy="replace", unknown_char_warning=False)


def _latex(text: str) -> str:
    # BibTeX counts braces even when they are escaped.
    return _encoder.unicode_to_latex(text.replace("{", "(").replace("}", ")"))


def entries(sources: list[Paper]) -> str:
    keys: set[str] = set()
    written = []
    for paper in sources:
        name = paper.authors[0].split()[-1] if paper.authors else paper.title
        key = (slug(name, 20) or "source") + paper.published[:4]
        while key in keys:
            key += "b"
        keys.add(key)
        authors = [f"{{{_latex(a)}}}" if "," in a or " and " in a else _latex(a) for a in paper.authors]
        url = quote(paper.url or "", safe=":/?&=%+,;~")
        fields = {
            "title": f"{{{_latex(paper.title)}}}",
            "author": " and ".join(authors),
            "key": "" if authors else key,
            "year": paper.published[:4],
            "eprint": paper.id if paper.origin == "arxiv" else "",
            "archivePrefix": "arXiv" if paper.origin == "arxiv" else "",
            "howpublished": _latex(f"arXiv:{paper.id}" if paper.origin == "arxiv" else paper.id),
            "url": url,
        }
        body = "".join(f"  {field} = {{{value}}},\n" for field, value in fields.items() if value)
        written.append(f"@misc{{{key},\n{body}}}\n")
    return "\n".join(written)
