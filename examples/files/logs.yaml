# Application logs: a stack trace stays with its first line, and the record has the line's own time.
# Run it from this directory, as the path is relative.
pipeline:
  inputs:
    - name: http_loader
      alias: app-logs
      path: logs/**/*.txt
      exclude: debug*
      multiline: '^\d{4}-'
      grok: '^%{TIMESTAMP_ISO8601:time} %{LOGLEVEL:level} +%{GREEDYDATA:message}'
      time_path: .time
      source_tag: shop
  outputs:
    - name: stdout
      match: "*"
      format: json_lines
