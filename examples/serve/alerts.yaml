# Prometheus alert rules for `tenure serve`. Replicas report the same numbers, so each rule takes the highest.
groups:
  - name: tenure
    rules:
      - alert: TenureDrift
        expr: max by (job, namespace) (tenure_findings) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} objects in {{ $labels.namespace }} are not what was declared"
      - alert: TenureObjectsFailing
        expr: max by (job, namespace) (tenure_failing) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} declared objects in {{ $labels.namespace }} are failing"
      - alert: TenureReleaseStuck
        expr: max by (job) (tenure_unhealthy_releases) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} Helm releases have failed or are pending"
      # While there is a gap, the silence of the rules above proves nothing.
      - alert: TenureCannotObserve
        expr: max by (job, reason) (tenure_gaps) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Part of the cluster is not observed: {{ $labels.reason }}"
      - alert: TenureStale
        expr: time() - tenure_confirmed_timestamp_seconds > 300 or absent(tenure_ready == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Tenure's answers are not current
