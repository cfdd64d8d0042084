# Fleetwarden on PostgreSQL, with Inngest driving its jobs. docs/install.md says what to put in .env.
name: fleetwarden

x-inngest-keys: &inngest-keys
  INNGEST_EVENT_KEY: ${INNGEST_EVENT_KEY:?Set it in .env to the output of `openssl rand -hex 32`}
  INNGEST_SIGNING_KEY: ${INNGEST_SIGNING_KEY:?Set it in .env to the output of `openssl rand -hex 32`}

services:
  fleetwarden:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 30s
    env_file: .env
    environment:
      <<: *inngest-keys
      DATABASE_URL: postgres://fleetwarden:${POSTGRES_PASSWORD}@postgres/fleetwarden
      INNGEST_BASE_URL: http://inngest:8288
      INNGEST_SERVE_ORIGIN: http://fleetwarden:3000
    ports:
      - 127.0.0.1:3000:3000
      - 127.0.0.1:1235:1235
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
      inngest:
        condition: service_started

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fleetwarden
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env to the output of `openssl rand -hex 32`}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the server does not offer while it is still creating the database.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "fleetwarden"]
      interval: 5s
      retries: 12

  # It needs no volume: its events are only nudges, and all that matters is in PostgreSQL.
  inngest:
    image: inngest/inngest
    command: inngest start
    restart: unless-stopped
    environment: *inngest-keys
    ports:
      # Its dashboard has no sign-in.
      - 127.0.0.1:8288:8288

volumes:
  data:
  postgres:
