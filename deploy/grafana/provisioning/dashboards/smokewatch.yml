apiVersion: 1
providers:
  - name: smokewatch
    type: file
    options:
      path: /etc/grafana/dashboards
