"""LM Studio, vLLM, llama.cpp and hosted endpoints, through langchain-openai."""

from typing import Any

import httpx
import openai
from langchain_core.outputs import ChatGenerationChunk
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from paperloop import tls
from paperloop.config import Resolved, redact
from paperloop.errors import ModelError, UsageError
from paperloop.llm.backend import SYSTEM, Reply, Request, SlipError, TooSlowError, as_tool, collect, slip


class _Chat(ChatOpenAI):
    """Keeps the reasoning field, which langchain-openai discards."""

    def _convert_chunk_to_generation_chunk(self, chunk: Any, *more: Any, **named: Any) -> ChatGenerationChunk | None:
        converted = super()._convert_chunk_to_generation_chunk(chunk, *more, **named)
        delta = (chunk.get("choices") or [{}])[0].get("delta") or {}
        if converted and (thought := delta.get("reasoning_content") or delta.get("reasoning")):
            converted.message.additional_kwargs["reasoning_content"] = thought
        return converted


class OpenAICompatible:
    def __init__(self, resolved: Resolved) -> None:
        self.settings = settings = resolved.settings
        self.provider: str = settings.llm_provider or "openai"
        setting = "lmstudio_base_url" if self.provider == "lmstudio" else "llm_base_url"
        if not (url := getattr(settings, setting)):
            raise UsageError("LLM_PROVIDER=openai needs LLM_BASE_URL, such as http://localhost:8000/v1.")
        self.url: str = url if httpx.URL(url).path.strip("/") else f"{url}/v1"
        self.where = f"{redact(self.url)} ({setting.upper()}, from {resolved.origin(setting)})"
        self.key = settings.llm_api_key.get_secret_value() if settings.llm_api_key else "none"
        served = self._served()
        self.name = settings.local_llm or next((name for name in served if "embed" not in name), "")
        self.absent = (
            f"The server at {self.where} answers, but does not serve {self.name or 'a chat model'} "
            f"(LOCAL_LLM, from {resolved.origin('local_llm')}). It serves: {', '.join(list(served)[:20]) or 'nothing'}."
        )
        # A server with one model, as llama.cpp is, may answer to any name.
        if not self.name or (len(served) > 1 and not {self.name, f"{self.name}:latest"} & served.keys()):
            raise ModelError(self.absent)
        self.window = min(settings.context_tokens, self._window(served.get(self.name, {})) or settings.context_tokens)
        self.identity = f"{self.name} {redact(self.url)}"
        self.reasons = False  # such servers do not say; it shows in the first reply

    def complete(self, request: Request) -> Reply:
        hosted = httpx.URL(self.url).host.endswith(("openai.com", "openai.azure.com"))
        # In the body, these reach the server as they are; langchain-openai would rename or parse them.
        body: dict[str, Any] = {"max_completion_tokens" if hosted else "max_tokens": request.max_tokens}
        if request.schema and self.settings.use_tool_calling:
            body |= {"tools": [as_tool(request.schema)], "tool_choice": "required"}
        elif request.schema:
            schema = {"name": "answer", "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        if not request.think and not hosted:
            body["chat_template_kwargs"] = {"enable_thinking": False}
        chat = _Chat(
            model=self.name,
            base_url=self.url,
            api_key=SecretStr(self.key),
            temperature=None if hosted else request.temperature,
            timeout=self.settings.llm_timeout,
            max_retries=0,
            stream_usage=True,
            use_responses_api=False,
            extra_body=body,
        )
        try:
            return collect(chat.stream([("system", SYSTEM), ("user", request.prompt)]), self.settings.llm_timeout)
        except openai.NotFoundError:
            raise ModelError(self.absent) from None
        except (openai.AuthenticationError, openai.PermissionDeniedError):
            raise self._refused() from None
        except Exception as error:  # a stream fails with the kinds of openai, its HTTP client or LangChain
            if isinstance(error, SlipError):
                raise
            if "Timeout" in type(error).__name__:
                raise TooSlowError(f"no reply within {self.settings.llm_timeout:g} s") from None
            self._served()  # raises if the server is gone
            # LM Studio's reason is a bare string, which the client leaves out of its own message.
            message = redact(str(getattr(error, "body", None) or error))
            raise slip(message.replace(self.key, "***") if self.settings.llm_api_key else message) from None

    def unload(self) -> str | None:
        return (
            f"The model server at {redact(self.url)} may be holding it. Lower vLLM's --gpu-memory-utilization, "
            "set llama.cpp's --sleep-idle-seconds, or offload fewer layers in LM Studio."
        )

    def _get(self, url: str) -> httpx.Response:
        return httpx.get(url, headers={"Authorization": f"Bearer {self.key}"}, timeout=15, verify=tls.context())

    def _refused(self) -> ModelError:
        return ModelError(f"The server at {self.where} refused the key. Check LLM_API_KEY.")

    def _served(self) -> dict[str, dict[str, Any]]:
        try:
            reply = self._get(f"{self.url}/models")
            if reply.status_code in (401, 403):
                raise self._refused()
            if reply.status_code == 404 and self.settings.local_llm:
                return {}
            return {model["id"]: model for model in reply.raise_for_status().json()["data"] or []}
        except (httpx.HTTPError, ValueError, KeyError, TypeError) as error:
            cause = redact(str(error)).partition("\n")[0]
            raise ModelError(
                f"The model server cannot be reached at {self.where}: {cause}. Start it, or correct the address."
            ) from None

    def _window(self, listed: dict[str, Any]) -> int | None:
        """The window that is loaded, where vLLM, LM Studio or llama.cpp state it."""
        root = self.url.removesuffix("/v1")
        try:
            if listed.get("max_model_len"):
                return int(listed["max_model_len"])
            if self.provider == "lmstudio":
                models = self._get(f"{root}/api/v1/models").json()["models"]
                loaded = [i for m in models for i in m["loaded_instances"] if self.name in (m["key"], i["id"])]
                return int(loaded[0]["config"]["context_length"])
            return int(self._get(f"{root}/props").json()["default_generation_settings"]["n_ctx"])
        except (httpx.HTTPError, ValueError, LookupError, TypeError):
            return None
