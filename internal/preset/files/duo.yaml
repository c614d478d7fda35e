product: Cisco Duo authentication logs
permission: an Admin API application with "Grant read log"
settings:
  - {name: base_url, help: your API hostname, example: "https://api-12345678.duosecurity.com"}
  - {name: client_id, help: the integration key}
  - {name: client_secret, help: the secret key}
sign_in:
  - hmac_id: ${client_id}
    hmac_secret: ${client_secret}
    hmac_algorithm: sha512
    # Version 5. The last line is the hash of the X-Duo headers, of which there are none.
    hmac_message: |-
      {{.Date}}
      {{.Method}}
      {{.Host}}
      {{.Path}}
      {{.SortedQuery}}
      {{sha512sum .Body}}
      {{sha512sum ""}}
    hmac_header: |
      Date: {{.Date}}
      Authorization: Basic {{printf "%s:%s" .ID .Hex | b64enc}}
keys:
  url: ${base_url}/admin/v2/logs/authentication?sort=ts:asc
  records: .response.authlogs
  id_path: .txid
  time_path: .isotimestamp // .timestamp
  pagination: cursor
  cursor_path: .response.metadata.next_offset
  cursor_param: next_offset
  limit: 1000
  since_param: mintime
  until_param: maxtime
  param_time_format: unix_ms
  # Duo gives nothing for the last two minutes.
  delay: 2m
  retention: 180d
  rate_limit: 20/m
  error_path: .stat == "FAIL"
