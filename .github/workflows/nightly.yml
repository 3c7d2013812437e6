# Scans servers.toml in shards, merges them, compares the result with earlier
# nights and publishes it on GitHub Pages. It names vendors in public, so it
# does nothing until the repository variable NIGHTLY_SURVEY is "on".
# See docs/scheduling.md.
name: Nightly survey

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: nightly-survey

env:
  CORPUS: servers.toml

jobs:
  scan:
    if: vars.NIGHTLY_SURVEY == 'on'
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    strategy:
      fail-fast: false
      matrix:
        shard: [0, 1, 2, 3]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: pipx install uv
      - run: go install ./cmd/mcpsurvey

      - name: Allow the sandbox its user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      # Exit code 3 says that this shard captured nothing. That is no failure here: the merge checks the total.
      - name: Scan
        run: |
          mcpsurvey scan "$CORPUS" --shard "$SHARD/$SHARDS" --out "shards/$SHARD" \
            --sandbox require --cache-size 8GB --log-format json --output /dev/null || [ $? -eq 3 ]
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}

      # The shard's reports are not uploaded, because they would show findings under embargo.
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            shards/${{ matrix.shard }}/run.json
            shards/${{ matrix.shard }}/captures
          overwrite: true
          retention-days: 3

  merge:
    needs: scan
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go install ./cmd/mcpsurvey

      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          path: shards

      # The cache is saved again under the new key only if the job succeeds.
      - name: Restore the earlier nights
        uses: actions/cache@v4
        with:
          path: nights
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-

      - name: Merge
        run: |
          run=nights/$GITHUB_RUN_ID
          mcpsurvey merge shards/* --out "$run" --overwrite --min-captured 80 --keep 3 --log-format json --output /dev/null
          mcpsurvey report "$run" --publish site --log-format json --output /dev/null

      - uses: actions/upload-pages-artifact@v4
        with:
          path: site

  publish:
    needs: merge
    runs-on: ubuntu-24.04
    permissions:
      id-token: write
      pages: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
