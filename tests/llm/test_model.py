"""One way to ask, through both protocols."""

import json

import pytest

from paperloop import config
from paperloop.errors import ModelError
from paperloop.llm.connect import connect
from paperloop.llm.model import ChatModel
from paperloop.records import Usage
from paperloop.research import asks
from support import models
from support.server import RESET, SILENCE, Response

GOOD = {"terms": ["kv cache"]}


@pytest.fixture(params=["ollama", "openai"])
def server(request, serve, monkeypatch):
    if request.param == "ollama":
        return request.getfixturevalue("ollama")
    server = serve(models.OpenAI())
    monkeypatch.setenv("LLM_PROVIDER", "openai")
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    return server


def chat(**flags):
    failures, resolved = [], config.load(flags)
    return ChatModel(connect(resolved), Usage(), failures.append, resolved.settings.thinking), failures


@pytest.mark.parametrize("bad", ['{"search_terms":["kv cache eviction"]}', "[]", "null", '{"terms":7}', "", "No."])
def test_a_reply_outside_the_schema_is_retried_and_then_recorded(server, bad):
    """Field reports 1 and 4."""
    model, failures = chat()
    server.replies = [bad, GOOD]
    assert asks.search_terms(model, "?") == ["kv cache"]
    assert failures == []

    server.brain = lambda _: bad
    assert asks.search_terms(model, "?") is None
    assert model.usage.llm_calls == 5
    assert "no usable reply for “terms”" in failures[0]


@pytest.mark.parametrize(
    "reply",
    [
        'Sure:\n```json\n{"terms": ["kv cache"],}\n```',
        '<think>perhaps {"terms": ["wrong"]}</think>{"terms": ["kv cache"]}',
        'perhaps {"terms": ["wrong"]}</think>\n{"terms": ["kv cache"]}',
    ],
)
def test_the_answer_is_found_among_fences_and_thinking(server, reply):
    server.replies = [reply]
    assert asks.search_terms(chat()[0], "?") == ["kv cache"]


@pytest.mark.parametrize("reply", ['<think>{"terms": ["leak"]}</think>', '<think>{"terms": ["leak"]}'])
def test_thinking_alone_is_no_answer(server, reply):
    """Field report 3."""
    server.brain = lambda _: reply
    assert asks.search_terms(chat()[0], "?") is None


def test_tool_calling_takes_a_call_or_the_content(server):
    """Field report 4."""
    arguments = GOOD if isinstance(server, models.Ollama) else json.dumps(GOOD)
    call = {"index": 0, "id": "1", "type": "function", "function": {"name": "answer", "arguments": arguments}}
    server.replies = [server.reply(tool_calls=[call]), server.reply("It ran well.", tool_calls=[]), GOOD]
    model, _ = chat(use_tool_calling=True)

    assert asks.search_terms(model, "?") == asks.search_terms(model, "?") == ["kv cache"]
    assert server.chats[0]["tools"][0]["function"]["name"] == "answer"
    assert not server.chats[0].get("format") and "response_format" not in server.chats[0]


def test_thinking_that_runs_out_of_room_gets_more_and_then_is_turned_off(ollama):
    """Field report 5."""
    ollama.capabilities = ("completion", "thinking")
    ollama.replies = [ollama.reply(reason="length", thinking="Let me recheck"), GOOD]
    assert asks.search_terms(chat()[0], "?") == ["kv cache"]
    assert [body["think"] for body in ollama.chats] == [True, False]
    assert ollama.chats[0]["options"]["num_predict"] > 2000


def test_the_setting_turns_thinking_off(ollama):
    ollama.capabilities, ollama.replies = ("completion", "thinking"), [GOOD]
    asks.search_terms(chat(thinking=False)[0], "?")
    assert ollama.chats[0]["think"] is False


@pytest.mark.parametrize("reason", ["length", None])
def test_no_script_comes_from_an_unfinished_reply(server, reason):
    """Field report 5."""
    server.brain = lambda _: server.reply(models.fenced("print(1)\n"), reason)
    assert asks.write_script(chat()[0], "It helps.", "loss") is None


@pytest.mark.parametrize("fault", [Response({"error": "error parsing tool call: raw='import torch'"}, 500), RESET])
def test_one_failed_request_is_a_slip_and_not_an_outage(server, fault):
    """Field report 6."""
    server.replies = [fault, models.fenced("import torch\n")]
    model, failures = chat(use_tool_calling=True)
    assert asks.write_script(model, "It helps.", "loss") == "import torch\n"
    assert failures == []
    assert not server.chats[0].get("tools")


def test_the_window_is_set_and_kept_and_a_cut_prompt_is_noticed(ollama):
    """Field report 7."""
    ollama.window, notes = 4096, [f"Sentence {n} of a long paper says a few more words." for n in range(2000)]
    ollama.replies = [ollama.reply('{"question": "Invented?"}', prompt_tokens=300), {"question": "Real?"}]
    assert asks.next_gap(chat()[0], "topic", notes, []) == "Real?"

    first, second = ollama.prompts()
    assert len(second) < len(first) < 4096 * 3
    assert {body["options"]["num_ctx"] for body in ollama.chats} == {4096}


def test_a_prompt_that_the_server_refuses_shrinks_until_it_fits(server):
    """Field report 8."""
    refusal = Response({"error": "This model's maximum context length is 2000 tokens"}, 400)
    server.brain = lambda prompt: refusal if len(prompt) > 8000 else {"question": "Real?"}
    assert asks.next_gap(chat()[0], "topic", ["word " * 100] * 1200, []) == "Real?"
    assert len(server.chats) > 1


def test_a_silent_server_meets_the_deadline(server):
    server.replies = [SILENCE]
    model, failures = chat(llm_timeout=0.3)
    assert asks.search_terms(model, "?") is None
    assert "PAPERLOOP_LLM_TIMEOUT" in failures[0]


def test_a_server_that_died_is_an_error_and_no_fallback(server):
    model, _ = chat()
    server.stop()
    with pytest.raises(ModelError, match="cannot be reached"):
        asks.search_terms(model, "?")
