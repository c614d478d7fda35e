# Asks for everything since the last poll, less the overlap, and gets it in one response.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-since
      url: http://127.0.0.1:8787/v1/since
      oauth2_token_url: http://127.0.0.1:8787/oauth/token
      oauth2_client_id: demo-client
      oauth2_client_secret: demo-secret
      oauth2_scopes: audit.read
      records: .events
      id_path: .id
      time_path: .time
      since_param: since
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
