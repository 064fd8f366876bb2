global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # StrideDown goes by this job name. List the ops port of every node.
  - job_name: stride
    static_configs:
      - targets: ["127.0.0.1:8082"]
