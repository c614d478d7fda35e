# Follows a URL in the body. With no time window, it starts at the oldest event that the API has.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-next-url
      url: http://127.0.0.1:8787/v1/next-url
      records: .events
      id_path: .id
      time_path: .time
      pagination: next_url
      next_url_path: .next
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
