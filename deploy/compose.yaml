# POSTGRES_PASSWORD=... docker compose -f deploy/compose.yaml up --build --scale model-worker=2
name: memory-console

x-part: &part
  image: memory-console
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://memory:${POSTGRES_PASSWORD:?Set it to letters and digits}@postgres/memory
    CELERY_BROKER_URL: redis://valkey:6379/0
    MEMORY_PUBLIC_URL: ${MEMORY_PUBLIC_URL:-}
    MEMORY_METRICS_TOKEN: ${MEMORY_METRICS_TOKEN:-}
    MEMORY_LOG_FORMAT: json
  # The keys, the ledger and the embedding model, which every part shares.
  volumes:
    - shared:/var/lib/memory-console
  depends_on:
    migrate: {condition: service_completed_successfully}
    valkey: {condition: service_started}

services:
  migrate:
    <<: *part
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: [migrate]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}
  web:
    <<: *part
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
  quick-worker:
    <<: *part
    command: [worker, --queue, quick]
  model-worker:
    <<: *part
    command: [worker, --queue, model]
  scheduler:
    <<: *part
    command: [scheduler]
  postgres:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    command: [postgres, -c, max_connections=200, -c, log_error_verbosity=terse, -c, log_min_error_statement=panic]
    environment:
      POSTGRES_USER: memory
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, memory]
      interval: 2s
      retries: 30
  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    # It carries only job ids, which the scheduler sends again.
    command: [valkey-server, --save, ""]

volumes:
  shared:
  postgres:
