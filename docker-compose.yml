# Set POSTGRES_PASSWORD and LOCULE_API_KEY first; docs/operations.md shows how.
name: locule

x-database: &database
  LOCULE_DATABASE_URL: postgresql://locule@postgres/locule
  PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}

x-locule: &locule
  build: .
  init: true
  restart: unless-stopped

x-after-postgres: &after-postgres
  depends_on:
    postgres:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: locule
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=locule]
      interval: 5s

  api:
    <<: [*locule, *after-postgres]
    command: [serve, --host, 0.0.0.0, --no-worker]
    environment:
      <<: *database
      LOCULE_API_KEY: ${LOCULE_API_KEY:?choose a long random admin key}
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: [*locule, *after-postgres]
    command: [worker]
    environment:
      <<: *database
      LOCULE_DASK_ADDRESS: ${LOCULE_DASK_ADDRESS:-}
    networks: [default, dask]
    healthcheck:
      disable: true

  # Dask runs whatever it is sent, so only the workers can reach it.
  dask-scheduler:
    <<: *locule
    profiles: [dask]
    entrypoint: [dask, scheduler, --no-dashboard]
    networks: [dask]
    healthcheck:
      disable: true

  dask-worker:
    <<: *locule
    profiles: [dask]
    entrypoint: [dask, worker, "tcp://dask-scheduler:8786", --no-dashboard]
    networks: [dask]
    healthcheck:
      disable: true

networks:
  dask:
    internal: true

volumes:
  postgres:
