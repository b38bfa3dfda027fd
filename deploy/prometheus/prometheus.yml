global:
  scrape_interval: 30s
  evaluation_interval: 30s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: calibrair  # the alerts and the dashboard rely on this name
    static_configs:
      - targets:  # one for each gateway
          - 127.0.0.1:19725
