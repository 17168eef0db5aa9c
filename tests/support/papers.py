"""Made-up papers, and an arXiv that serves them."""

import re
from dataclasses import dataclass
from functools import cache
from xml.sax.saxutils import escape

import pymupdf

from support.server import Response, Server

TOPIC = "Why does dropout reduce overfitting in neural networks?"

# Each finding, and what a capable model makes of it.
REWORDED = {
    "Dropout reduces overfitting in neural networks because it prevents hidden units from co-adapting.": (
        "By preventing co-adaptation among hidden units, dropout reduces how much neural networks overfit."
    ),
    "Dropout lowers the test error of a large neural network from 9.4% to 7.1% on handwritten digits.": (
        "On handwritten digits, the test error of a big network falls from 9.4% to 7.1% under dropout."
    ),
    "Dropout acts as an average over many thinned networks, which reduces the variance of predictions.": (
        "Predictions have lower variance under dropout, since it averages many thinned networks."
    ),
    "The noise that dropout injects penalizes large weights and thereby reduces overfitting.": (
        "Overfitting is reduced as large weights are penalized by dropout's noise."
    ),
    "Dropout gives accuracy comparable to weight decay when the training set is very large.": (
        "With a very large training set, weight decay and dropout reach similar accuracy."
    ),
}
CO_ADAPTING, TEST_ERROR, AVERAGE, NOISE, COMPARABLE = REWORDED
OPEN = "It remains unclear why dropout reduces overfitting less in convolutional networks."


@dataclass(frozen=True)
class Made:
    id: str
    title: str
    authors: tuple
    abstract: str
    body: str
    references: str = "Nobody. An unpublished manuscript, 1999."


THINNED = Made(
    "2101.00001",
    "Dropout and Overfitting in Neural Networks",
    ("Ada Alder", "Bo Birch", "Cy Cedar"),
    f"{CO_ADAPTING} {AVERAGE}",
    f"{TEST_ERROR} {OPEN}",
    "Eli Elm. Masks that regularize. arXiv:2003.00004, 2020.",
)
NOISY = Made(
    "2102.00002",
    "Dropout as Noise that Regularizes Neural Networks",
    ("Di Dogwood",),
    NOISE,
    f"{COMPARABLE} A drawback of dropout is that training takes longer to converge in deep networks.",
)
SCHOOL = Made(
    "2103.00003",
    "Dropout from Rural Schools in Wet Seasons",
    ("Fay Fir",),
    "Pupils in flooded villages leave school more often during the wet season than in dry months.",
    "Bridges over the larger rivers keep attendance steady throughout the whole school year.",
)
MASKS = Made(
    "2003.00004",
    "Masks that Regularize",
    ("Eli Elm", "Gus Gum"),
    "Random dropout masks keep a neural network from memorizing its training examples, and so from overfitting.",
    "Randomly masking units, known as dropout, reduces overfitting most when training data are scarce.",
)
PAPERS = (THINNED, NOISY, SCHOOL, MASKS)


def pdf(*pages, **saving):
    """Each page is a list of (text, font size)."""
    document = pymupdf.open()
    for parts in pages:
        page, top = document.new_page(), 90
        for text, size in parts:
            spare = page.insert_textbox((72, top, 520, 760), text, fontsize=size)
            top = 760 - spare + 14
    return document.tobytes(no_new_id=True, **saving)


@cache
def typeset(paper):
    return pdf(
        [(paper.title, 17), (", ".join(paper.authors), 10), ("Abstract", 13), (paper.abstract, 10)],
        [("2 Results", 13), (paper.body, 10), ("References", 13), (paper.references, 10)],
    )


def scan(content):
    """The same pages as pictures."""
    document = pymupdf.open()
    for page in pymupdf.open(stream=content):
        document.new_page().insert_image(page.rect, pixmap=page.get_pixmap(dpi=150, colorspace="gray"))
    return document.tobytes(deflate=True)


def feed(papers):
    entries = "".join(
        f"<entry><id>http://arxiv.org/abs/{p.id}v1</id><title>{escape(p.title)}</title>"
        f"<summary>{escape(p.abstract)}</summary><updated>20{p.id[:2]}-01-02T00:00:00Z</updated>"
        f"<published>20{p.id[:2]}-01-02T00:00:00Z</published>"
        + "".join(f"<author><name>{escape(name)}</name></author>" for name in p.authors)
        + f'<link href="https://arxiv.org/pdf/{p.id}v1" rel="related" title="pdf"/>'
        '<arxiv:primary_category term="cs.LG"/><category term="cs.LG"/></entry>'
        for p in papers
    )
    return (
        '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:arxiv="http://arxiv.org/schemas/atom" '
        f'xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/"><opensearch:totalResults>{len(papers)}'
        "</opensearch:totalResults><opensearch:itemsPerPage>25</opensearch:itemsPerPage>"
        f"<opensearch:startIndex>0</opensearch:startIndex>{entries}</feed>"
    )


class Arxiv(Server):
    """`files` replaces a paper's PDF. MASKS can be reached only by its id."""

    def __init__(self, papers=PAPERS):
        self.papers, self.files = list(papers), {}
        super().__init__()

    def answer(self, request):
        if request.path.startswith("/pdf/"):
            paper = next((p for p in self.papers if p.id in request.path), None)
            return self.files.get(paper.id) or typeset(paper) if paper else Response(status=404)
        if ids := request.query.get("id_list"):
            return feed([paper for paper in self.papers if paper.id in ids])
        query = request.query["search_query"]
        terms, matches = re.findall(r'all:"?([\w ]+?)"?(?: AND| OR|\)|$)', query), any if " OR " in query else all
        found = (p for p in self.papers if matches(t in f"{p.title} {p.abstract}".lower() for t in terms))
        return feed([paper for paper in found if paper is not MASKS])

    @property
    def queries(self):
        return [r.query["search_query"] for r in self.requests if r.query.get("search_query")]

    @property
    def downloads(self):
        return [request.path for request in self.requests if request.path.startswith("/pdf/")]
