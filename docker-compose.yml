# See docs/deploy.md. The secrets come from a .env file beside this one, and have no defaults.
name: portico

x-environment: &environment
  PORTICO_REDIS: redis://:${REDIS_PASSWORD:?put it in .env, as docs/deploy.md shows}@redis:6379/0
  PORTICO_CONFIG: /etc/portico/portico.toml
  PORTICO_ENGINE: ${PORTICO_ENGINE:-}
  PORTICO_WORKERS__METRICS: 0.0.0.0:9464

x-database: &database
  PORTICO_DATABASE: postgresql+psycopg://portico:${POSTGRES_PASSWORD:?put it in .env}@postgres:5432/portico

x-health: &health
  interval: 15s
  timeout: 5s
  start_period: 2m # the first start downloads the models

x-portico: &portico
  image: portico
  pull_policy: never # the gateway builds it
  restart: unless-stopped # Docker leaves an unhealthy container running, so a stuck worker ends itself
  init: true
  stop_grace_period: 15s
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs: [/tmp]
  volumes: ["models:/var/cache/portico"]
  configs: [{ source: settings, target: /etc/portico/portico.toml }]
  environment: *environment
  depends_on:
    redis: { condition: service_healthy }
    postgres: { condition: service_healthy }
  healthcheck:
    <<: *health
    test: [CMD, python, -c, &fetch "import sys, urllib.request as r; r.urlopen(sys.argv[1])", "http://127.0.0.1:9464/metrics"]

services:
  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    # Frames pass through here, so nothing may reach a disk. Eviction would drop whole streams.
    command: [redis-server, --save, "", --appendonly, "no", --maxmemory, 1gb, --maxmemory-policy, noeviction,
      --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD}
    healthcheck: { <<: *health, test: [CMD, redis-cli, -e, ping] }

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: portico
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck: { <<: *health, test: [CMD, pg_isready, --host, 127.0.0.1, --username, portico] }

  capture:
    <<: *portico
    command: [portico, capture, --may-idle] # the demo has no camera

  alignment:
    <<: *portico
    command: [portico, align]

  recognition:
    <<: *portico
    command: [portico, recognize]
    environment: { <<: [*environment, *database] }

  gateway:
    <<: *portico
    build: { context: ., dockerfile: deploy/Dockerfile }
    command: [portico, serve]
    environment:
      <<: [*environment, *database]
      PORTICO_TOKEN: ${PORTICO_TOKEN:?put it in .env}
      PORTICO_GATEWAY__LISTEN: 0.0.0.0:8080
      PORTICO_HOME: /var/lib/portico
    volumes: ["models:/var/cache/portico", "home:/var/lib/portico"]
    ports: ["127.0.0.1:8080:8080"]
    healthcheck: { <<: *health, test: [CMD, python, -c, *fetch, "http://127.0.0.1:8080/healthz"] }

  # Enrols the sample people, and plays their clip in place of a camera. Each restart plays it again.
  demo:
    <<: *portico
    profiles: [demo]
    command:
      - sh
      - -ec
      - |
        portico demo --write /tmp/demo
        portico enroll /tmp/demo/people
        exec portico capture --realtime demo=/tmp/demo/door.mp4
    environment: { <<: [*environment, *database] }
    depends_on:
      alignment: { condition: service_healthy }
      recognition: { condition: service_healthy }
      gateway: { condition: service_healthy }

  prometheus:
    image: prom/prometheus:v3.5.0
    profiles: [monitoring]
    restart: unless-stopped
    command: [--config.file=/etc/prometheus/prometheus.yml, --storage.tsdb.path=/prometheus]
    volumes: ["./deploy/prometheus:/etc/prometheus:ro", "metrics:/prometheus"]
    healthcheck: { <<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9090/-/ready"] }

  grafana:
    image: grafana/grafana:12.1.0
    profiles: [monitoring]
    restart: unless-stopped
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?put it in .env}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/portico.json
    volumes:
      - ./deploy/grafana/datasources.yml:/etc/grafana/provisioning/datasources/portico.yml:ro
      - ./deploy/grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/portico.yml:ro
      - ./deploy/grafana/portico.json:/etc/grafana/dashboards/portico.json:ro
      - grafana:/var/lib/grafana
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      prometheus: { condition: service_healthy }
    healthcheck: { <<: *health, test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"] }

configs:
  settings:
    file: ${PORTICO_CONFIG:-./deploy/no-cameras.toml}

volumes:
  database:
  home: # the ledger of erasures, which a restore applies
  models:
  metrics:
  grafana:
