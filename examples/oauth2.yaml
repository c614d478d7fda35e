# Gets a token with OAuth2 client credentials, and asks for the events since the newest that it has.
pipeline:
  inputs:
    - name: http_loader
      alias: oauth2
      oauth2_token_url: http://127.0.0.1:8787/oauth/token
      oauth2_client_id: demo-client
      # A real one belongs in '{{secrets.NAME}}': a file in secrets_dir, or an environment variable.
      oauth2_client_secret: demo-secret
      oauth2_scopes: audit.read
      url: 'http://127.0.0.1:8787/v1/since{{with get_variable "time"}}?since={{.}}{{end}}'
      # since is inclusive, so the newest event comes again. This API's ids ascend, which tells it apart.
      out: |
        {{$new := list}}
        {{range .Response.Body.events}}
          {{if gt .id (get_variable "id")}}
            {{$new = append $new .}} {{set_variable "id" .id}} {{set_variable "time" .time}}
          {{end}}
        {{end}}
        {{toJson $new}}
      pull_interval: 5s

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
