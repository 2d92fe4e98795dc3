# Prometheus rules for a nightly `xcheck check --output prometheus=FILE`.
groups:
  - name: xcheck
    rules:
      - alert: XcheckFailed
        expr: xcheck_verdict{command="check", verdict="fail"} == 1
        labels:
          severity: critical
        annotations:
          summary: A GPU driver on {{ $labels.instance }} has regressed. Run `xcheck check` there.
      - alert: XcheckCouldNotCheck
        expr: xcheck_complete{command="check"} == 0
        labels:
          severity: warning
        annotations:
          summary: xcheck could not check all of {{ $labels.instance }}. Run `xcheck check` there for the cause.
      - alert: XcheckStale
        expr: time() - xcheck_last_run_timestamp_seconds{command="check"} > 26 * 3600
        labels:
          severity: warning
        annotations:
          summary: xcheck has not run on {{ $labels.instance }} for over a day, so its verdict is old.
      - alert: XcheckMissing
        # Set the job to the one that scrapes your GPU nodes.
        expr: up{job="gpu-nodes"} == 1 unless on (instance) xcheck_exit_code{command="check"}
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: There is no report of xcheck on {{ $labels.instance }}.
