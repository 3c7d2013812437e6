# Gates one server in one job. Copy it to .github/workflows/, and replace
# your-org/mcpsurvey with the repository that holds your copy of mcpsurvey.
name: MCP hints

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    permissions:
      actions: read # upload-sarif needs this in a private repository.
      contents: read
      security-events: write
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

      - if: ${{ !cancelled() && steps.mcpsurvey.outputs.sarif != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.mcpsurvey.outputs.sarif }}
          category: mcpsurvey
