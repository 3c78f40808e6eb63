# `docker compose up` runs one self-contained server. docs/containers.md explains the profiles.
name: lda-service

x-service: &service
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Longer than LDA_SHUTDOWN_SECONDS, so that requests finish and the running job is handed back.
  stop_grace_period: 40s
  volumes: ["data:/data"]
  environment:
    # Only because the port is published to this machine alone. Keys, once set, are required anyway.
    LDA_ALLOW_ANONYMOUS: "true"
    LDA_API_KEYS: ${LDA_API_KEYS:-}
    LDA_READ_API_KEYS: ${LDA_READ_API_KEYS:-}
    LDA_TRUSTED_ORIGINS: ${LDA_TRUSTED_ORIGINS:-}
    LDA_DATABASE_URL: ${LDA_DATABASE_URL:-}
    LDA_STORE_URL: ${LDA_STORE_URL:-}
    LDA_DASK_SCHEDULER: ${LDA_DASK_SCHEDULER:-}
    LDA_RUN_JOBS: ${LDA_RUN_JOBS:-}
    # Named apart from AWS_*, so that real credentials in the shell are not sent to the local store.
    AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-lda}
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-lda-local-secret}
    AWS_ENDPOINT_URL: ${S3_ENDPOINT:-http://s3:8333}
    AWS_REGION: ${S3_REGION:-us-east-1}
    AWS_ALLOW_HTTP: "true"

x-stores: &stores
  postgres: { condition: service_healthy, required: false }
  s3: { condition: service_healthy, required: false }

services:
  api:
    <<: *service
    ports: ["127.0.0.1:${LDA_PORT:-8000}:8000"]
    depends_on: *stores

  worker:
    <<: *service
    profiles: [postgres]
    command: [worker]
    healthcheck: { disable: true }
    depends_on: *stores

  postgres:
    image: postgres:17
    profiles: [postgres]
    restart: unless-stopped
    environment:
      POSTGRES_USER: lda
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-lda}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lda]
      interval: 2s
      retries: 30

  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [s3]
    restart: unless-stopped
    # The bucket is made on the first write.
    command: [server, -s3, -dir=/data, -ip.bind=0.0.0.0, -volume.max=0, -master.volumeSizeLimitMB=1024]
    environment:
      AWS_ACCESS_KEY_ID: ${S3_ACCESS_KEY:-lda}
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-lda-local-secret}
    volumes: ["s3:/data"]
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 2s
      retries: 30

  # Dask runs any code that it is sent, so its ports are never published.
  dask-scheduler:
    <<: *service
    profiles: [dask]
    entrypoint: [dask, scheduler, --port, "8786", --no-dashboard]
    healthcheck: { disable: true }

  dask-worker:
    <<: *service
    profiles: [dask]
    entrypoint: [dask, worker, "tcp://dask-scheduler:8786", --nthreads, "1", --no-dashboard]
    healthcheck: { disable: true }
    depends_on: [dask-scheduler]
    deploy: { replicas: 2 }

volumes:
  data:
  postgres:
  s3:
