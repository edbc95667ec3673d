# Four shards of a comparison, and one gate for all of them.
# Replace OWNER with the account that publishes warmgate.
name: sharded benchmarks
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  shard:
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 21
      - uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        # The merged run decides.
        continue-on-error: true
        with:
          name: shard-${{ matrix.index }}
          comment: "false"
          arguments: >
            compare --adaptive --shard ${{ matrix.index }}/4 --base-ref HEAD^
            --build 'mvn --batch-mode --quiet package' -- java -jar target/benchmarks.jar
  merge:
    needs: shard
    # A lost shard must fail the gate, not skip it.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
      - uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        with:
          arguments: merge shard-*
