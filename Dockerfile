FROM python:3.11-slim-bookworm

RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap tesseract-ocr \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 paperloop \
 && install -d -o paperloop /app /app/outputs /data
WORKDIR /app

# The dependencies have a layer of their own, which a change to the source leaves cached.
COPY pyproject.toml constraints.txt ./
RUN mkdir -p src/paperloop && touch README.md src/paperloop/__init__.py \
 && pip install --no-cache-dir --constraint constraints.txt ".[studio,web,mcp]" \
 && pip uninstall -y paperloop
COPY README.md langgraph.json ./
COPY src src
RUN pip install --no-cache-dir --no-deps .
COPY configs configs
COPY examples examples

USER paperloop
ENV PAPERLOOP_HOME=/data/library HF_HOME=/data/models LANGGRAPH_CLI_NO_ANALYTICS=1 HF_HUB_DISABLE_TELEMETRY=1
EXPOSE 2024
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:2024/ok').raise_for_status()"]
CMD ["langgraph", "dev", "--host", "0.0.0.0", "--port", "2024", "--no-browser", "--no-reload"]
