# Kafka, Postgres, workers and the dashboard on one machine. See docs/development.md.
#   docker compose up --scale worker=2
#   docker compose --profile traffic up        adds simulated traffic
x-posterity: &posterity
  build: .
  init: true
  restart: unless-stopped

x-connections: &connections
  POSTERITY_BROKERS: kafka:19092
  POSTERITY_DATABASE_URL: postgresql://posterity:${POSTGRES_PASSWORD:-posterity}@postgres:5432/posterity

x-config: &config ${POSTERITY_CONFIG:-./examples/ads/posterity.toml}:/home/posterity/posterity.toml:ro

x-checks: &checks
  interval: 10s
  timeout: 10s
  retries: 6
  start_period: 30s

services:
  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:9092,INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_NUM_PARTITIONS: 4
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      <<: *checks
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]

  # A worker does not start without its source topics.
  topics:
    image: apache/kafka:4.4.0
    depends_on:
      kafka: { condition: service_healthy }
    command:
      - sh
      - -ec
      - |
        for topic in ${POSTERITY_TOPICS:-impressions outcomes}; do
          /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:19092 --create --if-not-exists --topic "$$topic"
        done

  postgres:
    image: postgres:17
    restart: unless-stopped
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    shm_size: 256m
    environment:
      POSTGRES_USER: posterity
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-posterity}
    healthcheck:
      <<: *checks
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, posterity]

  # No published port and an anonymous volume, so that any number can run.
  worker:
    <<: *posterity
    command: [posterity, run, --state, /state, --metrics-host, 0.0.0.0, --metrics-port, "9100"]
    environment: *connections
    volumes: [*config, /state]
    stop_grace_period: 60s
    depends_on:
      topics: { condition: service_completed_successfully }
      postgres: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9100/readyz')"]

  # Without POSTERITY_TOKEN it makes one up: docker compose exec serve cat /state/token
  serve:
    <<: *posterity
    entrypoint:
      - sh
      - -ec
      - |
        umask 077
        test -s /state/token || python -c "import secrets; print(secrets.token_urlsafe())" > /state/token
        export POSTERITY_TOKEN="$${POSTERITY_TOKEN:-$$(cat /state/token)}"
        exec "$$@"
      - serve
    command: [posterity, serve, --host, 0.0.0.0, --port, "8000"]
    environment:
      <<: *connections
      POSTERITY_TOKEN: ${POSTERITY_TOKEN:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: [*config, "serve:/state"]
    depends_on:
      worker: { condition: service_healthy }
    healthcheck:
      <<: *checks
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]

  traffic:
    <<: *posterity
    profiles: [traffic]
    command: [posterity, simulate, --kafka, --rate, "1000"]
    environment: *connections
    depends_on:
      topics: { condition: service_completed_successfully }

volumes:
  kafka:
  postgres:
  serve:
