# Needs NVIDIA's Container Toolkit: docker compose -f compose.yaml -f compose.gpu.yaml up
services:
  ollama: &gpu
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
  paperloop: *gpu
