"""Name what the notebook still cannot answer."""

from paperloop.progress import say
from paperloop.research import asks
from paperloop.research.notebook import Question, Step
from paperloop.research.plan import is_new_question
from paperloop.research.workbench import Workbench

SHORT_DIGEST = 900  # characters; a small model loses its way in more


def reflect(bench: Workbench) -> Step:
    notebook = bench.notebook
    for question in notebook.questions:
        question.answered |= question.origin == "topic" and bool(notebook.findings)
    if not notebook.findings:
        return "propose_experiment"
    notes = notebook.digest(bench.model.budget if bench.trusts("evidence") else SHORT_DIGEST)
    asked = [question.text for question in notebook.questions]
    gap = asks.next_gap(bench.model, notebook.focus, notes, asked[1:][-2:])
    if gap and is_new_question(bench, gap, asked):
        notebook.questions.append(Question(text=gap, origin="gap", cycle=notebook.cycle))
        say(f"  gap: {gap}")
    elif gap:
        bench.warn("A gap that the model named was a repeat, off the topic or invented, and was left out.")
    return "propose_experiment"
