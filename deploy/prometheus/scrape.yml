# For a Prometheus that you already have: copy the job that fits, and add rules.yml to its rule_files.
scrape_configs:
  # portico run --metrics 127.0.0.1:9464
  - job_name: portico
    scrape_interval: 5s
    static_configs:
      - targets: ["127.0.0.1:9464"]

  # deploy/kubernetes, in the namespace portico
  - job_name: portico-kubernetes
    scrape_interval: 5s
    dns_sd_configs:
      - names: [_metrics._tcp.portico-metrics.portico.svc.cluster.local]
