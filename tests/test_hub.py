import pytest

from paperloop.errors import ModelError
from paperloop.hub import load_cached_first


def test_a_download_that_broke_off_is_finished_before_the_cache_is_trusted(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    cached = []

    def loader(name, local_files_only=False):
        if local_files_only and cached:
            return f"{len(cached)} of 2 files, offline"
        cached.extend([] if local_files_only else ["file"])
        if len(cached) < 2:
            raise OSError("connection lost")
        return "downloaded"

    with pytest.raises(ModelError, match="connection lost"):
        load_cached_first(loader, "model")
    assert load_cached_first(loader, "model") == "downloaded"
    assert load_cached_first(loader, "model") == "2 of 2 files, offline"
