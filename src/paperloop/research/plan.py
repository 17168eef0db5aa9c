"""Decide what each cycle looks for."""

from paperloop.progress import say
from paperloop.research import asks, wording
from paperloop.research.keywords import keywords
from paperloop.research.notebook import Question, Step
from paperloop.research.workbench import Workbench
from paperloop.sources.base import Wanted
from paperloop.text import overlap


def generate_queries(bench: Workbench) -> Step:
    notebook = bench.notebook
    cycle = notebook.completed + 1
    say(f"Cycle {cycle} of {bench.settings.cycles}")
    if cycle == 1:
        notebook.questions = _split(bench)
    waiting = [q for q in notebook.questions if not q.pursued and not q.answered]
    # The newest gap comes first, since it knows the last experiment's result.
    pursued = waiting[:1] if cycle == 1 else sorted(waiting, key=lambda question: -question.cycle)[:2]
    wanted = [item for question in pursued for item in wanted_for(bench, question.text, both=cycle == 1)]
    if cycle > 1 and len(wanted) < 2 and (liked := next((r for r in notebook.relevant if not r.pursued), None)):
        wanted.append(Wanted(question=liked.paper.title, terms=keywords(liked.paper.title)))
        liked.pursued = True
    for question in pursued:
        question.pursued = cycle
        say(f"  pursuing: {question.text}")
    notebook.cycle, notebook.wanted = cycle, wanted
    return "search"


def wanted_for(bench: Workbench, question: str, both: bool = False) -> list[Wanted]:
    """The model's terms if they are to the point, else the question's own words; or `both`."""
    own = Wanted(question=question, terms=keywords(question))
    if not bench.settings.engines:
        return [own]
    terms = [t for t in asks.search_terms(bench.model, question) or [] if _is_term(bench, t, question)]
    if not terms or bench.library.closeness(question, [" ".join(terms)])[0] < 0.5:
        return [own]
    return [*([own] if both else []), Wanted(question=question, terms=terms)]


def _is_term(bench: Workbench, term: str, question: str) -> bool:
    known = f"{question} {bench.notebook.known_text()}"
    # A term may bring a new word, which is its use. A name set in a phrase is an attribution.
    plain = term.lower() if term.istitle() or " " not in term else term
    invented = wording.invention(plain, known, bench.library.encoders.is_common)
    return 0 < len(term.split()) <= 3 and not invented


def _split(bench: Workbench) -> list[Question]:
    topic = bench.notebook.focus
    letters = [c for c in topic if c.isalpha()]
    if "arxiv" in bench.settings.engines and sum(c.isascii() for c in letters) < len(letters) / 2:
        english = asks.in_english(bench.model, topic)
        if english and english.isascii() and not wording.invented_numbers(english, topic) and bench.trusts("claims"):
            topic = bench.notebook.restated = english[:400]
    questions = [Question(text=topic, origin="topic", cycle=1)]
    # A model that cannot keep a sentence's meaning cannot be left to give the report its headings.
    for text in asks.sub_questions(bench.model, topic) if bench.trusts("claims") else []:
        if is_new_question(bench, text, [question.text for question in questions]):
            questions.append(Question(text=text, origin="model", cycle=1))
    return questions


def is_new_question(bench: Workbench, text: str, asked: list[str]) -> bool:
    """On the topic, not asked before in other words, and with nothing invented in it."""
    notebook = bench.notebook
    if not wording.is_sentence(text, "?") or len(text) > 220 or ". " in text or "? " in text:
        return False
    if wording.invention(text, notebook.known_text(), bench.library.encoders.is_common):
        return False
    closeness = bench.library.closeness(text, [notebook.focus, *asked])
    reworded = any(close > 0.8 and overlap(text, old) > 0.6 for close, old in zip(closeness[1:], asked, strict=True))
    return bool(closeness[0] > 0.3 and closeness.max() < 0.88 and not reworded)
