# A script that only signs in, beside declared paging. Run it from the repository's root, with
# PORTAL_PASSWORD set.
pipeline:
  inputs:
    - name: http_loader
      alias: cookie-login
      url: https://portal.example.com/api/audit
      script: examples/hooks/cookie-login.js
      script_fetch: on
      script_env: |
        LOGIN_USER=auditor
        LOGIN_PASSWORD={{secrets.PORTAL_PASSWORD}}
      records: .events
      id_path: .id
      pagination: cursor
      cursor_path: .next
      cursor_param: after

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
