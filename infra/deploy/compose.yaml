# Tenon, and Temporal with its UI, on one Postgres. docs/operations.md says what to put in .env.
name: tenon

x-tenon: &tenon
  build: { context: ../.., dockerfile: infra/deploy/Dockerfile }
  env_file: .env
  environment:
    DATABASE_URL: postgres://tenon:${POSTGRES_PASSWORD:?}@postgres/tenon
    TEMPORAL_ADDRESS: temporal:7233
    TENON_MASTER_KEY: ${TENON_MASTER_KEY:?}
    TENON_TEMPORAL_UI_URL: ${TENON_TEMPORAL_UI_URL:-http://127.0.0.1:8233}
  depends_on:
    temporal-namespace: { condition: service_completed_successfully }
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  cap_drop: [ALL]
  # Bubblewrap needs the first three to make its namespaces.
  security_opt:
    - seccomp=./seccomp.json
    - apparmor=unconfined
    - systempaths=unconfined
    - no-new-privileges=true

x-temporal-tools: &temporal-tools
  image: temporalio/admin-tools:1.30.1
  entrypoint: [/bin/sh, /temporal-setup.sh]
  volumes: [./temporal-setup.sh:/temporal-setup.sh:ro]
  environment:
    SQL_PASSWORD: ${POSTGRES_PASSWORD:?}
    TEMPORAL_ADDRESS: temporal:7233
  restart: on-failure:10

services:
  api:
    <<: *tenon
    command: api
    ports: [127.0.0.1:4400:4400]

  worker:
    <<: *tenon
    command: worker

  postgres:
    image: postgres:17
    command: -c max_connections=300 -c jit=off
    environment:
      POSTGRES_USER: tenon
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username tenon
      interval: 2s
      retries: 60
    restart: unless-stopped

  temporal-schema:
    <<: *temporal-tools
    command: schema
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.30.1
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: tenon
      POSTGRES_PWD: ${POSTGRES_PASSWORD:?}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: config/dynamicconfig/tenon.yaml
    volumes: [./temporal.yaml:/etc/temporal/config/dynamicconfig/tenon.yaml:ro]
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    restart: unless-stopped

  temporal-namespace:
    <<: *temporal-tools
    command: namespace
    depends_on: [temporal]

  temporal-ui:
    image: temporalio/ui:2.34.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    # It has no sign-in of its own.
    ports: [127.0.0.1:8233:8080]
    depends_on: [temporal]
    restart: unless-stopped

volumes:
  postgres:
