product: Salesforce Event Monitoring log files
permission: a user with View Event Log Files and API Enabled, through an app with the scope api
notes: >-
  Each row of a file is a record, with strings for values. Rows have no id, so one that Salesforce puts in two
  files is delivered twice. In a sandbox, signing in by key needs `oauth2_jwt_audience` set to `https://test.salesforce.com`.
settings:
  - {name: base_url, help: your My Domain address, example: "https://example.my.salesforce.com"}
  - {name: client_id, help: "the app's consumer key"}
  - {name: client_secret, help: its consumer secret}
  - {name: private_key, help: "the key of its certificate, as PEM"}
  - {name: user, help: the user to act as, example: admin@example.com}
streams:
  - {name: Daily, help: a file a day for each type of event}
  - {name: Hourly, help: "a file an hour, where the org has turned those on"}
sign_in:
  - oauth2_token_url: ${base_url}/services/oauth2/token
    oauth2_client_id: ${client_id}
    oauth2_client_secret: ${client_secret}
  - oauth2_token_url: ${base_url}/services/oauth2/token
    oauth2_client_id: ${client_id}
    oauth2_private_key: ${private_key}
    oauth2_jwt_subject: ${user}
    oauth2_jwt_audience: https://login.salesforce.com
keys:
  # Late events come in a new file for an old LogDate, so windows go by CreatedDate.
  url: >-
    ${base_url}/services/data/v60.0/query?q=SELECT Id, EventType, CreatedDate, LogDate, LogFile FROM EventLogFile
    WHERE Interval = '${stream}' AND CreatedDate %3E%3D {{.Window.Start.Format timeRFC3339}}
    AND CreatedDate %3C%3D {{.Window.End.Format timeRFC3339}} ORDER BY CreatedDate, Id
  records: .records
  id_path: "[.Id, .CreatedDate]"
  time_path: .LogDate
  each_url: "{{.Item.LogFile}}"
  each_format: csv
  each_time_path: .TIMESTAMP_DERIVED // .TIMESTAMP
  max_response_size: 16GiB
  pagination: next_url
  next_url_path: .nextRecordsUrl
  overlap: 30m
  sweep: 25h
  retention: 30d
  # Every call counts against the org's daily quota.
  pull_interval: 15m
  rate_limit: 2
  error_action: if any(.body[]?; .errorCode? == "REQUEST_LIMIT_EXCEEDED") then "throttle" else null end
