product: Google Workspace Admin Reports
permission: the scope https://www.googleapis.com/auth/admin.reports.audit.readonly, delegated to the service account for the whole domain, and a user who may see reports
notes: Google sets no bound on how late an event may be. The busiest applications are swept less far back, to spare the quota.
settings:
  - {name: base_url, help: "the API's address", default: "https://admin.googleapis.com"}
  - {name: private_key, help: "a service account's JSON key"}
  - {name: user, help: the administrator to act as, example: admin@example.com}
  - {name: client_id, help: "an OAuth client's id"}
  - {name: client_secret, help: its secret}
  - {name: token, help: "an administrator's refresh token for that client"}
streams:
  - {name: login, help: sign-ins}
  - {name: admin, help: the Admin console}
  - {name: access_transparency, help: "access by Google's staff"}
  - {name: calendar, help: Calendar}
  - {name: chat, help: Chat}
  - {name: chrome, help: Chrome browsers and devices}
  - {name: context_aware_access, help: access that was denied by context}
  - {name: data_studio, help: Looker Studio}
  - {name: drive, help: Drive}
  - {name: gcp, help: Google Cloud}
  - {name: gmail, help: Gmail}
  - {name: groups, help: Groups}
  - {name: groups_enterprise, help: enterprise groups}
  - {name: keep, help: Keep}
  - {name: meet, help: Meet}
  - {name: mobile, help: devices}
  - {name: rules, help: rules that were triggered}
  - {name: saml, help: sign-ins to SAML apps}
  - {name: token, help: OAuth grants and their use}
  - {name: user_accounts, help: changes that users make to their accounts}
  - {name: vault, help: Vault}
sign_in:
  - google_credentials: ${private_key}
    google_subject: ${user}
    google_scopes: https://www.googleapis.com/auth/admin.reports.audit.readonly
  - oauth2_token_url: https://oauth2.googleapis.com/token
    oauth2_client_id: ${client_id}
    oauth2_client_secret: ${client_secret}
    oauth2_refresh_token: ${token}
keys:
  url: ${base_url}/admin/reports/v1/activity/users/all/applications/${stream}
  records: .items // []
  # The qualifier is unique only among activities of one instant.
  id_path: "[.id.time, .id.uniqueQualifier, [.events[]?.name]]"
  time_path: .id.time
  pagination: cursor
  cursor_path: .nextPageToken
  cursor_param: pageToken
  limit_param: maxResults
  limit: 1000
  since_param: startTime
  until_param: endTime
  param_time_format: rfc3339_ms
  window: 7d
  overlap: 15m
  retention: 180d
  pull_interval: 5m
  rate_limit: 2
  error_action: if any(.body.error.errors[]?; .reason | test("limitExceeded|quotaExceeded"; "i")) then "throttle" else null end
