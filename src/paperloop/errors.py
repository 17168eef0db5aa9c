"""Expected failures. Each message names the cause and the remedy."""

import errno


class PaperloopError(Exception):
    """The job could not be done."""

    exit_code = 1


class UsageError(PaperloopError):
    """Bad arguments or settings."""

    exit_code = 2


class SourceError(PaperloopError):
    """A search or a download failed, which is not the same as finding nothing."""


class UnreadableError(PaperloopError):
    """One document cannot be used; the others still can."""


class ModelError(PaperloopError):
    """A model cannot be reached or loaded."""


def explain(error: OSError) -> str:
    """Word a file system failure for the user."""
    where = f" ({error.filename})" if error.filename else ""
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return f"The disk is full{where}. Free some space and try again; finished work is kept."
    return f"{error.strerror or error}{where}. Check the path and its permissions."


def missing_extra(extra: str, purpose: str) -> UsageError:
    return UsageError(f'{purpose} needs the `{extra}` extra. In the checkout, run: pip install ".[{extra}]"')
