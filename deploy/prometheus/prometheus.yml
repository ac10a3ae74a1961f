# For docker-compose.yml. Docker's DNS gives an address for each replica of a service.
global:
  scrape_interval: 5s
  evaluation_interval: 15s
rule_files: [rules.yml]
scrape_configs:
  - job_name: portico
    dns_sd_configs:
      - { names: [capture, alignment, recognition, demo], type: A, port: 9464 }
      - { names: [gateway], type: A, port: 8080 }
