# Follows the Link header. The API offers a link even after the last event, and each poll starts there.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-link
      url: http://127.0.0.1:8787/v1/link
      auth_bearer_token: demo-token
      records: .
      id_path: .id
      time_path: .time
      pagination: link
      since_param: since
      limit: 20
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
