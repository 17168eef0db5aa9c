"""Loading Hugging Face models without waiting on the network for one that is already here."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from paperloop.errors import ModelError
from paperloop.files import digest
from paperloop.progress import say


def load_cached_first(loader: Callable[..., Any], name: str, **options: Any) -> Any:
    import transformers
    from huggingface_hub.constants import HF_HUB_CACHE

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    # Half of a model's files can load without complaint, as a tokenizer with no vocabulary does.
    unfinished = Path(HF_HUB_CACHE, ".locks", f"paperloop-{digest(name, loader.__qualname__)}")
    if not unfinished.exists():
        with suppress(OSError, ValueError):
            return loader(name, local_files_only=True, **options)
    say(f"Downloading {name} (first use only)")
    unfinished.parent.mkdir(parents=True, exist_ok=True)
    unfinished.touch()
    try:
        loaded = loader(name, **options)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The model {name} is not on this machine and could not be downloaded ({cause}). "
            "Check its name and the network, or give the path of a folder that holds it."
        ) from None
    unfinished.unlink(missing_ok=True)
    return loaded
