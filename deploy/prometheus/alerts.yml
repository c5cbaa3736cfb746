# Alerts for a job named `quarkmind`, which scrapes every worker and gateway.
# docs/monitoring.md says what to do about each. Test them with `promtool test rules tests.yml`.
groups:
  - name: quarkmind
    rules:
      - alert: QuarkMindDown
        expr: up{job="quarkmind"} == 0 or absent(up{job="quarkmind"})
        for: 2m
        labels: { severity: page }
        annotations: { summary: "A process cannot be scraped." }

      - alert: QuarkMindNotReady
        expr: quarkmind_ready == 0
        for: 5m
        labels: { severity: page }
        annotations: { summary: "{{ $labels.part }} cannot work. /ready says why." }

      - alert: QuarkMindNoGateway
        expr: max(quarkmind_gateway_active) == 0 or min(quarkmind_gateway_connected) == 0
        for: 2m
        labels: { severity: page }
        annotations: { summary: "No gateway holds the lease, or a character is not connected." }

      # Whatever the cause, even one that leaves no record. Restraint's refusals are not counted.
      - alert: QuarkMindMute
        expr: |
          sum(increase(quarkmind_mentions_total[15m]))
            - (sum(increase(quarkmind_mentions_unanswered_total{cause!~"model|stale|budget|discord"}[15m])) or vector(0))
            >= 3
          unless sum(increase(quarkmind_mentions_answered_total[15m])) > 0
        for: 3m
        labels: { severity: page }
        annotations: { summary: "People are asking, and nothing is answered." }

      - alert: QuarkMindNotPosting
        expr: |
          sum(increase(quarkmind_mentions_answered_total[15m])) >= 3
          unless sum(increase(quarkmind_posts_total{outcome="posted"}[15m])) > 0
        for: 3m
        labels: { severity: page }
        annotations: { summary: "Answers are made, and none is posted." }

      - alert: QuarkMindAnswersFailing
        expr: |
          sum by (cause) (increase(quarkmind_mentions_unanswered_total{cause=~"model|stale|budget|discord"}[15m])) >= 3
            > scalar(0.1 * sum(increase(quarkmind_mentions_total[15m])))
        for: 5m
        labels: { severity: warn }
        annotations: { summary: "Over a tenth of mentions go unanswered: {{ $labels.cause }}." }

      - alert: QuarkMindSlowAnswers
        expr: histogram_quantile(0.95, sum by (le) (rate(quarkmind_mention_to_post_seconds_bucket[10m]))) > 30
        for: 10m
        labels: { severity: warn }
        annotations: { summary: "One answer in twenty takes over 30 s." }

      - alert: QuarkMindModelFailing
        expr: |
          sum by (model) (rate(quarkmind_model_calls_total{outcome!="ok"}[10m]))
            / sum by (model) (rate(quarkmind_model_calls_total[10m])) > 0.5
        for: 5m
        labels: { severity: warn }
        annotations: { summary: "Most calls to {{ $labels.model }} fail." }

      - alert: QuarkMindSpendRising
        expr: |
          sum(increase(quarkmind_model_dollars_total[1h])) > 1
            > 4 * sum(increase(quarkmind_model_dollars_total[1d])) / 24
        for: 10m
        labels: { severity: warn }
        annotations: { summary: "The last hour cost over four times the day's mean." }

      - alert: QuarkMindLagging
        expr: sum by (topic) (quarkmind_lag_records) > 1000
        for: 10m
        labels: { severity: warn }
        annotations: { summary: "Over 1,000 records wait in {{ $labels.topic }}." }

      - alert: QuarkMindClockSkew
        expr: increase(quarkmind_clock_skews_total[15m]) > 0
        labels: { severity: warn }
        annotations: { summary: "A time in the future was corrected. See chat.skews." }

      - alert: QuarkMindRedisLostCommits
        expr: sum(increase(quarkmind_recoveries_total[1h])) > 0
        labels: { severity: warn }
        annotations: { summary: "Redis went back in time, and was caught up from Kafka." }

      - alert: QuarkMindDeadLetters
        expr: sum(increase(quarkmind_records_written_total{topic="dead.letters"}[1h])) > 0
        labels: { severity: warn }
        annotations: { summary: "Records could not be processed. See `quarkmind dead list`." }
