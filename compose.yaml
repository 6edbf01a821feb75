# Copy .env.example to .env and fill it in; then: docker compose up -d
name: diffproof

x-diffproof: &diffproof
  build: .
  env_file: .env
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  depends_on:
    database:
      condition: service_healthy

x-environment: &environment
  DATABASE_URL: postgresql://diffproof:${POSTGRES_PASSWORD:?Set it in .env}@database/diffproof
  ENCRYPTION_KEY: ${ENCRYPTION_KEY:?Set it in .env}
  HOST: 0.0.0.0
  PORT: "8000"

services:
  server:
    <<: *diffproof
    environment:
      <<: *environment
      WORKER_CONCURRENCY: "0"
    # Put a proxy with TLS in front of it.
    ports: ["127.0.0.1:${PORT:-8000}:8000"]

  worker:
    <<: *diffproof
    command: [worker, --port, "8000"]
    environment: *environment
    volumes: ["clones:/data"]
    deploy:
      replicas: 2

  database:
    image: pgvector/pgvector:pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: diffproof
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, diffproof]
      interval: 5s

volumes:
  clones:
  database:
