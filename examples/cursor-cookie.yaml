# Logs in for a cookie, then follows a cursor through a time range. The range is read back from the last
# request: it stays while there is a cursor, and the next one starts where it ended.
pipeline:
  inputs:
    - name: http_loader
      alias: cursor-cookie
      auth_cookie_url: http://127.0.0.1:8787/login
      auth_cookie_body: '{"api_key": "demo-api-key"}'
      auth_cookie_exp: 50m
      url: |
        {{$last := .Request.URL.Query}}
        http://127.0.0.1:8787/v1/cursor
        {{with .Response.Body.paging.cursor}}
          ?from={{$last.Get "from"}}&to={{$last.Get "to"}}&cursor={{.}}
        {{else}}
          ?from={{$last.Get "to" | default ((mustDateModify "-2h" now).UTC.Format timeRFC3339)}}
          &to={{(mustDateModify "-2s" now).UTC.Format timeRFC3339}}
        {{end}}
      records: .events
      pull_interval: '{{if .Response.Body.paging.cursor}}100ms{{else}}5s{{end}}'

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
