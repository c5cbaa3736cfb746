# Kafka, Redis and a worker for each role. See docs/deployment.md.
#
#   docker compose up --detach --scale chat=3
#   quarkmind lag --kafka 127.0.0.1:9092 --redis redis://127.0.0.1:6379
name: quarkmind

x-worker: &worker
  build: .
  restart: unless-stopped
  stop_grace_period: 40s # a drain waits 20 s for model calls
  depends_on:
    kafka: { condition: service_healthy }
    redis: { condition: service_healthy }
  env_file:
    - { path: .env, required: false } # QUARKMIND_MODEL, its provider's key and other settings
  environment: &environment
    QUARKMIND_KAFKA: kafka:19092
    QUARKMIND_REDIS: redis://redis:6379/0
    QUARKMIND_PARTITIONS: ${QUARKMIND_PARTITIONS:-16}
    QUARKMIND_METRICS: 0.0.0.0:9464 # inside the compose network; no port is published
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:9464/ready')"]
    interval: 10s
    timeout: 5s
    start_period: 60s

services:
  chat: { <<: *worker, command: [worker, chat] }
  mind: { <<: *worker, command: [worker, mind, knowledge] }
  game: { <<: *worker, command: [worker, game] }
  pool:
    <<: *worker
    command: [worker, pool]
    environment: { <<: *environment, QUARKMIND_TOOL_FILES: /characters } # it starts their MCP servers
    volumes: ["./characters:/characters:ro"]

  # With DISCORD_TOKEN in .env: docker compose --profile discord up. A second one stands by.
  discord:
    <<: *worker
    profiles: [discord]
    command: [worker, discord, --character, /characters]
    volumes: ["./characters:/characters:ro"]

  kafka:
    image: apache/kafka:4.1.1
    restart: unless-stopped
    ports: ["127.0.0.1:9092:9092"]
    volumes: ["kafka:/var/lib/kafka/data"]
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: INTERNAL://:19092,HOST://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 4
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      # With no replica, only the disk can keep what was acknowledged through a power cut.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: 1
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:19092", --list]
      interval: 15s
      timeout: 15s
      start_period: 60s

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command:
      [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    ports: ["127.0.0.1:6379:6379"]
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli -p 6379 ping | grep -q PONG"] # LOADING also exits with 0
      interval: 5s
      timeout: 3s
      start_period: 60s

volumes:
  kafka:
  redis:
