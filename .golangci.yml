# `make lint` passes the build tags.
version: "2"
run:
  tests: true
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - makezero
    - misspell
    - nolintlint
    - unconvert
    - wastedassign
  settings:
    errorlint:
      # %v is how an error's text is kept without its class.
      errorf: false
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
