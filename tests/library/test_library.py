import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from paperloop.errors import PaperloopError, UsageError
from paperloop.library import chunk
from paperloop.library import library as module
from paperloop.library.encoders import Encoders
from paperloop.library.library import Library
from paperloop.library.parse import parse
from paperloop.library.retrieve import similarities
from paperloop.tools import read_paper
from support.papers import TEST_ERROR
from support.runs import command

NOTE = "# Café notes\n\nThe “naïve” baseline scored 12.5% – a poor\nresult.\n\n- A second point.\n"


def test_read_paper_gives_the_page(folder):
    best = read_paper(folder, "How far does the test error fall on digits?", top_k=1)
    assert [(passage["source"], passage["page"]) for passage in best] == [("thinned.pdf", 2)]
    assert TEST_ERROR in best[0]["text"]


def test_a_folder_as_people_keep_one(folder):
    (folder / "sub dir").mkdir()
    (folder / "noisy.pdf").rename(folder / "sub dir" / "Étude (1).PDF")
    shutil.copy(folder / "thinned.pdf", folder / "z copy.pdf")
    for name in ("photo.jpg", "._thinned.pdf", ".DS_Store"):
        (folder / name).write_bytes(b"\x00\x05")
    passages = read_paper(folder, "dropout", top_k=20)
    assert {passage["source"] for passage in passages} == {"thinned.pdf", "Étude (1).PDF"}
    assert len({passage["text"] for passage in passages}) == len(passages)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("suffix", [".md", ".txt"])
def test_notes_as_editors_save_them(tmp_path, encoding, suffix):
    clean, saved = tmp_path / f"clean{suffix}", tmp_path / f"saved{suffix}"
    clean.write_text(NOTE, "utf-8")
    saved.write_text(NOTE, encoding, newline="\r\n")
    assert parse(saved) == parse(clean)
    assert "The “naïve” baseline scored 12.5% – a poor result." in [block.text for block in parse(saved).blocks]


def test_changed_added_and_deleted_files_are_noticed_and_only_they_are_parsed(folder, monkeypatch):
    (folder / "note.txt").write_text("The kiln is fired at dawn.")
    assert read_paper(folder, "When is the kiln fired?")[0]["text"] == "The kiln is fired at dawn."
    parsed = []
    monkeypatch.setattr(module, "parse", lambda path: parsed.append(path.name) or parse(path))
    (folder / "note.txt").write_text("The kiln is fired at dusk.")
    (folder / "noisy.pdf").unlink()

    passages = read_paper(folder, "When is the kiln fired?", 20)
    assert passages[0]["text"] == "The kiln is fired at dusk."
    assert {passage["source"] for passage in passages} == {"note.txt", "thinned.pdf"}
    assert parsed == ["note.txt"]


def test_an_interrupted_ingest_continues(folder, library, monkeypatch):
    parsed = []

    def interrupted_once(path):
        parsed.append(path.name)
        if len(parsed) == 2:
            raise KeyboardInterrupt
        return parse(path)

    monkeypatch.setattr(module.workers, "COUNT", 1)
    monkeypatch.setattr(module, "parse", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        library.ingest(sorted(folder.iterdir()))
    assert len(library.ingest(sorted(folder.iterdir()))[0]) == 2
    assert parsed == ["noisy.pdf", "thinned.pdf", "thinned.pdf"]


def test_one_answer_among_many_documents(tmp_path):
    for number in range(120):
        (tmp_path / f"{number}.txt").write_text(f"Village {number} fires its kiln in week {number % 7}.")
    (tmp_path / "odd.txt").write_text("The glaze cracks when the kiln cools too fast.")
    assert read_paper(tmp_path, "Why does a kiln crack the glaze?")[0]["source"] == "odd.txt"


def test_vectors_and_chunks_never_mix_across_settings(settings, folder, monkeypatch):
    """Field report 18."""
    monkeypatch.setattr(Encoders, "embed", lambda self, texts, _: np.full((len(texts), 384), len(self.embedding)))
    libraries = [Library(settings.model_copy(update={"embedding_model": name})) for name in ("a", "bb", "a")]
    assert [library.embed(["text"])[0, 0] for library in libraries] == [1, 2, 1]

    def count():
        return len(libraries[0].store.chunks(libraries[0].ingest([folder / "noisy.pdf"])[0].popitem()[1].id))

    before = count()
    monkeypatch.setattr(chunk, "SIZE", 60)
    assert count() > before


def test_several_runs_share_one_library(settings, folder):
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: Library(settings).ingest(sorted(folder.iterdir())), range(6)))
    assert all(result == results[0] for result in results)
    assert len(results[0][0]) == 2


def test_a_newer_or_damaged_library_is_refused_and_left_alone(library, settings):
    with sqlite3.connect(library.store.path) as db:
        db.execute("PRAGMA user_version = 99")
    db.close()
    with pytest.raises(PaperloopError, match=r"format 99.*Upgrade"):
        Library(settings)
    library.store.path.write_text("my own file " * 100)
    with pytest.raises(PaperloopError, match="Move it away"):
        Library(settings)
    assert library.store.path.read_text().startswith("my own file")


@pytest.mark.parametrize("name", ["huge.pdf", "huge.txt"])
def test_an_oversized_file_is_refused_under_a_cap_on_memory_and_time(tmp_path, name):
    if not shutil.which("prlimit"):
        pytest.skip("prlimit is not installed")
    with (tmp_path / name).open("wb") as file:
        file.truncate(8 << 30)
    ended = command("read", "anything", tmp_path / name, before=["prlimit", f"--data={1 << 30}", "--cpu=10"])
    assert ended.returncode == 1
    assert "8192 MB and the limit is" in ended.stderr


def test_bad_arguments(folder):
    with pytest.raises(UsageError, match="does not exist"):
        read_paper(folder / "gone.pdf", "dropout")
    with pytest.raises(UsageError, match="top_k must be"):
        read_paper(folder, "dropout", 0)


def test_a_search_leaves_torch_its_threads():
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        vectors = np.eye(2, dtype=np.float32)
        assert list(similarities(vectors[1], vectors)) == [0, 1]
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(before)
