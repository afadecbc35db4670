# For `promtool test rules`.
rule_files: [../../../packaging/prometheus/alert-rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'target_adapter_failing{environment="P",kind="target",name="A"}', values: 1x5}
      - {series: 'target_adapter_failing{environment="P",kind="target",name="Muted"}', values: 1x5}
      - {series: 'target_adapter_muted{environment="P",kind="target",name="A"}', values: 0x5}
      - {series: 'target_adapter_muted{environment="P",kind="target",name="Muted"}', values: 1x5}
      - {series: 'target_adapter_lag_seconds{environment="P",kind="target",name="Slow"}', values: 600x5}
      - {series: 'target_adapter_lag_seconds{environment="P",kind="target",name="Loading"}', values: 600x5}
      - {series: 'target_adapter_state{environment="P",kind="target",name="Slow",state="active"}', values: 1x5}
      - {series: 'target_adapter_state{environment="P",kind="target",name="Loading",state="active"}', values: 0x5}
    alert_rule_test:
      - eval_time: 3m
        alertname: TargetAdapterFailing
        exp_alerts:
          - exp_labels: {severity: critical, environment: P, kind: target, name: A}
            exp_annotations: {summary: "P: A is failing."}
      - eval_time: 3m
        alertname: TargetAdapterLag
        exp_alerts:
          - exp_labels: {severity: warning, environment: P, kind: target, name: Slow}
            exp_annotations: {summary: "P: Slow lags by 10m 0s."}
