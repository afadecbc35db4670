# Example rules for Prometheus. Name this file under rule_files, and call the job target-adapter.
groups:
  - name: target-adapter
    rules:
      - alert: TargetAdapterDown
        # The first is Prometheus' own, for a port. The second serves a text file of `metrics`.
        expr: up{job="target-adapter"} == 0 or target_adapter_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The adapter at {{ $labels.instance }} does not run.
      - alert: TargetAdapterFailing
        expr: target_adapter_failing == 1 unless target_adapter_muted == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.environment }}: {{ $labels.name }} is failing."
      - alert: TargetAdapterLag
        expr: >
          target_adapter_lag_seconds > 300
          and ignoring (state) target_adapter_state{state="active"} == 1
          unless target_adapter_muted == 1
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: {{ $labels.name }} lags by {{ $value | humanizeDuration }}."
      - alert: TargetAdapterSourcePaused
        expr: target_adapter_state{state="paused"} == 1 unless ignoring (state) target_adapter_muted == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.environment }}: {{ $labels.name }} is paused, as the journal is full."
      - alert: TargetAdapterJournalNearlyFull
        expr: target_adapter_journal_undelivered_bytes / target_adapter_journal_limit_bytes > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: the journal is {{ $value | humanizePercentage }} full."
      - alert: TargetAdapterDataDiffers
        expr: target_adapter_data_differs == 1 unless target_adapter_muted == 1
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.environment }}: the data of {{ $labels.name }} differs."
      - alert: TargetAdapterNeedsLoad
        expr: target_adapter_needs_load == 1 unless target_adapter_muted == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: {{ $labels.name }} needs a load."
      - alert: TargetAdapterSetAside
        expr: target_adapter_set_aside_events > 0 unless target_adapter_muted == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: {{ $labels.name }} has {{ $value }} events set aside."
      - alert: TargetAdapterLicenceEnding
        expr: target_adapter_licence_remaining_seconds < 30 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: the licence of {{ $labels.name }} ends soon, or has ended."
      - alert: TargetAdapterAlertsFailing
        expr: target_adapter_alert_faults > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.environment }}: the adapter's own alerts do not go out."
