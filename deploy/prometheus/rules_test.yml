# promtool test rules rules_test.yml
rule_files: [rules.yml]
evaluation_interval: 1m

tests:
  - name: a source that falls silent, and one whose worker dies
    interval: 1m
    input_series:
      - {series: 'smokewatch_source_last_event_age_seconds{source="x"}', values: 1x10 60+60x20}
      - {series: 'smokewatch_source_last_event_age_seconds{source="discourse"}', values: 59x30}
      - {series: 'smokewatch_source_up{source="bluesky",instance="a"}', values: 1x10 stale}
      - {series: 'smokewatch_source_up{source="x",instance="a"}', values: 1x10 stale}
      - {series: 'smokewatch_source_up{source="x",instance="b"}', values: _x12 1x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: SmokewatchSourceSilent, exp_alerts: []}
      - {eval_time: 14m, alertname: SmokewatchSourceGone, exp_alerts: []}
      - eval_time: 20m
        alertname: SmokewatchSourceSilent
        exp_alerts:
          - exp_labels: {severity: critical, source: x}
            exp_annotations: {summary: x has sent nothing for over five minutes.}
      - eval_time: 20m
        alertname: SmokewatchSourceGone
        exp_alerts:
          - exp_labels: {severity: critical, source: bluesky}
            exp_annotations: {summary: No worker is collecting bluesky.}

  - name: one worker dies, and then all
    interval: 1m
    input_series:
      - {series: 'smokewatch_worker_info{worker="classify"}', values: 1x5 stale}
      - {series: 'smokewatch_worker_info{worker="filter"}', values: 1x20 stale}
    alert_rule_test:
      - {eval_time: 15m, alertname: SmokewatchNotScraped, exp_alerts: []}
      - eval_time: 15m
        alertname: SmokewatchWorkerGone
        exp_alerts:
          - exp_labels: {severity: critical, worker: classify}
            exp_annotations: {summary: No classify worker is running.}
      - eval_time: 30m
        alertname: SmokewatchNotScraped
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Prometheus sees no smokewatch worker at all.}

  - name: lag that grows, but not lag that drains or stays small
    interval: 1m
    input_series:
      - {series: 'smokewatch_consumer_lag{stage="classify"}', values: 0+500x30}
      - {series: 'smokewatch_consumer_lag{stage="record"}', values: 90000-500x30}
      - {series: 'smokewatch_consumer_lag{stage="filter"}', values: 0+5x30}
    alert_rule_test:
      - eval_time: 20m
        alertname: SmokewatchLagGrowing
        exp_alerts:
          - exp_labels: {severity: warning, stage: classify}
            exp_annotations: {summary: classify is falling further behind.}

  - name: a long outage, but not a restart
    interval: 15s
    input_series:
      - {series: 'smokewatch_outage_retries_total{task="record"}', values: 0+3x60}
      - {series: 'smokewatch_outage_retries_total{task="history"}', values: 0+3x8 24x52}
      - {series: 'smokewatch_job_failures_total{task="signals"}', values: 0+1x60}
      - {series: 'smokewatch_job_failures_total{task="outbox"}', values: 0 1x60}
    alert_rule_test:
      - eval_time: 10m
        alertname: SmokewatchWaitingOnServer
        exp_alerts:
          - exp_labels: {severity: critical, task: record}
            exp_annotations: {summary: "record cannot reach Kafka, Redis or PostgreSQL."}
      - eval_time: 14m
        alertname: SmokewatchJobFailing
        exp_alerts:
          - exp_labels: {severity: warning, task: signals}
            exp_annotations: {summary: The signals job keeps failing.}

  - name: the very first dead letter or expired message
    interval: 1m
    input_series:
      - {series: 'smokewatch_dead_letters_total{stage="filter"}', values: _x20 1x80}
      - {series: 'smokewatch_dead_letters_total{stage="ingest"}', values: 0x100}
      - {series: 'smokewatch_expired_messages_total{stage="filter"}', values: _x20 7x80}
    alert_rule_test:
      - eval_time: 22m
        alertname: SmokewatchDeadLetters
        exp_alerts:
          - exp_labels: {severity: warning, stage: filter}
            exp_annotations: {summary: "filter set messages aside. See: smokewatch dead-letters list"}
      - eval_time: 22m
        alertname: SmokewatchMessagesExpired
        exp_alerts:
          - exp_labels: {severity: critical, stage: filter}
            exp_annotations: {summary: Kafka deleted messages before filter had read them.}
      - {eval_time: 45m, alertname: SmokewatchDeadLetters, exp_alerts: []}
      - {eval_time: 90m, alertname: SmokewatchMessagesExpired, exp_alerts: []}

  - name: a channel that takes nothing
    interval: 1m
    input_series:
      - {series: 'smokewatch_undelivered_age_seconds{channel="chat"}', values: 0+60x10}
      - {series: 'smokewatch_undelivered_age_seconds{channel="mail"}', values: 0 5 0 9 0x7}
    alert_rule_test:
      - eval_time: 6m
        alertname: SmokewatchAlertsUndelivered
        exp_alerts:
          - exp_labels: {severity: critical, channel: chat}
            exp_annotations: {summary: Alerts are not reaching chat.}
