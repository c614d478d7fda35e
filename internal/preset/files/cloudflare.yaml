product: Cloudflare account audit logs
permission: an API token with Account Settings Read
settings:
  - {name: base_url, help: "the API's address", default: "https://api.cloudflare.com"}
  - {name: account, help: "the account's id", example: 0123456789abcdef0123456789abcdef, pattern: '\w+'}
  - {name: token, help: an API token}
  - {name: user, help: "a user's email address", example: admin@example.com}
  - {name: api_key, help: "that user's global API key"}
streams:
  - name: v2
    help: version 2 of the log
    keys:
      url: ${base_url}/client/v4/accounts/${account}/logs/audit?direction=asc
      time_path: .action.time
      pagination: cursor
      cursor_path: .result_info.cursor // .result_info.cursors.after
      cursor_param: cursor
  - name: v1
    help: version 1
    keys:
      url: ${base_url}/client/v4/accounts/${account}/audit_logs?direction=asc
      time_path: .when
      pagination: page
      limit_param: per_page
sign_in:
  - auth_bearer_token: ${token}
  - auth_header: |
      X-Auth-Email: ${user}
      X-Auth-Key: ${api_key}
keys:
  records: .result
  id_path: .id
  limit: 100
  since_param: since
  until_param: before
  window: 7d
  # Half of a limit that all the user's clients share, and that shuts them all out for five minutes.
  rate_limit: 2
  error_path: .success == false
