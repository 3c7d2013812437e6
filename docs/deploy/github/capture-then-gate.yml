# Runs the server in a job that can write nothing, and grades its tool list in
# a job that runs none of the pull request's code. It expects mcp-tools.json and
# mcp-baseline.json on the base branch; docs/ci.md shows how to make them.
name: MCP hints

on: pull_request

permissions:
  contents: read

jobs:
  capture:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: npm ci && npm run build

      - name: Allow the sandbox its user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0

      - id: mcpsurvey
        uses: your-org/mcpsurvey/.github/actions/check@main
        with:
          command: node dist/server.js
          sandbox: require
          fail-on: never

      - uses: actions/upload-artifact@v4
        with:
          name: capture
          path: ${{ steps.mcpsurvey.outputs.capture }}
          if-no-files-found: error

  gate:
    needs: capture
    runs-on: ubuntu-24.04
    permissions:
      actions: read # upload-sarif needs this in a private repository.
      contents: read
      pull-requests: write
      security-events: write
    steps:
      # The base branch is checked out, so that a pull request cannot accept its own findings.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: capture
          path: captured

      - id: mcpsurvey
        uses: your-org/mcpsurvey/.github/actions/check@main
        with:
          manifest: captured/capture.json
          baseline: mcp-baseline.json
          previous: mcp-tools.json

      - if: ${{ !cancelled() && steps.mcpsurvey.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.mcpsurvey.outputs.sarif }}
          category: mcpsurvey
          ref: ${{ github.ref }}
          sha: ${{ github.sha }}

      # A fork's pull request gets a token that cannot comment. The job's summary has the same text.
      - name: Comment with the changes
        if: ${{ !cancelled() && steps.mcpsurvey.outputs.changes != '' && !github.event.pull_request.head.repo.fork }}
        run: gh pr comment "$NUMBER" --body-file "$CHANGES" --edit-last --create-if-none
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          NUMBER: ${{ github.event.pull_request.number }}
          CHANGES: ${{ steps.mcpsurvey.outputs.changes }}
