"""paper-qa's side of first_answer.py, which starts it in an environment that has paper-qa[local]."""

import asyncio
import sys
import time

from paperqa import Docs, Settings


async def main(question: str, *paths: str) -> None:
    parsing = {"use_doc_details": False, "multimodal": False}
    settings = Settings(embedding="st-sentence-transformers/all-MiniLM-L6-v2", parsing=parsing)
    embedder, docs = settings.get_embedding_model(), Docs()
    await embedder.embed_documents(["loaded"])
    started = time.perf_counter()
    for number, path in enumerate(paths):
        await docs.aadd(path, citation=path, docname=f"paper{number}", settings=settings, embedding_model=embedder)
    assert await docs.retrieve_texts(question, 5, settings, embedder)
    print(time.perf_counter() - started)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
