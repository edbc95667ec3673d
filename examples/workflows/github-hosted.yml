# Hosted runners differ from job to job, so base and head take turns on one of them.
# Replace OWNER with the account that publishes warmgate.
name: benchmarks
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge commit, and the base as its first parent.
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        with:
          # With a tuned plan, put --plan warmgate-plan.toml in place of --adaptive.
          arguments: >
            compare --adaptive --budget 40m --base-ref HEAD^
            --build 'mvn --batch-mode --quiet package' -- java -jar target/benchmarks.jar
