# UNTESTED: this file has never been run.
#
# Weir with a separate Kafka, Schema Registry, Prometheus and Grafana, on the controller's host:
#
#   groupadd --system weir
#   install -d -m 2770 -o slurm -g weir /var/spool/weir
#   install -m 755 ../hooks/weir-hook /usr/bin/
#   SPOOL_GID=$(stat -c %g /var/spool/weir) GRAFANA_PASSWORD=... docker compose up -d
#
# Everything shares the host's network and listens on loopback only. This Kafka asks for no password,
# so use it only on a host where the cluster's users cannot log in.
name: weir

x-common: &common
  network_mode: host
  restart: unless-stopped

services:
  weir:
    <<: *common
    build:
      context: ../..
      dockerfile: deploy/docker/Dockerfile
    command:
      - run
      - --set=kafka.bootstrap-servers=127.0.0.1:9092
      - --set=schema-registry.url=http://127.0.0.1:8081
    group_add: ["${SPOOL_GID:?give the group id of /var/spool/weir}"]
    stop_grace_period: 90s
    volumes:
      - weir:/var/lib/weir
      - /var/spool/weir:/var/spool/weir
      - /etc/weir:/etc/weir:ro
    depends_on: [kafka, schema-registry]

  kafka:
    <<: *common
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://127.0.0.1:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]

  schema-registry:
    <<: *common
    image: confluentinc/cp-schema-registry:8.0.0
    environment:
      SCHEMA_REGISTRY_HOST_NAME: 127.0.0.1
      SCHEMA_REGISTRY_LISTENERS: http://127.0.0.1:8081
      SCHEMA_REGISTRY_KAFKASTORE_BOOTSTRAP_SERVERS: PLAINTEXT://127.0.0.1:9092
    depends_on: [kafka]

  prometheus:
    <<: *common
    image: prom/prometheus:v3.5.0
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --web.listen-address=127.0.0.1:9090
    configs:
      - {source: prometheus, target: /etc/prometheus/prometheus.yml}
    volumes:
      - prometheus:/prometheus
      - ../prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro

  grafana:
    <<: *common
    image: grafana/grafana:12.1.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: "${GRAFANA_PASSWORD:?choose a password for Grafana}"
    configs:
      - {source: datasources, target: /etc/grafana/provisioning/datasources/weir.yaml}
      - {source: dashboards, target: /etc/grafana/provisioning/dashboards/weir.yaml}
    volumes:
      - grafana:/var/lib/grafana
      - ../grafana:/etc/grafana/weir:ro

configs:
  prometheus:
    content: |
      global: {scrape_interval: 15s, evaluation_interval: 15s}
      rule_files: [alerts.yml]
      scrape_configs:
        - job_name: weir
          static_configs: [{targets: ["127.0.0.1:8750"]}]
  datasources:
    content: |
      apiVersion: 1
      datasources:
        - {name: Prometheus, type: prometheus, url: "http://127.0.0.1:9090", isDefault: true}
  dashboards:
    content: |
      apiVersion: 1
      providers:
        - {name: weir, folder: Weir, type: file, options: {path: /etc/grafana/weir}}

volumes:
  weir:
  kafka:
  prometheus:
  grafana:
