"""How often a topic gets an experiment when it should, and how often that runs: python benchmarks/experiments.py

Whether a bench can speak to each topic is model-labelled.
"""

from collections import Counter
from pathlib import Path

from common import arxiv_standin, research, scratch

from paperloop.report import model
from paperloop.sources import arxiv_http

FITTING = [
    "Does Adam generalize worse than SGD?",
    "Do cyclical learning rates improve accuracy?",
    "Is RMSNorm as good as layer normalization?",
    "How does batch normalization behave with small minibatches?",
    "Does weight decay explain why neural networks generalize?",
    "Does AMSGrad fix the convergence of Adam?",
    "Does low-rank adaptation match full fine-tuning of transformers?",
    "Is dense retrieval better than BM25?",
    "How many passages should a retriever return?",
    "Does sharpness-aware minimization improve generalization?",
    "What does layer normalization do for attention in transformers?",
]
UNFITTING = [
    "What corpora exist for Armenian named entity recognition?",
    "What is known about quantum criticality?",
    "How does Shor's algorithm factor integers?",
    "What counts as proof and progress in mathematics?",
    "How can causal explanations be detected in social media posts?",
    "How is offensive language detected in tweets?",
    "How does deep reinforcement learning handle continuous control?",
    "What data was LLaMA trained on?",
    "How can retrieval-augmented generation be evaluated without references?",
    "How does attention align words in machine translation?",
]
SCRIPT = Path(__file__).parents[1] / "examples/experiment.py"

if __name__ == "__main__":
    arxiv_http.SEARCH_GAP_S = 0.1  # the stand-in needs no rest
    usual = {"cycles": 1, "max_papers": 3, "arxiv_url": arxiv_standin(), "output_dir": scratch()}
    given, planned, ran = Counter[bool](), Counter[str](), Counter[str]()
    for topic, script in [*((topic, None) for topic in FITTING + UNFITTING), *((t, SCRIPT) for t in FITTING[:6])]:
        made = [e for e in model.load(research(topic, experiment=script, **usual)).experiments if e.route]
        given[topic in FITTING] += bool(made) and not script
        planned.update(str(e.route) for e in made)
        ran.update(str(e.route) for e in made if e.status == "ok")
        print(topic, [f"{e.subject}, {e.change}: {e.verdict or e.status}" for e in made], flush=True)
    print(f"given one: {given[True]} of {len(FITTING)} fitting topics, {given[False]} of {len(UNFITTING)} others")
    for route in ("bench", "script", "code"):
        print(f"{route}: {ran[route]} of {planned[route]} ran")
