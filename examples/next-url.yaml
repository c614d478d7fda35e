# Each response holds the URL of the next page.
pipeline:
  inputs:
    - name: http_loader
      alias: next-url
      url: '{{with .Response.Body.next}}{{.}}{{else}}http://127.0.0.1:8787/v1/next-url{{end}}'
      records: .events
      # Hurry while there are events, then ask every few seconds.
      pull_interval: '{{if .Response.Body.events}}100ms{{else}}5s{{end}}'

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
