import pytest

from paperloop import config
from paperloop.errors import ModelError, UsageError
from paperloop.llm import connect as connecting
from paperloop.llm.backend import Request
from paperloop.llm.connect import connect
from paperloop.research.asks import Terms
from paperloop.settings import Settings
from support import models
from support.server import Response

REQUEST = Request("List 2 terms on dropout as JSON.", Terms.model_json_schema(), 60, 0, True)


def test_the_preflight_tells_not_pulled_from_unreachable(ollama, monkeypatch):
    """Field report 23."""
    monkeypatch.setenv("LOCAL_LLM", "not-pulled:1b")
    monkeypatch.setenv("OLLAMA_BASE_URL", ollama.url + "/")
    where = rf"{ollama.url} \(OLLAMA_BASE_URL, from environment\)"
    with pytest.raises(ModelError, match=f"answers at {where}.*Installed: tiny:1b.*ollama pull not-pulled:1b"):
        connect(config.load())
    ollama.stop()
    with pytest.raises(ModelError, match=f"cannot be reached at {where}"):
        connect(config.load())


def test_with_no_model_named_an_installed_chat_model_is_used_and_named(ollama, monkeypatch, caplog):
    monkeypatch.delenv("LOCAL_LLM")
    ollama.installed = ("nomic-embed:latest", "tiny:1b")
    assert connect(config.load()).name == "tiny:1b"
    assert "using tiny:1b" in caplog.text
    ollama.installed += ("qwen3:8b",)
    assert connect(config.load()).name == "qwen3:8b"


def test_with_nothing_set_ollama_is_used_if_it_answers(ollama, monkeypatch, caplog):
    monkeypatch.setattr(connecting.ollama, "DEFAULT_URL", ollama.url)
    assert connecting.provider(Settings()) == "ollama"
    ollama.stop()
    assert connecting.provider(Settings()) == "embedded"
    assert "using the embedded model" in caplog.text


def test_an_openai_server_gives_its_window_and_gets_the_key_and_the_schema(serve):
    server = serve(models.OpenAI())
    server.served = [{"id": "tiny", "max_model_len": 2048}]
    backend = connect(config.load({"llm_provider": "openai", "llm_base_url": server.url, "llm_api_key": "sk-1"}))
    backend.complete(REQUEST)

    assert (backend.name, backend.window) == ("tiny", 2048)
    assert {name.lower(): value for name, value in server.requests[-1].headers.items()}[
        "authorization"
    ] == "Bearer sk-1"
    assert server.chats[0]["max_tokens"] == 60
    assert server.chats[0]["response_format"]["json_schema"]["schema"] == REQUEST.schema


def test_lm_studio_may_file_the_answer_as_reasoning(serve):
    server = serve(models.OpenAI())
    server.replies = [server.reply(reasoning_content='{"terms": ["a"]}'), server.reply("{}", reasoning="private")]
    backend = connect(config.load({"llm_provider": "lmstudio", "lmstudio_base_url": server.url}))
    assert [backend.complete(REQUEST).text for _ in range(2)] == ['{"terms": ["a"]}', "{}"]


def test_a_refused_key_and_a_missing_address(serve):
    server = serve(lambda _: Response(status=401))
    with pytest.raises(ModelError, match="Check LLM_API_KEY"):
        connect(config.load({"llm_provider": "openai", "llm_base_url": server.url}))
    with pytest.raises(UsageError, match="needs LLM_BASE_URL"):
        connect(config.load({"llm_provider": "openai"}))


def test_the_embedded_model_keeps_to_the_schema():
    backend = connect(config.load({"llm_provider": "embedded", "local_llm": "HuggingFaceTB/SmolLM2-135M-Instruct"}))
    schema = {"type": "object", "properties": {"tool": {"enum": ["zig", "zag"]}}, "required": ["tool"]}
    reply = backend.complete(Request("Write a poem.", schema | {"additionalProperties": False}, 30, 0, False))
    backend.unload()
    assert reply.text in ('{"tool": "zig"}', '{"tool": "zag"}')
    assert not reply.truncated
