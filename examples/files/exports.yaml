# Exports that are dropped into a directory, as CSV or JSON, packed or not. They overlap, so ids decide.
# Run it from this directory, as the path is relative.
pipeline:
  inputs:
    - name: http_loader
      alias: exports
      path: exports/*
      id_path: .id
      time_path: .time
  outputs:
    - name: stdout
      match: "*"
      format: json_lines
