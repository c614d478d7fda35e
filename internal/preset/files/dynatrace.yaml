product: Dynatrace audit logs
permission: an access token with the scope auditLogs.read
settings:
  - {name: base_url, help: "your environment's address", example: "https://abc12345.live.dynatrace.com"}
  - {name: token, help: an access token}
sign_in:
  - auth_bearer_token: ${token}
    auth_bearer_prefix: Api-Token
keys:
  url: ${base_url}/api/v2/auditlogs?sort=timestamp
  records: .auditLogs
  id_path: .logId
  time_path: .timestamp
  pagination: cursor
  cursor_path: .nextPageKey
  cursor_param: nextPageKey
  cursor_only: on
  limit_param: pageSize
  limit: 1000
  since_param: from
  until_param: to
  param_time_format: unix_ms
  rate_limit: 50/m
