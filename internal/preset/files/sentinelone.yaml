product: SentinelOne threats
permission: an API token of a user or service user with the role Viewer
notes: A threat is delivered again each time it changes.
settings:
  - {name: base_url, help: "your console's address", example: "https://example.sentinelone.net"}
  - {name: token, help: an API token}
sign_in:
  - auth_bearer_token: ${token}
    auth_bearer_prefix: ApiToken
keys:
  url: ${base_url}/web/api/v2.1/threats?sortBy=updatedAt&sortOrder=asc
  records: .data
  id_path: "[.id, .threatInfo.updatedAt]"
  time_path: .threatInfo.updatedAt
  pagination: cursor
  cursor_path: .pagination.nextCursor
  cursor_param: cursor
  limit: 100
  since_param: updatedAt__gte
  until_param: updatedAt__lte
  param_time_format: rfc3339_ms
  rate_limit: 2
