product: Microsoft Entra ID sign-ins and directory audits, from Microsoft Graph
permission: the application permission AuditLog.Read.All, with an administrator's consent; sign-ins also need an Entra ID P1 or P2 license
notes: >-
  Tokens come from login.microsoftonline.com whatever `base_url` is. For a national cloud, also set
  `oauth2_token_url` and `oauth2_scopes`. Without a P1 or P2 license, set `retention` to `7d`.
settings:
  - {name: base_url, help: "the API's address", default: "https://graph.microsoft.com"}
  - {name: tenant, help: "the directory's id", example: 00000000-0000-4000-8000-000000000000, pattern: '[\w.-]+'}
  - {name: client_id, help: "the application's id"}
  - {name: client_secret, help: its secret}
streams:
  - name: signIns
    help: interactive sign-ins
    keys:
      url: >-
        ${base_url}/v1.0/auditLogs/signIns?$filter=createdDateTime ge {{.Window.Start.Format timeRFC3339}}
        and createdDateTime le {{.Window.End.Format timeRFC3339}}
      time_path: .createdDateTime
      limit: 1000
  - name: directoryAudits
    help: changes to the directory
    keys:
      url: >-
        ${base_url}/v1.0/auditLogs/directoryAudits?$filter=activityDateTime ge {{.Window.Start.Format timeRFC3339}}
        and activityDateTime le {{.Window.End.Format timeRFC3339}}
      time_path: .activityDateTime
      limit: 500
sign_in:
  - oauth2_token_url: https://login.microsoftonline.com/${tenant}/oauth2/v2.0/token
    oauth2_client_id: ${client_id}
    oauth2_client_secret: ${client_secret}
    oauth2_scopes: https://graph.microsoft.com/.default
keys:
  records: .value
  id_path: .id
  pagination: next_url
  next_url_path: '."@odata.nextLink"'
  limit_param: $top
  window: 6h
  delay: 2m
  overlap: 15m
  retention: 30d
  pull_interval: 5m
  rate_limit: 25/m
