# Reads the whole list on every poll, as this endpoint has no filter. The ids keep out what has been seen.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-page
      url: http://127.0.0.1:8787/v1/pages
      records: .
      id_path: .id
      time_path: .time
      pagination: page
      limit: 20
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
