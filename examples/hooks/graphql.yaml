# A GraphQL API with skip paging. Run it from the repository's root, with GRAPHQL_TOKEN set.
pipeline:
  inputs:
    - name: http_loader
      alias: graphql
      url: https://api.example.com/graphql
      auth_bearer_token: "{{secrets.GRAPHQL_TOKEN}}"
      script: examples/hooks/graphql.js
      start_from: 7d
      id_path: .id

  outputs:
    - name: stdout
      match: "*"
      format: json_lines
