# Two gateways behind a proxy, with workers, PostgreSQL, SeaweedFS and Temporal.
# See docs/guides/deploy.md.
name: nexusgw

x-nexusgw: &nexusgw
  build: .
  init: true
  environment: &environment
    NEXUSGW_CONFIG: /etc/nexusgw/nexusgw.toml
    NEXUSGW_DATABASE: postgresql://gateway@postgres:5432/gateway
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose one and put it in .env}
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_ALLOW_HTTP: "true"
    AWS_ACCESS_KEY_ID: gateway
    AWS_SECRET_ACCESS_KEY: &s3-password ${S3_PASSWORD:-${POSTGRES_PASSWORD}}
  volumes:
    - ./deploy:/etc/nexusgw:ro

x-one-shot: &one-shot
  <<: *nexusgw
  volumes:
    - ./deploy:/etc/nexusgw:ro
    - keys:/keys

x-server: &server
  <<: *nexusgw
  restart: unless-stopped
  # More than shutdown_delay and shutdown_grace together.
  stop_grace_period: 30s
  depends_on:
    first-keys: { condition: service_completed_successfully }
    temporal: { condition: service_healthy }
    seaweedfs: { condition: service_healthy }

x-probe: &probe
  interval: 5s
  timeout: 5s
  start_period: 60s

x-gateway: &gateway
  <<: *server
  command:
    - nexusgw
    - serve
    - &app ${APP:-nexusgw_services.example.service:app}
    - --host=0.0.0.0
    - --port=8480
    - --no-workers
  expose: [8480]
  healthcheck:
    <<: *probe
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen("http://127.0.0.1:8480/readyz")

services:
  postgres:
    image: postgres:18.6-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: gateway
      POSTGRES_DB: gateway
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql
    expose: [5432]
    healthcheck:
      <<: *probe
      # Over TCP, which stays closed while the image sets up a new database.
      test: [CMD, pg_isready, --host=127.0.0.1, --port=5432, --username=gateway]

  # It makes the bucket when the first object is written.
  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command:
      - server
      - -dir=/data
      - -volume.max=0
      - -master.volumeSizeLimitMB=128
      - -master.volumePreallocate=false
      - -master.telemetry=false
      # Its inner parts ask for no password, so they listen on the container's loopback only.
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port=8333
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: gateway
      AWS_SECRET_ACCESS_KEY: *s3-password
    volumes:
      - seaweedfs:/data
    expose: [8333]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  # Temporal's development server, on a SQLite file. In production, use your own cluster.
  temporal:
    image: temporalio/temporal:1.7.0
    restart: unless-stopped
    command:
      - server
      - start-dev
      - --ip=0.0.0.0
      - --port=7233
      - --http-port=7243
      - --ui-port=8233
      - --db-filename=/home/temporal/temporal.db
      - --namespace=gateway
      - --dynamic-config-value
      - component.nexusoperations.callback.endpoint.template="http://temporal:7243/namespaces/{{.NamespaceName}}/nexus/callback"
      - --dynamic-config-value
      - component.callbacks.allowedAddresses=[{"Pattern":"proxy:8480","AllowInsecure":true}]
      # The same two settings, under the names that Temporal 1.32 reads.
      - --dynamic-config-value
      - nexusoperation.callback.endpoint.template="http://temporal:7243/namespaces/{{.NamespaceName}}/nexus/callback"
      - --dynamic-config-value
      - callback.allowedAddresses=[{"Pattern":"proxy:8480","AllowInsecure":true}]
    volumes:
      - temporal:/home/temporal
    expose: [7233, 7243, 8233]
    ports: ["127.0.0.1:7233:7233", "127.0.0.1:8233:8233"]
    healthcheck:
      <<: *probe
      test: [CMD, temporal, operator, cluster, health, --address=127.0.0.1:7233]

  first-keys:
    <<: *one-shot
    command: [sh, /etc/nexusgw/first-keys.sh, /keys]
    depends_on:
      postgres: { condition: service_healthy }

  gateway-1: *gateway
  gateway-2: *gateway

  # A worker has no port to probe. It ends if it cannot go on, and is then restarted.
  worker:
    <<: *server
    command: [nexusgw, worker, *app]
    deploy: { replicas: 2 }

  proxy:
    image: caddy:2.11.2-alpine
    restart: unless-stopped
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      HOST: 0.0.0.0
      PORT: 8480
      GATEWAYS: gateway-1:8480 gateway-2:8480
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
    expose: [8480]
    ports: ["127.0.0.1:8480:8480"]
    healthcheck:
      <<: *probe
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8480/healthz"]
    depends_on:
      gateway-1: { condition: service_healthy }
      gateway-2: { condition: service_healthy }

  register:
    <<: *one-shot
    command: [sh, /etc/nexusgw/register.sh, /keys]
    environment:
      <<: *environment
      NEXUSGW_URL: http://proxy:8480
    depends_on:
      proxy: { condition: service_healthy }

volumes:
  postgres:
  seaweedfs:
  temporal:
  keys:
