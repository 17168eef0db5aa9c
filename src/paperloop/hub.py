"""Loading Hugging Face models without waiting on the network for one that is already here."""

from collections.abc import Callable
from typing import Any

from paperloop.errors import ModelError
from paperloop.progress import say


def load_cached_first(loader: Callable[..., Any], name: str, **options: Any) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader(name, local_files_only=True, **options)
    except (OSError, ValueError):
        say(f"Downloading {name} (first use only)")
    try:
        return loader(name, **options)
    except Exception as error:  # the hub, its HTTP client and transformers each raise their own kinds
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"The model {name} is not on this machine and could not be downloaded ({cause}). "
            "Check its name and the network, or give the path of a folder that holds it."
        ) from None
