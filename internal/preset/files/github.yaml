product: GitHub Enterprise Cloud audit log
permission: a token with the scope read:audit_log, of an owner of the organization or enterprise; without Enterprise the answer is 404
notes: Git events are included. GitHub keeps those for only 7 days, and their loss to a longer outage is not reported.
settings:
  - {name: base_url, help: "the API's address", default: "https://api.github.com"}
  - {name: org, help: "the organization's name, or the enterprise's slug", example: example, pattern: '[\w.-]+'}
  - {name: token, help: an access token}
streams:
  - name: org
    help: one organization
    keys:
      url: ${base_url}/orgs/${org}/audit-log?include=all&order=asc&phrase=created:%3E%3D{{.Window.Start.Format "2006-01-02T15:04:05-07:00"}}
  - name: enterprise
    help: an enterprise and its organizations
    keys:
      url: ${base_url}/enterprises/${org}/audit-log?include=all&order=asc&phrase=created:%3E%3D{{.Window.Start.Format "2006-01-02T15:04:05-07:00"}}
sign_in:
  - auth_bearer_token: ${token}
keys:
  header: |
    Accept: application/vnd.github+json
    X-GitHub-Api-Version: 2022-11-28
  records: .
  id_path: ._document_id
  time_path: '."@timestamp" // .created_at'
  pagination: link
  limit_param: per_page
  limit: 100
  overlap: 5m
  retention: 180d
  rate_limit: 1700/h
  # A secondary limit may come as a 403 with no header that says so.
  error_action: if .status == 403 and (.body.message // "" | test("rate limit"; "i")) then "throttle" else null end
