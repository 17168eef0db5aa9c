services:
  ollama:
    image: ollama/ollama
    volumes: ["ollama:/root/.ollama"]
    healthcheck:
      test: ["CMD", "ollama", "list"]
      interval: 5s
      retries: 12

  # Runs once, and pulls the model unless it is already in the volume.
  pull:
    image: ollama/ollama
    environment:
      OLLAMA_HOST: http://ollama:11434
      MODEL: ${LOCAL_LLM:-qwen3:8b}
    entrypoint: ["sh", "-c", 'ollama show "$$MODEL" >/dev/null 2>&1 || ollama pull "$$MODEL"']
    depends_on:
      ollama: {condition: service_healthy}

  paperloop:
    build: .
    image: paperloop
    init: true
    env_file:
      - {path: .env, required: false}
    environment:
      LLM_PROVIDER: ollama
      OLLAMA_BASE_URL: http://ollama:11434
      LOCAL_LLM: ${LOCAL_LLM:-qwen3:8b}
    # The server has no login, so it is published on loopback only.
    ports: ["127.0.0.1:2024:2024"]
    volumes: ["./outputs:/app/outputs", "library:/data"]
    depends_on:
      pull: {condition: service_completed_successfully}

volumes:
  ollama:
  library:
