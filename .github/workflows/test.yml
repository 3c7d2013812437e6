name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Allow the sandbox its user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # The runner sets CI, under which a sandbox test that cannot run fails.
      - run: make test cross

      - name: Try the action
        uses: ./.github/actions/check
        with:
          working-directory: cmd/internal/recipes/testdata
          command: sh server.sh honest.json
          sandbox: require
