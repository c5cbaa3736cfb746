# For `promtool test rules`. Each alert is shown quiet, and then firing.
rule_files: [alerts.yml]
tests:
  - name: a process goes away
    interval: 1m
    input_series:
      - { series: 'up{job="quarkmind"}', values: 1x10 0x20 }
    alert_rule_test:
      - { alertname: QuarkMindDown, eval_time: 10m, exp_alerts: [] }
      - alertname: QuarkMindDown
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: page, job: quarkmind }
            exp_annotations: { summary: "A process cannot be scraped." }

  - name: a short rebalance passes, and a long outage does not
    interval: 1m
    input_series:
      - { series: 'quarkmind_ready{part="chat"}', values: 1 0 0 0 1x6 0x20 }
    alert_rule_test:
      - { alertname: QuarkMindNotReady, eval_time: 4m, exp_alerts: [] }
      - alertname: QuarkMindNotReady
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: page, part: chat }
            exp_annotations: { summary: "chat cannot work. /ready says why." }

  - name: a standby takes over, and later nobody does
    interval: 1m
    input_series:
      - { series: 'quarkmind_gateway_active{instance="a"}', values: 1x5 0x25 }
      - { series: 'quarkmind_gateway_active{instance="b"}', values: 0x6 1x10 0x13 }
    alert_rule_test:
      - { alertname: QuarkMindNoGateway, eval_time: 15m, exp_alerts: [] }
      - alertname: QuarkMindNoGateway
        eval_time: 25m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: "No gateway holds the lease, or a character is not connected." }

  - name: answers stop while mentions go on
    interval: 1m
    input_series:
      - { series: 'quarkmind_mentions_total', values: 0+1x60 }
      - { series: 'quarkmind_mentions_answered_total', values: 0+1x20 20x40 }
    alert_rule_test:
      - { alertname: QuarkMindMute, eval_time: 25m, exp_alerts: [] }
      - alertname: QuarkMindMute
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: "People are asking, and nothing is answered." }

  - name: a paused character is not mute until it resumes
    interval: 1m
    input_series:
      - { series: 'quarkmind_mentions_total', values: 0+1x60 }
      - { series: 'quarkmind_mentions_answered_total', values: 0x60 }
      - { series: 'quarkmind_mentions_unanswered_total{cause="paused"}', values: 0+1x30 30x30 }
    alert_rule_test:
      - { alertname: QuarkMindMute, eval_time: 30m, exp_alerts: [] }
      - alertname: QuarkMindMute
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: "People are asking, and nothing is answered." }

  - name: the gateway stops posting
    interval: 1m
    input_series:
      - { series: 'quarkmind_mentions_answered_total', values: 0+1x60 }
      - { series: 'quarkmind_posts_total{outcome="posted"}', values: 0+1x20 20x40 }
    alert_rule_test:
      - { alertname: QuarkMindNotPosting, eval_time: 25m, exp_alerts: [] }
      - alertname: QuarkMindNotPosting
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: page }
            exp_annotations: { summary: "Answers are made, and none is posted." }

  - name: the budget runs out
    interval: 1m
    input_series:
      - { series: 'quarkmind_mentions_total', values: 0+20x60 }
      - { series: 'quarkmind_mentions_unanswered_total{cause="budget"}', values: 0+1x20 30+10x40 }
      - { series: 'quarkmind_mentions_unanswered_total{cause="paused"}', values: 0+10x60 }
    alert_rule_test:
      - { alertname: QuarkMindAnswersFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: QuarkMindAnswersFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warn, cause: budget }
            exp_annotations: { summary: "Over a tenth of mentions go unanswered: budget." }

  - name: answers become slow
    interval: 1m
    input_series:
      - { series: 'quarkmind_mention_to_post_seconds_bucket{le="10"}', values: 0+5x20 100x40 }
      - { series: 'quarkmind_mention_to_post_seconds_bucket{le="60"}', values: 0+5x60 }
      - { series: 'quarkmind_mention_to_post_seconds_bucket{le="+Inf"}', values: 0+5x60 }
    alert_rule_test:
      - { alertname: QuarkMindSlowAnswers, eval_time: 20m, exp_alerts: [] }
      - alertname: QuarkMindSlowAnswers
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warn }
            exp_annotations: { summary: "One answer in twenty takes over 30 s." }

  - name: a provider goes down
    interval: 1m
    input_series:
      - { series: 'quarkmind_model_calls_total{model="m",outcome="ok"}', values: 0+5x20 100x40 }
      - { series: 'quarkmind_model_calls_total{model="m",outcome="timeout"}', values: 0+1x60 }
    alert_rule_test:
      - { alertname: QuarkMindModelFailing, eval_time: 20m, exp_alerts: [] }
      - alertname: QuarkMindModelFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: { severity: warn, model: m }
            exp_annotations: { summary: "Most calls to m fail." }

  - name: spending jumps after a steady day
    interval: 1m
    input_series:
      - { series: 'quarkmind_model_dollars_total{account="Ada"}', values: 0+0.02x1500 31+1x100 }
    alert_rule_test:
      - { alertname: QuarkMindSpendRising, eval_time: 25h, exp_alerts: [] }
      - alertname: QuarkMindSpendRising
        eval_time: 26h
        exp_alerts:
          - exp_labels: { severity: warn }
            exp_annotations: { summary: "The last hour cost over four times the day's mean." }

  - name: a burst passes, and a backlog does not
    interval: 1m
    input_series:
      - { series: 'quarkmind_lag_records{topic="chat.events"}', values: 0 9000x5 0x10 5000x30 }
    alert_rule_test:
      - { alertname: QuarkMindLagging, eval_time: 6m, exp_alerts: [] }
      - alertname: QuarkMindLagging
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warn, topic: chat.events }
            exp_annotations: { summary: "Over 1,000 records wait in chat.events." }

  - name: one wrong clock
    interval: 1m
    input_series:
      - { series: 'quarkmind_clock_skews_total', values: 0x10 1x10 }
    alert_rule_test:
      - { alertname: QuarkMindClockSkew, eval_time: 10m, exp_alerts: [] }
      - alertname: QuarkMindClockSkew
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warn }
            exp_annotations: { summary: "A time in the future was corrected. See chat.skews." }

  - name: Redis is restored
    interval: 1m
    input_series:
      - { series: 'quarkmind_recoveries_total{processor="chat"}', values: 0x10 4x10 }
    alert_rule_test:
      - { alertname: QuarkMindRedisLostCommits, eval_time: 10m, exp_alerts: [] }
      - alertname: QuarkMindRedisLostCommits
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warn }
            exp_annotations: { summary: "Redis went back in time, and was caught up from Kafka." }

  - name: one dead letter
    interval: 1m
    input_series:
      - { series: 'quarkmind_records_written_total{topic="dead.letters"}', values: 0x10 1x10 }
      - { series: 'quarkmind_records_written_total{topic="chat.actions"}', values: 0+1x20 }
    alert_rule_test:
      - { alertname: QuarkMindDeadLetters, eval_time: 10m, exp_alerts: [] }
      - alertname: QuarkMindDeadLetters
        eval_time: 12m
        exp_alerts:
          - exp_labels: { severity: warn }
            exp_annotations: { summary: "Records could not be processed. See `quarkmind dead list`." }
