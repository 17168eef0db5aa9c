"""A model in this process, through transformers, with llguidance holding it to the schema."""

import gc
import threading
import time
from functools import lru_cache
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch
import transformers

from paperloop.config import Resolved
from paperloop.hub import load_cached_first
from paperloop.llm.backend import SYSTEM, Reply, Request, TooLongError, TooSlowError

GPU_MODEL = "Qwen/Qwen3-4B-Instruct-2507"
CPU_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"

_lock = threading.Lock()


def _device() -> str:
    return "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"


@lru_cache(maxsize=1)
def _load(name: str) -> tuple[Any, Any, Any]:
    tokenizer = load_cached_first(transformers.AutoTokenizer.from_pretrained, name)
    # A CPU without instructions for bfloat16 emulates it, far more slowly than it computes in float32.
    on_cpu = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
    dtype = on_cpu if _device() == "cpu" else "auto"
    model = load_cached_first(transformers.AutoModelForCausalLM.from_pretrained, name, dtype=dtype)
    vocabulary = llguidance.hf.from_tokenizer(tokenizer, n_vocab=model.config.get_text_config().vocab_size)
    return tokenizer, model.to(_device()), vocabulary


class _Grammar:
    """A logits processor that forbids every token that the schema does."""

    def __init__(self, vocabulary: Any, schema: dict[str, Any]) -> None:
        spacing: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
        grammar = llguidance.LLMatcher.grammar_from_json_schema(schema, overrides=spacing)
        self.matcher = llguidance.LLMatcher(vocabulary, grammar, log_level=0)
        self.started = False

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self.started:
            self.matcher.consume_token(int(tokens[0, -1]))
        self.started = True
        allowed = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8)[: scores.shape[-1]]
        return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)


class Embedded:
    provider = "embedded"
    reasons = False  # constrained decoding leaves no place to think

    def __init__(self, resolved: Resolved) -> None:
        self.settings = resolved.settings
        self.name = self.identity = self.settings.local_llm or (CPU_MODEL if _device() == "cpu" else GPU_MODEL)
        config = load_cached_first(transformers.AutoConfig.from_pretrained, self.name).get_text_config()
        self.window = min(self.settings.context_tokens, getattr(config, "max_position_embeddings", 1 << 30))

    def complete(self, request: Request) -> Reply:
        with _lock:
            tokenizer, model, vocabulary = _load(self.name)
            inputs = tokenizer.apply_chat_template(
                [{"role": "system", "content": SYSTEM}, {"role": "user", "content": request.prompt}],
                add_generation_prompt=True,
                enable_thinking=False,
                return_dict=True,
                return_tensors="pt",
            ).to(model.device)
            length = inputs["input_ids"].shape[1]
            if length + request.max_tokens > self.window:
                raise TooLongError(f"{length} tokens do not fit a window of {self.window}")
            sampling = {"temperature": request.temperature} if request.temperature else {}
            started = time.monotonic()
            output = model.generate(
                **inputs,
                **sampling,
                do_sample=bool(sampling),
                max_new_tokens=request.max_tokens,
                max_time=self.settings.llm_timeout,
                logits_processor=[_Grammar(vocabulary, request.schema)] if request.schema else None,
            )[0, length:]
            if time.monotonic() - started > self.settings.llm_timeout:
                raise TooSlowError(f"no full reply within {self.settings.llm_timeout:g} s")
            text = tokenizer.decode(output, skip_special_tokens=True)
            return Reply(text, length, len(output), truncated=len(output) >= request.max_tokens)

    def unload(self) -> str | None:
        with _lock:
            _load.cache_clear()
            gc.collect()
            if torch.cuda.is_available():
                torch.cuda.empty_cache()
        return None
