# Prometheus alert rules for http_loader. In a cluster, every node has series for every source, so the
# rules about silence take the best node's. They assume that sources poll at least once an hour.
groups:
  - name: http_loader
    rules:
      - alert: HttpLoaderEventsLost
        # The second half catches a loss that was reported before the first scrape.
        expr: |
          increase(http_loader_lost_ranges_total[1h]) > 0
            or (http_loader_lost_ranges_total > 0 unless http_loader_lost_ranges_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.source }} has lost events, or may have; its log and the status page say which"

      - alert: HttpLoaderForbidden
        expr: http_loader_fault{kind="forbidden"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The credential of {{ $labels.source }} is refused"

      - alert: HttpLoaderStuck
        expr: http_loader_fault{kind="stuck"} == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The paging of {{ $labels.source }} goes nowhere"

      - alert: HttpLoaderFailing
        # Without the kind, so that failures of changing kinds count as one outage.
        expr: max without (kind) (http_loader_fault{kind!~"forbidden|stuck"}) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has been failing for 15 minutes"

      - alert: HttpLoaderNoSuccess
        # The gauge is 0 after a restart, so its past counts too.
        expr: |
          time() - max by (job, source) (max_over_time(http_loader_last_success_timestamp_seconds[2h])) > 2 * 3600
            and max by (job, source) (http_loader_polling) == 1
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: "No request of {{ $labels.source }} has succeeded for two hours, or since it started"

      - alert: HttpLoaderFallingBehind
        # A backlog that is being caught up with is no fault.
        expr: |
          http_loader_watermark_lag_seconds > 2 * 3600
            and delta(http_loader_watermark_lag_seconds[1h]) > 600
            and http_loader_polling == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} is over two hours behind, and the lag grows"

      - alert: HttpLoaderOutputDrops
        expr: increase(http_loader_goings_back_total[30m]) > 2
        labels: {severity: warning}
        annotations:
          summary: "An output keeps dropping the records of {{ $labels.source }}, which are fetched again"

      - alert: HttpLoaderDeadLetters
        # The first retries come within minutes, and may deliver them all.
        expr: max by (job, source) (http_loader_dead_letters) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} goes on, but has dead letters that are not delivered: {{ $value }}"
          description: >-
            Run `http-loader dead-letters list -c CONFIG {{ $labels.source }}` to see why. Mend the cause and run
            `http-loader dead-letters retry -c CONFIG {{ $labels.source }}`, or give them up with `drop`.

      - alert: HttpLoaderNotPolling
        expr: max by (job, source) (http_loader_polling) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.source }} has been paused or stopped for an hour"

      - alert: HttpLoaderGone
        expr: |
          max by (job, source) (max_over_time(http_loader_polling[6h]))
            unless max by (job, source) (http_loader_polling)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "No process reports on {{ $labels.source }} any longer"

      - alert: HttpLoaderQuiet
        expr: |
          sum by (job, source) (increase(http_loader_records_total[1d])) == 0
            and max by (job, source) (http_loader_polling offset 1d) == 1
            and time() - max by (job, source) (http_loader_last_record_timestamp_seconds) > 24 * 3600
            and time() - max by (job, source) (http_loader_last_success_timestamp_seconds) < 2 * 3600
        labels: {severity: info}
        annotations:
          summary: "The API of {{ $labels.source }} answers, but has had no event for a day"
