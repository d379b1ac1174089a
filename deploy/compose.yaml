# The whole stack on one machine. docs/operators.md says how to start it.
name: smokewatch

x-worker: &worker
  image: smokewatch:0.1.0
  pull_policy: never
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 45s
  env_file: [{path: .env, required: false}]
  environment: &environment
    SMOKEWATCH_KAFKA__SERVERS: kafka:9092
    SMOKEWATCH_REDIS__URL: redis://redis:6379/0
    SMOKEWATCH_DATABASE_URL: postgresql://smokewatch:${POSTGRES_PASSWORD:?see .env.example}@postgres/smokewatch
    SMOKEWATCH_SECRET_KEY: ${SMOKEWATCH_SECRET_KEY:?see .env.example}
    SMOKEWATCH_MONITORING__PORT: "9464"
  depends_on:
    migrate: {condition: service_completed_successfully}
  # Every worker answers to this name, which is how Prometheus finds them all.
  networks:
    default: {aliases: [workers]}
  healthcheck:
    test: [CMD, python3, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:9464/healthz')"]
    interval: 30s
    start_period: 30s

services:
  migrate:
    image: smokewatch:0.1.0
    build: {context: .., dockerfile: deploy/Dockerfile}
    command: [migrate]
    environment: *environment
    depends_on:
      postgres: {condition: service_healthy}

  ingest: {<<: *worker, command: [worker, ingest]}
  filter: {<<: *worker, command: [worker, filter]}
  classify: {<<: *worker, command: [worker, classify]}
  record: {<<: *worker, command: [worker, record]}
  history: {<<: *worker, command: [worker, history]}
  notify: {<<: *worker, command: [worker, notify]}
  signals: {<<: *worker, command: [worker, signals]}
  learn: {<<: *worker, command: [worker, learn]}
  web: {<<: *worker, command: [worker, web], ports: ["127.0.0.1:8000:8000"]}

  bluesky: {<<: *worker, command: [worker, ingest, bluesky], profiles: [bluesky]}
  x: {<<: *worker, command: [worker, ingest, x], profiles: [x]}
  mastodon: {<<: *worker, command: [worker, ingest, mastodon], profiles: [mastodon]}
  discourse:
    <<: *worker
    command: [worker, ingest, discourse]
    profiles: [discourse]
    ports: ["127.0.0.1:8090:8090"]

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    environment:
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  redis:
    image: redis:7.4
    restart: unless-stopped
    # Only a cache: it refills from PostgreSQL, so no history need reach its disk.
    command: [redis-server, --save, "", --maxmemory, 256mb, --maxmemory-policy, allkeys-lru]

  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: smokewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?see .env.example}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, since the image's first start runs a passing server on the socket alone.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, smokewatch]
      interval: 3s
      retries: 40

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]

  grafana:
    image: grafana/grafana:12.1.0
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?see .env.example}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  kafka:
  postgres:
  prometheus:
  grafana:
