apiVersion: 1
providers:
  - { name: Portico, type: file, options: { path: /etc/grafana/dashboards } }
