from support.models import Capable
from support.runs import research

GAP = "Which dropout rate suits recurrent networks?"


def test_the_first_of_two_questions_is_the_gap(ollama, folder):
    ollama.brain = Capable()
    ollama.brain.reflect = lambda prompt: {"question": f"{GAP} And how might it affect accuracy?"}
    run = research(papers=[folder])
    assert GAP in (run.path / "notebook.md").read_text()
    assert "And how might" not in run.markdown
