# Copy to .github/workflows/ in your Flink job's repository; see docs/pipelines.md.
name: state check

on: pull_request

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5

      # Set these two variables to where you keep statemig's source, and to a commit or tag.
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.STATEMIG_REPOSITORY }}
          ref: ${{ vars.STATEMIG_REF }}
          path: .statemig
      - uses: actions/setup-go@v6
        with:
          go-version-file: .statemig/go.mod
          cache-dependency-path: .statemig/go.sum
      - name: Install statemig
        run: go install -C .statemig -tags nocloud ./cmd/statemig

      - name: Check the schema against the baseline
        run: statemig check state/baseline.yaml --schema state/schema.yaml --format github
      - name: Summarise
        if: ${{ !cancelled() }}
        run: statemig check state/baseline.yaml --schema state/schema.yaml --format markdown >> "$GITHUB_STEP_SUMMARY"
