product: CrowdStrike Falcon alerts
permission: an API client with the scope Alerts Read
notes: An alert is delivered again each time it changes.
settings:
  - {name: base_url, help: "the address of your cloud, such as https://api.eu-1.crowdstrike.com", default: "https://api.crowdstrike.com"}
  - {name: client_id, help: "the API client's id"}
  - {name: client_secret, help: its secret}
sign_in:
  - oauth2_token_url: ${base_url}/oauth2/token
    oauth2_client_id: ${client_id}
    oauth2_client_secret: ${client_secret}
keys:
  url: ${base_url}/alerts/combined/alerts/v1
  # In the order of creation, an alert that changes does not move between pages.
  body: |
    {"sort": "created_timestamp|asc",
     "filter": "updated_timestamp:>='{{.Window.Start.Format timeRFC3339}}'+updated_timestamp:<='{{.Window.End.Format timeRFC3339}}'"}
  records: .resources
  id_path: "[.composite_id, .updated_timestamp]"
  time_path: .updated_timestamp
  pagination: cursor
  cursor_path: .meta.pagination.after
  cursor_param: after
  limit: 1000
  overlap: 5m
  rate_limit: 10
  error_path: .errors
