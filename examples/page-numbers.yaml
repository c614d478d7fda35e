# Reads a list once, page by page, and exits. .Index never goes back, so this does not suit a list
# that grows: what is added to the last page later would be passed over.
pipeline:
  inputs:
    - name: http_loader
      alias: page-numbers
      # .Index counts successful requests from 0, so a page that fails is asked for again.
      url: 'http://127.0.0.1:8787/v1/pages?limit=10&page={{add1 .Index}}'
      pull_interval: 100ms
      stop: '{{lt (len .Response.Body) 10}}'
      exit_on_stop: on
      # With neither records nor out, each element of an array becomes {"index": N, "value": ...}.

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
