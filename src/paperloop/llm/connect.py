"""Pick the provider, and check that it is ready."""

from paperloop.config import Resolved
from paperloop.llm import ollama
from paperloop.llm.backend import Backend
from paperloop.progress import warn
from paperloop.settings import Provider, Settings


def provider(settings: Settings) -> Provider:
    if settings.llm_provider:
        return settings.llm_provider
    if settings.ollama_base_url:
        return "ollama"
    if settings.llm_base_url:
        return "openai"
    # A name with a tag, such as qwen3:8b, means Ollama even when it is down.
    if ":" in (settings.local_llm or "") or ollama.answers(ollama.DEFAULT_URL):
        return "ollama"
    warn(f"No Ollama answers at {ollama.DEFAULT_URL}, so using the embedded model.")
    return "embedded"


def connect(resolved: Resolved) -> Backend:
    chosen = provider(resolved.settings)
    if chosen == "ollama":
        return ollama.Ollama(resolved)
    if chosen == "embedded":
        from paperloop.llm.embedded import Embedded

        return Embedded(resolved)
    from paperloop.llm.openai import OpenAICompatible

    return OpenAICompatible(resolved)
