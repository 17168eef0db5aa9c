"""What released versions stored must open in every later one. Never edit a fixture; add another."""

import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from paperloop.library.store import Store
from support.runs import Run

FIXTURES = Path(__file__).parent / "fixtures/format-1"


@pytest.fixture
def run_dir():
    return Path(shutil.copytree(FIXTURES / "run", "outputs/old"))


@pytest.fixture
def home(tmp_path):
    (tmp_path / "library.db").write_bytes(gzip.decompress((FIXTURES / "library.db.gz").read_bytes()))
    return tmp_path


def test_a_run_folder_verifies_lists_and_compares(run_dir, cli):
    checked = cli("verify", run_dir, "--json").json
    assert (checked["failures"], checked["trials"]) == ([], 10) and checked["quotes"] >= 3
    assert [run["status"] for run in cli("runs", "--json").json] == ["done"]
    assert cli("compare", run_dir, "--json").json[0]["verdict"] == "supported"


def test_an_unfinished_run_folder_resumes(run_dir, ollama, cli):
    before, notebook = Run(run_dir), run_dir / "notebook.json"
    notebook.write_text(json.dumps(json.loads(notebook.read_text()) | {"step": "write_report"}))
    (run_dir / "report.json").unlink()

    assert cli("resume", run_dir).code == 0
    after = Run(run_dir)
    assert (after.cited, after.failures) == (before.cited, [])
    assert after.experiments[0]["interval"] == before.experiments[0]["interval"]


@pytest.mark.parametrize(
    ("name", "verb"), [("run.json", "resume"), ("notebook.json", "resume"), ("report.json", "verify")]
)
def test_a_newer_run_folder_is_refused(run_dir, cli, name, verb):
    (run_dir / name).write_text('{"format": 99}')
    ended = cli(verb, run_dir)
    assert ended.code == 1 and "Upgrade paperloop" in ended.err


def test_a_library_opens_whole(home):
    store = Store(home)
    (best,) = store.best_documents(["dropout"], range(10), 1)
    assert any("ropout" in chunk.text for chunk in store.chunks(best))
    assert store.recorded(["2101.00001"])[0].title == "Dropout and Overfitting in Neural Networks"
    with closing(sqlite3.connect(store.path)) as db:
        documents, vectors = ([key for (key,) in db.execute(f"SELECT key FROM {t}")] for t in ("documents", "vectors"))
    assert len(store.documents(documents)) == 3
    assert {len(vector) for vector in store.vectors(vectors).values()} == {384 * 4}
