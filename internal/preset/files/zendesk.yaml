product: Zendesk audit logs
permission: an API token and an administrator's address, on an Enterprise plan
notes: >-
  The range is sent as `filter[created_at][]`, twice, as other collectors send it. Zendesk's reference writes
  that name without the last brackets; if yours is refused, override `url`.
settings:
  - {name: base_url, help: "your account's address", example: "https://example.zendesk.com"}
  - {name: user, help: "an administrator's email address", example: admin@example.com}
  - {name: token, help: an API token}
sign_in:
  - auth_basic_username: ${user}/token
    auth_basic_password: ${token}
keys:
  url: |
    ${base_url}/api/v2/audit_logs?sort=created_at
    &filter%5Bcreated_at%5D%5B%5D={{.Window.Start.Format timeRFC3339}}
    &filter%5Bcreated_at%5D%5B%5D={{.Window.End.Format timeRFC3339}}
  records: .audit_logs
  id_path: .id
  time_path: .created_at
  pagination: cursor
  cursor_path: .meta.after_cursor
  cursor_param: page[after]
  has_more_path: .meta.has_more
  limit_param: page[size]
  limit: 100
  rate_limit: 100/m
