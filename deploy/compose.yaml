# Mosquitto, Prometheus and Grafana beside a gateway that runs on this Linux host. All three listen on loopback only.
#
#   GRAFANA_PASSWORD=... docker compose --file deploy/compose.yaml up --detach
#
# They share the host's network, because a container cannot otherwise reach the gateway on 127.0.0.1.
name: calibrair

x-service: &service
  network_mode: host
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}

services:
  mosquitto:
    <<: *service
    image: eclipse-mosquitto:2.0.20
    volumes:
      - ./mosquitto-loopback.conf:/mosquitto/config/mosquitto.conf:ro
      - ./mosquitto.conf:/mosquitto/config/conf.d/calibrair.conf:ro
      - mosquitto:/mosquitto/data

  prometheus:
    <<: *service
    image: prom/prometheus:v2.55.1
    command:
      - --config.file=/etc/prometheus/prometheus.yml
      - --web.listen-address=127.0.0.1:9090
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
      - --storage.tsdb.retention.size=4GB
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus

  grafana:
    <<: *service
    image: grafana/grafana:11.6.0
    environment:
      GF_SERVER_HTTP_ADDR: 127.0.0.1
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?choose a password for the Grafana user admin}
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/calibrair.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana

volumes:
  mosquitto:
  prometheus:
  grafana:
