# POSTs a time window and an offset in a JSON body. A backlog is read in four windows at once.
pipeline:
  inputs:
    - name: http_loader
      alias: declared-offset
      url: http://127.0.0.1:8787/v1/search
      auth_bearer_token: demo-token
      body: '{}'
      records: .hits
      id_path: .id
      time_path: .time
      pagination: offset
      since_param: range.from
      until_param: range.to
      window: 6h
      concurrency: 4
      limit: 20
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
