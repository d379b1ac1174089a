groups:
  - name: smokewatch
    rules:
      - alert: SmokewatchSourceSilent
        expr: min by (source) (smokewatch_source_last_event_age_seconds) > 300
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} has sent nothing for over five minutes."

      # A dead process exports nothing, so no threshold on its metrics can catch it.
      - alert: SmokewatchSourceGone
        expr: count by (source) (present_over_time(smokewatch_source_up[1d])) unless count by (source) (smokewatch_source_up)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No worker is collecting {{ $labels.source }}."

      - alert: SmokewatchWorkerGone
        expr: count by (worker) (present_over_time(smokewatch_worker_info[1d])) unless count by (worker) (smokewatch_worker_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.worker }} worker is running."

      - alert: SmokewatchNotScraped
        expr: absent(smokewatch_worker_info)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Prometheus sees no smokewatch worker at all."

      - alert: SmokewatchLagGrowing
        expr: |
          sum by (stage) (smokewatch_consumer_lag) > 1000
          and sum by (stage) (smokewatch_consumer_lag) > sum by (stage) (smokewatch_consumer_lag offset 5m)
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stage }} is falling further behind."

      # A quiet forum never builds up a large lag, so a stall needs a rule of its own.
      - alert: SmokewatchWaitingOnServer
        expr: sum by (task) (increase(smokewatch_outage_retries_total[1m])) > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.task }} cannot reach Kafka, Redis or PostgreSQL."

      # A counter's series appears with its first event, which `increase` alone would miss.
      - alert: SmokewatchDeadLetters
        expr: |
          sum by (stage) (
            (smokewatch_dead_letters_total > 0 unless smokewatch_dead_letters_total offset 15m)
            or increase(smokewatch_dead_letters_total[15m])
          ) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.stage }} set messages aside. See: smokewatch dead-letters list"

      - alert: SmokewatchMessagesExpired
        expr: |
          sum by (stage) (
            (smokewatch_expired_messages_total > 0 unless smokewatch_expired_messages_total offset 1h)
            or increase(smokewatch_expired_messages_total[1h])
          ) > 0
        labels: {severity: critical}
        annotations:
          summary: "Kafka deleted messages before {{ $labels.stage }} had read them."

      - alert: SmokewatchAlertsUndelivered
        expr: max by (channel) (smokewatch_undelivered_age_seconds) > 120
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Alerts are not reaching {{ $labels.channel }}."

      - alert: SmokewatchJobFailing
        expr: sum by (task) (increase(smokewatch_job_failures_total[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The {{ $labels.task }} job keeps failing."
