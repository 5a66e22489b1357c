# kiidweb on PostgreSQL and Redis. Put POSTGRES_PASSWORD, of letters and digits, in .env.
# Every other setting of docs/deployment.md goes there too.
x-kiidweb: &kiidweb
  build:
    context: .
    args: {TORCH: "${TORCH:-gpu}"}  # TORCH=cpu leaves out the CUDA libraries.
  restart: unless-stopped
  init: true
  volumes: ["data:/data"]
  environment:
    KIIDWEB_DATA: /data
    DATABASE_URL: postgres://kiidweb:${POSTGRES_PASSWORD:?}@postgres/kiidweb
    KIIDWEB_BROKER_URL: redis://redis/0
    KIIDWEB_URL: ${KIIDWEB_URL:-}
    KIIDWEB_HOSTS: ${KIIDWEB_HOSTS:-}
    KIIDWEB_SECRET_KEY: ${KIIDWEB_SECRET_KEY:-}
    KIIDWEB_WEB_PROCESSES: ${KIIDWEB_WEB_PROCESSES:-}
    KIIDWEB_FILES: ${KIIDWEB_FILES:-}
    KIIDWEB_WATCH: ${KIIDWEB_WATCH:-}
    KIIDWEB_STORAGE: ${KIIDWEB_STORAGE:-}
    KIIDWEB_EMBEDDING_MODEL: ${KIIDWEB_EMBEDDING_MODEL:-}
    KIIDWEB_TERMS_MODEL: ${KIIDWEB_TERMS_MODEL:-}
    KIIDWEB_TIME_ZONE: ${KIIDWEB_TIME_ZONE:-}
    KIIDWEB_JOB_SILENCE: ${KIIDWEB_JOB_SILENCE:-}
    KIIDWEB_LOG_LEVEL: ${KIIDWEB_LOG_LEVEL:-}
    KIIDWEB_OIDC_ISSUER: ${KIIDWEB_OIDC_ISSUER:-}
    KIIDWEB_OIDC_CLIENT_ID: ${KIIDWEB_OIDC_CLIENT_ID:-}
    KIIDWEB_OIDC_CLIENT_SECRET: ${KIIDWEB_OIDC_CLIENT_SECRET:-}
    KIIDWEB_OIDC_ROLES: ${KIIDWEB_OIDC_ROLES:-}
    KIIDWEB_OIDC_GROUPS_CLAIM: ${KIIDWEB_OIDC_GROUPS_CLAIM:-}
    KIIDWEB_OIDC_SCOPES: ${KIIDWEB_OIDC_SCOPES:-}
    KIIDWEB_LLM_KEY: ${KIIDWEB_LLM_KEY:-}
    KIIDWEB_DEEPL_KEY: ${KIIDWEB_DEEPL_KEY:-}
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_started}

services:
  web:
    <<: *kiidweb
    command: serve --host 0.0.0.0 --queue interactive
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]

  worker:
    <<: *kiidweb
    command: worker --queue bulk scoring

  trainer:
    <<: *kiidweb
    command: worker --queue training
    # With NVIDIA's container toolkit, add `gpus: all`.

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: kiidweb
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, kiidweb]
      interval: 3s

  redis:
    image: redis:7
    restart: unless-stopped
    # It only carries wake-up calls, so it has nothing to keep.
    command: [redis-server, --save, ""]

volumes:
  data:
  postgres:
