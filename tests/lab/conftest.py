import pytest

from paperloop.lab.runner import Job, Runner
from paperloop.lab.sandbox import Limits
from paperloop.lab.view import view_for
from support.scripts import PRELUDE


@pytest.fixture
def trial(request, tmp_path):
    """Run a few lines of code, under bubblewrap unless another sandbox is given."""

    def run(code, *arguments, sandbox=None, view=None, **limits):
        runner = Runner(sandbox or request.getfixturevalue("bubblewrap"), view or view_for())
        job = Job((PRELUDE + code).encode(), [*map(str, arguments)], limits=Limits(**limits))
        return runner.run(job, tmp_path / "trial")

    return run
