from types import SimpleNamespace

import pytest

from paperloop.records import Evidence, Paper
from paperloop.research.design import _bench_options
from paperloop.research.notebook import Finding, Reading
from paperloop.settings import Settings


@pytest.mark.parametrize(
    ("question", "baseline", "variant"),
    [
        ("Is RMSNorm as good as layer normalization?", "layer", "rms"),
        ("Is layer normalization as good as RMSNorm?", "rms", "layer"),
        ("Does layer normalization help?", "none", "layer"),
    ],
)
def test_two_methods_that_the_question_names_are_set_against_each_other(question, baseline, variant, monkeypatch):
    monkeypatch.setattr("paperloop.research.apparatus.prepare_inputs", lambda *_: None)
    paper = Paper(id="1", title="Scaling", summary="We train neural networks.")
    evidence = Evidence(source="1", page=1, quote="RMSNorm is faster than LayerNorm.")
    findings = [Finding(evidence=evidence, role="claim", score=5, fit=5, cycle=1)]
    notebook = SimpleNamespace(
        focus=question,
        questions=[],
        experiments=[],
        relevant=[Reading(paper=paper, cycle=1, verdict="relevant")],
        best_findings=lambda: findings,
    )
    best = max(_bench_options(SimpleNamespace(notebook=notebook, settings=Settings())), key=lambda o: o.worth).plan
    assert (best.baseline.knobs["norm"], best.variant.knobs["norm"]) == (baseline, variant)
