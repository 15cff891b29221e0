# Prefect, MLflow and nerc's runner over PostgreSQL. docs/compose.md says how to start it.
name: nerc

x-nerc: &nerc
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-phone-nobody: &phone-nobody
  DO_NOT_TRACK: "1"
  MLFLOW_DISABLE_TELEMETRY: "true"
  MLFLOW_MODEL_CATALOG_URI: ""
  PREFECT_SERVER_ANALYTICS_ENABLED: "false"

# What a process needs to run flows or their tasks.
x-client: &client
  <<: *phone-nobody
  NERC_HOME: /workspace
  NUMBA_CACHE_DIR: /workspace/numba
  PREFECT_API_URL: http://prefect:4200/api
  PREFECT_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set it in .env}
  MLFLOW_TRACKING_URI: http://mlflow:5000
  MLFLOW_TRACKING_USERNAME: admin
  MLFLOW_TRACKING_PASSWORD: ${MLFLOW_PASSWORD:?set it in .env}
  # Dask has no passwords. Each side must show the key that the scheduler makes at its first start.
  DASK_DISTRIBUTED__COMM__REQUIRE_ENCRYPTION: "True"
  DASK_DISTRIBUTED__COMM__TLS__CA_FILE: /keys/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__CLIENT__CERT: /keys/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT: /keys/dask.pem
  DASK_DISTRIBUTED__COMM__TLS__WORKER__CERT: /keys/dask.pem

x-client-volumes: &client-volumes
  - workspace:/workspace
  - output:/output
  - keys:/keys:ro
  - ${NERC_DATA:?set it in .env to the folder of your corpora}:/data:ro

x-health: &health
  interval: 10s
  timeout: 10s
  retries: 3
  start_period: 3m

services:
  postgres:
    image: postgres:15.12-bookworm
    user: postgres
    restart: unless-stopped
    environment:
      POSTGRES_USER: nerc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256
    configs:
      - { source: databases, target: /docker-entrypoint-initdb.d/databases.sql }
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *health
      # Over TCP, because the server that runs databases.sql listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432"]

  prefect:
    <<: *nerc
    command: prefect server start --host 0.0.0.0 --port 4200
    environment:
      <<: *phone-nobody
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://nerc@postgres:5432/prefect
      PREFECT_SERVER_API_AUTH_STRING: admin:${PREFECT_PASSWORD:?set it in .env}
      PREFECT_SERVER_CORS_ALLOWED_ORIGINS: http://127.0.0.1:4200
      PREFECT_SERVER_REGISTER_BLOCKS_ON_START: "false"
      PREFECT_SERVER_UI_API_URL: /api
      PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: "false"
      PREFECT_SERVER_UI_STATIC_DIRECTORY: /home/nerc/ui
      PREFECT_API_URL: http://127.0.0.1:4200/api
    ports: ["127.0.0.1:4200:4200"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:4200/api/health')"]

  mlflow:
    <<: *nerc
    command: >-
      mlflow server --host 0.0.0.0 --port 5000 --workers 1 --app-name basic-auth
      --backend-store-uri postgresql+psycopg://nerc@postgres:5432/mlflow --artifacts-destination /artifacts
      --allowed-hosts mlflow:5000,127.0.0.1:5000,localhost:5000
      --cors-allowed-origins http://127.0.0.1:5000,http://localhost:5000
    environment:
      <<: *phone-nobody
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      MLFLOW_AUTH_CONFIG_PATH: /home/nerc/auth.ini
      MLFLOW_AUTH_ADMIN_PASSWORD: ${MLFLOW_PASSWORD:?set it in .env}
      MLFLOW_FLASK_SERVER_SECRET_KEY: ${MLFLOW_SECRET_KEY:?set it in .env}
      MLFLOW_ENABLE_AI_GATEWAY: "false"
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    configs:
      - { source: mlflow-auth, target: /home/nerc/auth.ini }
    volumes:
      - artifacts:/artifacts
    ports: ["127.0.0.1:5000:5000"]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]

  runner:
    <<: *nerc
    command: >-
      sh -c 'if [ -f /data/schedules.toml ]; then set -- --config /data/schedules.toml; fi; exec nerc serve "$$@"'
    environment: *client
    volumes: *client-volumes
    stop_grace_period: 30s
    depends_on:
      prefect: { condition: service_healthy }
      mlflow: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "from nerc.tasks import workspace; assert workspace.in_progress('runner')"]

  dask-scheduler:
    <<: *nerc
    profiles: [dask]
    command: >-
      sh -c '[ -f /keys/dask.pem ] || openssl req -x509 -newkey rsa:3072 -nodes -days 3650 -subj /CN=dask
      -keyout /keys/dask.pem -out /keys/dask.pem;
      exec dask scheduler --protocol tls --host 0.0.0.0 --port 8786 --no-dashboard --dashboard-address 127.0.0.1:8787'
    environment: *client
    volumes:
      - workspace:/workspace
      - keys:/keys
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8787/health')"]

  dask-worker:
    <<: *nerc
    profiles: [dask]
    command: >-
      dask worker tls://dask-scheduler:8786 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:8788
    environment: *client
    volumes: *client-volumes
    deploy:
      replicas: ${DASK_WORKERS:-2}
    depends_on:
      dask-scheduler: { condition: service_healthy }
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8788/health')"]

configs:
  databases:
    content: |
      CREATE DATABASE prefect;
      CREATE DATABASE mlflow;
      CREATE DATABASE mlflow_users;
  mlflow-auth:
    content: |
      [mlflow]
      admin_username = admin
      default_permission = READ
      database_uri = postgresql+psycopg://nerc@postgres:5432/mlflow_users
      # Hashing the password anew for each request is slow.
      auth_cache_ttl_seconds = 60

volumes:
  postgres:
  artifacts:
  workspace:
  output:
  keys:
