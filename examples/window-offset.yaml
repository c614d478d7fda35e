# POSTs a time range, and pages through it by offset. Each range starts where the last one ended, so
# no stop is long enough to leave a gap.
pipeline:
  inputs:
    - name: http_loader
      alias: window-offset
      url: http://127.0.0.1:8787/v1/search
      header: 'Authorization: Bearer demo-token'
      body: |
        {{/* A range ends a little in the past, to give the API time to list its events. */}}
        {{$from := (mustDateModify "-2h" now).UTC.Format timeRFC3339}}
        {{$to := (mustDateModify "-2s" now).UTC.Format timeRFC3339}}
        {{$offset := 0}}
        {{with .Request.Body}}
          {{$read := add .offset (len $.Response.Body.hits)}}
          {{if lt $read $.Response.Body.total}}
            {{$from = .range.from}} {{$to = .range.to}} {{$offset = $read}}
          {{else}}
            {{$from = .range.to}}
          {{end}}
        {{end}}
        {"range": {"from": "{{$from}}", "to": "{{$to}}"}, "offset": {{$offset}}, "limit": 20}
      records: .hits
      pull_interval: |
        {{if lt (add .Request.Body.offset (len .Response.Body.hits)) .Response.Body.total}}100ms{{else}}5s{{end}}

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
