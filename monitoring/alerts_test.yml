# promtool test rules alerts_test.yml
# Each test lists every alert that fires, so it also shows that the others stay silent.
rule_files: [alerts.yml]
evaluation_interval: 5m
tests:
  - name: idle, forbidden and stuck sources are told apart
    interval: 5m
    input_series:
      - {series: 'http_loader_polling{source="idle"}', values: 1x300}
      - {series: 'http_loader_records_total{source="idle"}', values: 7x300}
      - {series: 'http_loader_last_record_timestamp_seconds{source="idle"}', values: 1x300}
      - {series: 'http_loader_last_success_timestamp_seconds{source="idle"}', values: 0+300x300}
      - {series: 'http_loader_fault{source="idle", kind="forbidden"}', values: 0x300}
      - {series: 'http_loader_fault{source="denied", kind="forbidden"}', values: 1x12}
      - {series: 'http_loader_fault{source="looping", kind="stuck"}', values: 1x12}
    promql_expr_test:
      - expr: &firing sum by (alertname, source) (ALERTS{alertstate="firing"})
        eval_time: 1h
        exp_samples:
          - {labels: '{alertname="HttpLoaderForbidden", source="denied"}', value: 1}
          - {labels: '{alertname="HttpLoaderStuck", source="looping"}', value: 1}
      - expr: *firing
        eval_time: 25h
        exp_samples:
          - {labels: '{alertname="HttpLoaderQuiet", source="idle"}', value: 1}

  - name: an outage counts whatever its kind, and a short one does not
    interval: 5m
    input_series:
      - {series: 'http_loader_fault{source="down", kind="no response"}', values: 1 0 1 0 1}
      - {series: 'http_loader_fault{source="down", kind="bad response"}', values: 0 1 0 1 0}
      - {series: 'http_loader_fault{source="blip", kind="no response"}', values: 1 0 0 1 1}
      - {series: 'http_loader_goings_back_total{source="dropped"}', values: 0+1x4}
      - {series: 'http_loader_goings_back_total{source="blip"}', values: 0 0 1 1 1}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HttpLoaderFailing", source="down"}', value: 1}
          - {labels: '{alertname="HttpLoaderOutputDrops", source="dropped"}', value: 1}

  - name: a loss fires for an hour, even one from before the first scrape
    interval: 5m
    input_series:
      - {series: 'http_loader_lost_ranges_total{source="later"}', values: 0 0 1x30}
      - {series: 'http_loader_lost_ranges_total{source="at-start"}', values: 1x30}
      - {series: 'http_loader_lost_ranges_total{source="whole"}', values: 0x30}
    promql_expr_test:
      - expr: *firing
        eval_time: 15m
        exp_samples:
          - {labels: '{alertname="HttpLoaderEventsLost", source="later"}', value: 1}
          - {labels: '{alertname="HttpLoaderEventsLost", source="at-start"}', value: 1}
      - {expr: *firing, eval_time: 2h, exp_samples: []}

  - name: dead letters count when they stay, also across a change of node
    interval: 5m
    input_series:
      - {series: 'http_loader_dead_letters{source="refused", instance="a"}', values: 3 3 0 0 0}
      - {series: 'http_loader_dead_letters{source="refused", instance="b"}', values: 0 0 3 3 3}
      - {series: 'http_loader_dead_letters{source="mended"}', values: 0 9 9 0 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="HttpLoaderDeadLetters", source="refused"}', value: 1}
    alert_rule_test:
      - alertname: HttpLoaderDeadLetters
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, source: refused}
            exp_annotations:
              summary: "refused goes on, but has dead letters that are not delivered: 3"
              description: >-
                Run `http-loader dead-letters list -c CONFIG refused` to see why. Mend the cause and run
                `http-loader dead-letters retry -c CONFIG refused`, or give them up with `drop`.

  - name: silence counts, but not that of a standby or of a backlog that shrinks
    interval: 5m
    input_series:
      - {series: 'http_loader_polling{source="shared", instance="a"}', values: 1x40}
      - {series: 'http_loader_polling{source="shared", instance="b"}', values: 0x40}
      - {series: 'http_loader_last_success_timestamp_seconds{source="shared", instance="a"}', values: 0+300x40}
      - {series: 'http_loader_last_success_timestamp_seconds{source="shared", instance="b"}', values: 0x40}
      - {series: 'http_loader_watermark_lag_seconds{source="shared", instance="a"}', values: 90000-600x40}
      - {series: 'http_loader_watermark_lag_seconds{source="shared", instance="b"}', values: 9000+300x40}
      - {series: 'http_loader_polling{source="hung"}', values: 1x40}
      - {series: 'http_loader_last_success_timestamp_seconds{source="hung"}', values: 1x40}
      - {series: 'http_loader_watermark_lag_seconds{source="hung"}', values: 0+300x40}
      - {series: 'http_loader_polling{source="paused"}', values: 0x40}
      - {series: 'http_loader_polling{source="crashed"}', values: 1x10}
    promql_expr_test:
      - expr: *firing
        eval_time: 3h
        exp_samples:
          - {labels: '{alertname="HttpLoaderNoSuccess", source="hung"}', value: 1}
          - {labels: '{alertname="HttpLoaderFallingBehind", source="hung"}', value: 1}
          - {labels: '{alertname="HttpLoaderNotPolling", source="paused"}', value: 1}
          - {labels: '{alertname="HttpLoaderGone", source="crashed"}', value: 1}
