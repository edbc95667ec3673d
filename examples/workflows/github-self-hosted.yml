# A machine of your own runs the tuned plan each night, one job at a time.
# Replace OWNER with the account that publishes warmgate.
name: nightly benchmarks
on:
  schedule:
    - cron: "0 2 * * *"
concurrency: benchmarks
jobs:
  verify:
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
      - uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        with:
          arguments: run --plan warmgate-plan.toml --retry 1 -- sbt bench
