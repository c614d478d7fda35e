# A page key must be sent alone, so the last request does not show the time range. A variable keeps its
# end. It is saved with the position, and is put back if the request fails.
pipeline:
  inputs:
    - name: http_loader
      alias: page-key
      url: |
        http://127.0.0.1:8787/v1/page-key
        {{with .Response.Body.page_key}}
          ?page_key={{.}}
        {{else}}
          {{$from := get_variable "read_to" | default (mustDateModify "-2h" now)}}
          {{$to := mustDateModify "-2s" now}}
          {{set_variable "read_to" $to}}
          ?from={{$from.UTC.Format timeRFC3339}}&to={{$to.UTC.Format timeRFC3339}}
        {{end}}
      header: 'Authorization: Bearer demo-token'
      records: .events
      pull_interval: '{{if .Response.Body.page_key}}100ms{{else}}5s{{end}}'

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
