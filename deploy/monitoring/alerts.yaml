# Prometheus alert rules. Give each ledger a job of its own, with a name that starts with nexusgw.
# Every replica reports the same ledger, so its gauges are combined with max, never with sum.
groups:
  - name: nexusgw
    rules:
      - alert: NexusgwDown
        expr: up{job=~"nexusgw.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check the process and the key."

      - alert: NexusgwNotReady
        expr: nexusgw_ready == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} fails its {{ $labels.check }} check. Read /readyz."

      - alert: NexusgwPassStalled
        expr: nexusgw_pass_stalled_seconds > 300
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.pass }} makes no progress on {{ $labels.instance }}. Read the log."

      - alert: NexusgwFaults
        expr: |
          sum by (job, nexus_endpoint) (
            rate(nexusgw_requests_total{outcome=~"internal|unavailable|upstream_timeout"}[5m])
          ) / sum by (job, nexus_endpoint) (rate(nexusgw_requests_total[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 5% of calls to {{ $labels.nexus_endpoint }} meet a fault. Read the log."

      - alert: NexusgwThrottling
        expr: |
          sum by (job) (rate(nexusgw_requests_total{outcome="resource_exhausted"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Calls are answered 429. Raise the limits, or add replicas.

      - alert: NexusgwConflicts
        expr: sum by (job, nexus_endpoint) (increase(nexusgw_conflicts_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "A caller of {{ $labels.nexus_endpoint }} reuses request IDs for other inputs."

      - alert: NexusgwSlowCommits
        expr: |
          histogram_quantile(0.99,
            sum by (job, le) (rate(nexusgw_commit_duration_seconds_bucket[5m]))
          ) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Commits are slow, and every new call waits for them. Check the database.

      - alert: NexusgwCallbacksStuck
        expr: max by (job) (nexusgw_callback_backlog_age_seconds) > 900
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: A callback has been owed for over 15 minutes. Run nexusgw doctor.

      - alert: NexusgwTimersLate
        expr: max by (job) (nexusgw_late_timers) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Retries, deadlines or cancels are not attended to. Run nexusgw doctor.

      - alert: NexusgwDeadLetters
        expr: max by (job) (nexusgw_dead_letters) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Dead letters need a person. Run nexusgw dlq list.
