apiVersion: 1
providers:
  - name: Calibrair
    type: file
    options:
      path: /etc/grafana/dashboards
