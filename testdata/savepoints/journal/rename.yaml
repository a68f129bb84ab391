version: 1
operators:
  - {operator: nested, rename: renamed}
