import pytest

from paperloop.lab.honesty import objection
from support.scripts import MODEL_WRITTEN

HEAD = MODEL_WRITTEN.partition("size =")[0]


@pytest.mark.parametrize(
    "body",
    [
        "result = {'test_error': 0.1}",
        "result = dict(test_error=0.1 if args.variant == 'variant' else 0.2)",
        "error = {'baseline': 0.2, 'variant': 0.1}[args.variant] + random.gauss(0, 0.01)\n"
        "result = {'test_error': error}",
        "def run(arm):\n    return 0.1 + random.random() / 100\nresult = {}\nresult['test_error'] = run(args.variant)",
    ],
)
def test_a_result_written_by_hand_is_refused(body):
    assert objection(HEAD + body, "test_error")[0] == "literal"


def test_a_measurement_passes_and_a_broken_contract_does_not():
    assert objection(MODEL_WRITTEN, "test_error") is None
    assert objection(MODEL_WRITTEN.replace('"--seed"', '"--s"'), "test_error")[0] == "contract"
    assert objection("def f(:", "test_error")[0] == "syntax"
