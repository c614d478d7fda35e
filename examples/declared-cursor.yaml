# Follows a cursor through each time window. This API wants the cursor with no other parameter.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-cursor
      url: http://127.0.0.1:8787/v1/page-key
      auth_bearer_token: demo-token
      records: .events
      id_path: .id
      time_path: .time
      pagination: cursor
      cursor_path: .page_key
      cursor_param: page_key
      cursor_only: on
      since_param: from
      until_param: to
      limit: 20
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
