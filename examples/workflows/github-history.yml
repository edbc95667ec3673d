# Each night adds its summary to the branch `benchmarks`, and the trends go to GitHub Pages.
# Create the branch once: git switch --orphan benchmarks && git commit --allow-empty -m start && git push origin benchmarks
# Replace OWNER with the account that publishes warmgate.
name: benchmark history
on:
  schedule:
    - cron: "0 2 * * *"
concurrency: benchmarks
permissions:
  contents: write
  pages: write
  id-token: write
jobs:
  history:
    runs-on: [self-hosted, linux]
    environment: github-pages
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - id: run
        uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        with:
          name: tonight
          arguments: run --adaptive --fail-on never -- sbt bench
      - uses: actions/checkout@v4
        with:
          ref: benchmarks
          path: nights
      - working-directory: nights
        env:
          RUN: ${{ steps.run.outputs.directory }}
        run: |
          cp "$RUN/summary.json" "$(date -u +%FT%H%M).json"
          git add .
          git -c user.name=warmgate -c user.email=warmgate@localhost commit -m "Add a night"
          git push
      - id: history
        uses: OWNER/warmgate/.github/actions/gate@v0.2.0
        with:
          name: history
          arguments: history nights --allow-empty-base
      - id: page
        if: ${{ !cancelled() && steps.history.outputs.directory }}
        env:
          HISTORY: ${{ steps.history.outputs.directory }}
        run: mkdir -p site && cp "$HISTORY/report.html" site/index.html
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/deploy-pages@v4
