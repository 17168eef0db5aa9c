"""Ollama, through langchain-ollama."""

import time
from typing import Any

import httpx

from paperloop import tls
from paperloop.config import Resolved, redact
from paperloop.errors import ModelError
from paperloop.llm.backend import SYSTEM, Reply, Request, SlipError, TooSlowError, as_tool, collect, slip
from paperloop.progress import warn

DEFAULT_URL = "http://localhost:11434"
DEFAULT_MODEL = "qwen3:8b"


def answers(url: str) -> bool:
    try:
        return httpx.get(f"{url}/api/tags", timeout=2, verify=tls.context()).is_success
    except httpx.HTTPError:
        return False


class Ollama:
    provider = "ollama"

    def __init__(self, resolved: Resolved) -> None:
        self.settings = resolved.settings
        self.url = (self.settings.ollama_base_url or DEFAULT_URL).removesuffix("/v1")
        self.where = f"{redact(self.url)} (OLLAMA_BASE_URL, from {resolved.origin('ollama_base_url')})"
        installed = {model["name"]: model for model in self._api("tags").get("models") or []}
        self.name = self._choose(installed, resolved.origin("local_llm"))
        shown = self._api("show", model=self.name)
        sizes = [v for key, v in (shown.get("model_info") or {}).items() if key.endswith(".context_length")]
        self.window = min([self.settings.context_tokens, *sizes])
        self.reasons = "thinking" in (shown.get("capabilities") or [])
        self.identity = f"{self.name} {installed[self.name].get('digest', '')}"

    def complete(self, request: Request) -> Reply:
        import ollama
        from langchain_ollama import ChatOllama

        by_tool = request.schema is not None and self.settings.use_tool_calling
        lowest = "low" if "gpt-oss" in self.name else False  # gpt-oss cannot stop thinking
        chat = ChatOllama(
            model=self.name,
            base_url=self.url,
            num_ctx=self.window,
            num_predict=request.max_tokens,
            temperature=request.temperature,
            reasoning=(request.think or lowest) if self.reasons else None,
            format=None if by_tool else request.schema,
            client_kwargs={"timeout": self.settings.llm_timeout, "verify": tls.context()},
        )
        tools: dict[str, Any] = {"tools": [as_tool(request.schema or {})]} if by_tool else {}
        try:
            stream = chat.stream([("system", SYSTEM), ("user", request.prompt)], **tools)
            return collect(stream, self.settings.llm_timeout)
        except httpx.ReadTimeout:
            raise TooSlowError(f"no reply within {self.settings.llm_timeout:g} s") from None
        except ollama.ResponseError as error:
            if "does not support tools" in error.error:
                raise ModelError(f"{self.name} cannot call tools. Set USE_TOOL_CALLING=false.") from None
            if error.status_code in (401, 403, 404) or "memory" in error.error:
                raise ModelError(f"Ollama at {self.where} cannot run {self.name}: {error.error}") from None
            raise slip(error.error) from None
        except (httpx.HTTPError, ConnectionError, ValueError) as error:
            self._api("tags")  # raises if the server is gone
            raise SlipError(f"the reply broke off ({error})") from None

    def unload(self) -> str | None:
        self._api("chat", model=self.name, messages=[], keep_alive=0)
        for _ in range(30):
            loaded = [model["name"] for model in self._api("ps").get("models") or []]
            if self.name not in loaded:
                break
            time.sleep(0.5)
        return f"Ollama still holds {', '.join(loaded)}; free it with `ollama stop`." if loaded else None

    def _choose(self, installed: dict[str, Any], origin: str) -> str:
        wanted = self.settings.local_llm or DEFAULT_MODEL
        for name in installed:
            if name.lower() in (wanted.lower(), f"{wanted.lower()}:latest"):
                return name
        if not self.settings.local_llm:
            for name in sorted(installed, key=lambda name: -installed[name].get("size", 0)):
                shown = self._api("show", model=name)
                if "completion" in shown.get("capabilities", ["completion"]) and not shown.get("remote_host"):
                    warn(f"{DEFAULT_MODEL} is not pulled, so using {name}. Set LOCAL_LLM to choose another.")
                    return name
        raise ModelError(
            f"Ollama answers at {self.where}, but {wanted} (LOCAL_LLM, from {origin}) is not pulled. "
            f"Installed: {', '.join(installed) or 'nothing'}. Run: ollama pull {wanted}"
        )

    def _api(self, route: str, **body: Any) -> dict[str, Any]:
        try:
            method, url = "POST" if body else "GET", f"{self.url}/api/{route}"
            reply = httpx.request(method, url, json=body or None, timeout=15, verify=tls.context())
            return dict(reply.raise_for_status().json())
        except (httpx.HTTPError, ValueError, TypeError) as error:
            cause = redact(str(error)).partition("\n")[0]
            raise ModelError(
                f"Ollama cannot be reached at {self.where}: {cause}. "
                "Start it with `ollama serve`, correct the address, or set LLM_PROVIDER=embedded."
            ) from None
