import re
from pathlib import Path

import pytest

from paperloop import config
from paperloop.errors import UsageError
from paperloop.settings import Options, Settings
from support.runs import ROOT


def test_each_layer_yields_to_the_one_above(monkeypatch):
    Path("preset.toml").write_text("cycles = 2")
    seen = [config.load().settings.cycles, config.load(config=Path("preset.toml")).settings.cycles]

    def look(flags=None):
        resolved = config.load(flags, Path("preset.toml"), {"cycles": 4})
        seen.append(resolved.settings.cycles)
        return resolved

    assert look().warnings == []
    Path(".env").write_text("PAPERLOOP_CYCLES=5")
    look()
    monkeypatch.setenv("MAX_WEB_RESEARCH_LOOPS", "6")
    assert look().warnings == ["cycles from environment overrides the value given for this call."]
    assert look({"cycles": 7}).origin("cycles") == "flag"
    assert seen == [3, 2, 4, 5, 6, 7]


def test_a_blank_value_is_unset(monkeypatch):
    monkeypatch.setenv("LOCAL_LLM", "  ")
    Path(".env").write_text("LOCAL_LLM=from-file\nTAVILY_API_KEY=\nLLM_PROVIDER")
    settings = config.load().settings
    assert (settings.local_llm, settings.tavily_api_key, settings.llm_provider) == ("from-file", None, None)


def test_a_dotenv_from_local_deep_researcher():
    Path(".env").write_text(
        "SEARCH_API='duckduckgo'\nLLM_PROVIDER=lmstudio  # or ollama\nLOCAL_LLM=qwen_qwq-32b   # as listed\n"
        "LMSTUDIO_BASE_URL=http://localhost:1234/v1\nMAX_WEB_RESEARCH_LOOPS=2\nFETCH_FULL_PAGE=True\n"
        "USE_TOOL_CALLING=true\nSTRIP_THINKING_TOKENS=true\nLANGSMITH_API_KEY=x\n"
    )
    resolved = config.load()
    settings = resolved.settings
    assert (settings.engines, settings.llm_provider, settings.local_llm) == (["duckduckgo"], "lmstudio", "qwen_qwq-32b")
    assert (settings.cycles, settings.use_tool_calling, resolved.warnings) == (2, True, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_files_as_editors_save_them(encoding, newline):
    Path(".env").write_text("LOCAL_LLM=modèle\nexport PAPERLOOP_CYCLES = 2\n", encoding, newline=newline)
    Path("c.toml").write_text('# café\nmax-papers = 7\nmetric = "é:min"\n', encoding, newline=newline)
    settings = config.load(config=Path("c.toml")).settings
    assert (settings.local_llm, settings.cycles, settings.max_papers, settings.metric) == ("modèle", 2, 7, "é:min")


def test_a_misspelt_setting_is_named_with_the_nearest(monkeypatch):
    monkeypatch.setenv("PAPERLOOP_CYLCES", "2")
    Path(".env").write_text("LOCAL_LMM=x\nDATABASE_URL=y")
    assert config.load(call={"max_paper": 2}).warnings == [
        "PAPERLOOP_CYLCES in the environment is not a setting. Did you mean PAPERLOOP_CYCLES?",
        "LOCAL_LMM in .env is not a setting. Did you mean LOCAL_LLM?",
        "max_paper is not a setting. Did you mean max_papers?",
    ]
    Path("c.toml").write_text("lab_minuts = 3")
    with pytest.raises(UsageError, match=r"lab_minuts in c\.toml is not a setting\. Did you mean lab_minutes"):
        config.load(config=Path("c.toml"))


@pytest.mark.parametrize(
    ("name", "value", "remedy"),
    [
        ("PAPERLOOP_CYCLES", "51", "less than or equal to 50"),
        ("PAPERLOOP_MAX_PAPERS", "0", "greater than or equal to 1"),
        ("SEARCH_API", "google", "'arxiv', 'duckduckgo'"),
        ("PAPERLOOP_METRIC", "loss", "NAME:min"),
        ("OLLAMA_BASE_URL", "not an address", "such as http"),
        ("PAPERLOOP_LAB_MINUTES", "nan", "finite"),
    ],
)
def test_a_bad_value_names_its_origin_and_the_remedy(monkeypatch, name, value, remedy):
    monkeypatch.setenv(name, value)
    with pytest.raises(UsageError, match=f"{name} = .*from environment.*{remedy}"):
        config.load()


def test_a_caller_cannot_choose_what_runs_or_where_keys_go(monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "secret")
    call = {"experiment": "x.py", "python": "sh", "sandbox": "none", "llm_base_url": "http://127.0.0.1:1"}
    resolved = config.load(call=call | {"llm_provider": "lmstudio", "lmstudio_base_url": "http://127.0.0.1:2"})
    settings = resolved.settings
    assert (settings.experiment, settings.python, settings.sandbox, settings.llm_base_url) == (None, None, "auto", None)
    assert settings.llm_api_key is None
    assert len(resolved.warnings) == len(call)


def test_a_caller_reads_only_in_the_paper_folders(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("PAPERLOOP_PAPER_FOLDERS", str(folder))
    (tmp_path / "private.txt").write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "private.txt")
    assert config.load(call={"papers": [str(folder / "noisy.pdf"), "2101.00001"]}).settings.papers
    for path in (tmp_path / "private.txt", folder / ".." / "private.txt", folder / "link.txt"):
        with pytest.raises(UsageError, match="outside the configured paper folders"):
            config.load(call={"papers": [str(path)]})
    with pytest.raises(UsageError, match="model folder"):
        config.load(call={"local_llm": str(tmp_path)})


def test_a_run_folder_cannot_weaken_the_sandbox_or_redirect_a_key(monkeypatch):
    monkeypatch.setenv("LLM_API_KEY", "secret")
    stored = {"cycles": 7, "sandbox": "none", "llm_base_url": "http://127.0.0.1:1"}
    settings = config.for_resume(stored).settings
    assert (settings.cycles, settings.sandbox, settings.llm_base_url) == (7, "auto", None)


def test_the_example_dotenv_overrides_nothing_and_names_real_settings():
    example, before = (ROOT / ".env.example").read_text(), config.load().origins
    Path(".env").write_text(example)
    assert config.load().origins == before
    Path(".env").write_text(re.sub(r"(?m)^# (?=[A-Z_]+=)", "", example).replace("configs/", f"{ROOT}/configs/"))
    assert config.load().warnings == []


@pytest.mark.parametrize("preset", ["cpu", "gpu-24gb", "vllm", "lmstudio"])
def test_presets_choose_a_provider(preset):
    assert config.load(config=ROOT / "configs" / f"{preset}.toml").settings.llm_provider


def test_every_setting_is_described_in_studio_and_in_the_docs():
    assert all(field.title and field.description for field in Options.model_fields.values())
    manual = (ROOT / "docs/settings.md").read_text()
    assert [name for name in Settings.model_fields if f"`{name}`" not in manual] == []
