# For `promtool test rules`. Each alert is quiet at one time, and fires at another.
rule_files: [alerts.yaml]
tests:
  - name: A short gap is forgiven
    interval: 1m
    input_series:
      - series: 'up{job="nexusgw", instance="a"}'
        values: 0 1x4 0x10
      - series: 'up{job="nexusgw", instance="b"}'
        values: 1x15
      - series: 'up{job="another"}'
        values: 0x15
    alert_rule_test:
      - {alertname: NexusgwDown, eval_time: 6m, exp_alerts: []}
      - alertname: NexusgwDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: nexusgw, instance: a, severity: critical}
            exp_annotations:
              summary: a cannot be scraped. Check the process and the key.

  - name: It names the replica and the check
    interval: 1m
    input_series:
      - series: 'nexusgw_ready{job="nexusgw", instance="a", check="database"}'
        values: 1x4 0x10
      - series: 'nexusgw_ready{job="nexusgw", instance="a", check="gateway"}'
        values: 1x15
    alert_rule_test:
      - {alertname: NexusgwNotReady, eval_time: 6m, exp_alerts: []}
      - alertname: NexusgwNotReady
        eval_time: 8m
        exp_alerts:
          - exp_labels: {job: nexusgw, instance: a, check: database, severity: critical}
            exp_annotations:
              summary: a fails its database check. Read /readyz.

  - name: A pass may be slow, but not stuck
    interval: 1m
    input_series:
      - series: 'nexusgw_pass_stalled_seconds{job="nexusgw", instance="a", pass="Sweeper.purge"}'
        values: 0+60x10
    alert_rule_test:
      - {alertname: NexusgwPassStalled, eval_time: 4m, exp_alerts: []}
      - alertname: NexusgwPassStalled
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: nexusgw, instance: a, pass: Sweeper.purge, severity: critical}
            exp_annotations:
              summary: Sweeper.purge makes no progress on a. Read the log.

  - name: A failed operation or a bad request is no fault
    interval: 1m
    input_series:
      - series: 'nexusgw_requests_total{job="nexusgw", nexus_endpoint="main", outcome="failed"}'
        values: 0+50x30
      - series: 'nexusgw_requests_total{job="nexusgw", nexus_endpoint="main", outcome="bad_request"}'
        values: 0+50x30
      - series: 'nexusgw_requests_total{job="nexusgw", nexus_endpoint="main", outcome="unavailable"}'
        values: 0+2x14 40+20x15
    alert_rule_test:
      - {alertname: NexusgwFaults, eval_time: 14m, exp_alerts: []}
      - alertname: NexusgwFaults
        eval_time: 25m
        exp_alerts:
          - exp_labels: {job: nexusgw, nexus_endpoint: main, severity: critical}
            exp_annotations:
              summary: Over 5% of calls to main meet a fault. Read the log.

  - name: One burst is forgiven
    interval: 1m
    input_series:
      - series: 'nexusgw_requests_total{job="nexusgw", outcome="resource_exhausted"}'
        values: 0 90x19 100+10x20
    alert_rule_test:
      - {alertname: NexusgwThrottling, eval_time: 12m, exp_alerts: []}
      - alertname: NexusgwThrottling
        eval_time: 35m
        exp_alerts:
          - exp_labels: {job: nexusgw, severity: warning}
            exp_annotations:
              summary: Calls are answered 429. Raise the limits, or add replicas.

  - name: One is enough
    interval: 1m
    input_series:
      - series: 'nexusgw_conflicts_total{job="nexusgw", nexus_endpoint="main"}'
        values: 0x9 1x10
    alert_rule_test:
      - {alertname: NexusgwConflicts, eval_time: 9m, exp_alerts: []}
      - alertname: NexusgwConflicts
        eval_time: 11m
        exp_alerts:
          - exp_labels: {job: nexusgw, nexus_endpoint: main, severity: warning}
            exp_annotations:
              summary: A caller of main reuses request IDs for other inputs.

  - name: From minute 15 a tenth of the commits are slow
    interval: 1m
    input_series:
      - series: 'nexusgw_commit_duration_seconds_bucket{job="nexusgw", le="0.25"}'
        values: 0+100x14 1490+90x20
      - series: 'nexusgw_commit_duration_seconds_bucket{job="nexusgw", le="1.0"}'
        values: 0+100x35
      - series: 'nexusgw_commit_duration_seconds_bucket{job="nexusgw", le="+Inf"}'
        values: 0+100x35
    alert_rule_test:
      - {alertname: NexusgwSlowCommits, eval_time: 14m, exp_alerts: []}
      - alertname: NexusgwSlowCommits
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: nexusgw, severity: warning}
            exp_annotations:
              summary: Commits are slow, and every new call waits for them. Check the database.

  - name: Two replicas see one callback
    interval: 1m
    input_series:
      - series: 'nexusgw_callback_backlog_age_seconds{job="nexusgw", instance="a"}'
        values: 0+60x20
      - series: 'nexusgw_callback_backlog_age_seconds{job="nexusgw", instance="b"}'
        values: 0+60x20
    alert_rule_test:
      - {alertname: NexusgwCallbacksStuck, eval_time: 14m, exp_alerts: []}
      - alertname: NexusgwCallbacksStuck
        eval_time: 18m
        exp_alerts:
          - exp_labels: {job: nexusgw, severity: warning}
            exp_annotations:
              summary: A callback has been owed for over 15 minutes. Run nexusgw doctor.

  - name: Catching up after a restart is forgiven
    interval: 1m
    input_series:
      - series: 'nexusgw_late_timers{job="nexusgw", instance="a"}'
        values: 50 9 0x7 3x10
    alert_rule_test:
      - {alertname: NexusgwTimersLate, eval_time: 7m, exp_alerts: []}
      - alertname: NexusgwTimersLate
        eval_time: 16m
        exp_alerts:
          - exp_labels: {job: nexusgw, severity: critical}
            exp_annotations:
              summary: Retries, deadlines or cancels are not attended to. Run nexusgw doctor.

  - name: Two replicas raise one alert
    interval: 1m
    input_series:
      - series: 'nexusgw_dead_letters{job="nexusgw", instance="a"}'
        values: 0x4 1x10
      - series: 'nexusgw_dead_letters{job="nexusgw", instance="b"}'
        values: 0x4 1x10
    alert_rule_test:
      - {alertname: NexusgwDeadLetters, eval_time: 4m, exp_alerts: []}
      - alertname: NexusgwDeadLetters
        eval_time: 7m
        exp_alerts:
          - exp_labels: {job: nexusgw, severity: warning}
            exp_annotations:
              summary: Dead letters need a person. Run nexusgw dlq list.
