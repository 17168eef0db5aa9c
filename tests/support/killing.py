"""A real process that is killed at a chosen line of its progress."""

import multiprocessing
import os
import sys
from signal import SIGINT, default_int_handler
from signal import signal as handle

from paperloop import progress
from paperloop.cli import main
from paperloop.graph import graph
from paperloop.sources import arxiv_http
from support.papers import TOPIC

# Forking from a server that has done the slow imports saves a quarter of a minute for each process.
_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["sentence_transformers", "langchain_ollama", "paperloop.graph"])


def killed_at(line, signal, words=None, count=1):
    """Run the command line, or else `graph.invoke`, until the `count`th such line. Returns the exit code."""
    process = _context.Process(target=_run, args=(dict(os.environ), line, count, signal, words))
    process.start()
    process.join(120)
    process.kill()
    return process.exitcode


def _run(environment, line, count, signal, words):
    handle(SIGINT, default_int_handler)  # a background job inherits it ignored
    os.environ.clear()
    os.environ.update(environment)
    arxiv_http.SEARCH_GAP_S, seen = 0.01, []

    def listen(message):
        seen.append(message.strip().startswith(line))
        if seen[-1] and sum(seen) == count:
            os.kill(os.getpid(), signal)

    with progress.listening(listen), open("stderr.log", "w", buffering=1) as sys.stderr:  # noqa: PTH123
        if words:
            sys.argv = ["paperloop", *map(str, words)]
            main()
        graph.invoke({"research_topic": TOPIC})
