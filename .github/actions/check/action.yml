name: mcpsurvey check
description: Check that an MCP server's safety hints match what its tools do.

inputs:
  command:
    description: The command that starts the server. Quotes group words; nothing is expanded.
  url:
    description: The URL of a running server or, with command, the URL where that listens.
  manifest:
    description: A saved tool list to grade offline, in place of command and url.
  name:
    description: The server's name in reports and fingerprints. By default, what it calls itself.
  env:
    description: Variables for the server, one KEY or KEY=VALUE a line.
  headers:
    description: 'HTTP headers, one "Name: value" a line.'
  mounts:
    description: Further paths that the server may read, one a line.
  network:
    description: Whether a launched server may use the network.
    default: "false"
  allow-private:
    description: Whether url may be on a private address other than loopback.
    default: "false"
  sandbox:
    description: auto, require or off.
    default: auto
  timeout:
    description: Time for the server to list its tools.
    default: 60s
  fail-on:
    description: The least severity that fails the step, or never.
    default: high
  baseline:
    description: A file of accepted findings.
  vocabulary:
    description: Vocabulary files, one a line.
  previous:
    description: An earlier tool list of the same server, to compare with.
  fail-on-regression:
    description: Whether a regression since previous fails the step.
    default: "true"
  working-directory:
    description: The folder that the server starts in, and that other paths are relative to.
    default: .
  results:
    description: The folder for the files that the action writes.
    default: mcpsurvey-results

outputs:
  exit-code:
    description: 0 passed, 1 a gate failed, 2 bad input, 3 capture failed, 4 mcpsurvey failed.
    value: ${{ steps.check.outputs.exit-code }}
  capture:
    description: The path of the tool list that was captured. Empty with manifest.
    value: ${{ steps.check.outputs.capture }}
  sarif:
    description: The path of the findings as SARIF. Empty if nothing was graded.
    value: ${{ steps.check.outputs.sarif }}
  scorecard:
    description: The path of the scorecard as Markdown. Empty if nothing was graded.
    value: ${{ steps.check.outputs.scorecard }}
  changes:
    description: The path of the changes as Markdown. Empty if nothing was compared.
    value: ${{ steps.check.outputs.changes }}

# Inputs reach the scripts only as variables. An expression inside run would be
# pasted into the script's text, and executed.
runs:
  using: composite
  steps:
    - id: go
      name: Look for Go
      shell: bash
      run: command -v go || echo missing=true >>"$GITHUB_OUTPUT"

    # Go is installed only if it is missing, since the caller's own steps may depend on its version.
    - if: steps.go.outputs.missing == 'true'
      uses: actions/setup-go@v6
      with:
        go-version: stable
        cache: false

    - name: Build mcpsurvey
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/build.sh"

    - id: check
      name: Check the server
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/check.sh"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_URL: ${{ inputs.url }}
        INPUT_MANIFEST: ${{ inputs.manifest }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_ENV: ${{ inputs.env }}
        INPUT_HEADERS: ${{ inputs.headers }}
        INPUT_MOUNTS: ${{ inputs.mounts }}
        INPUT_NETWORK: ${{ inputs.network }}
        INPUT_ALLOW_PRIVATE: ${{ inputs.allow-private }}
        INPUT_SANDBOX: ${{ inputs.sandbox }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_VOCABULARY: ${{ inputs.vocabulary }}
        INPUT_PREVIOUS: ${{ inputs.previous }}
        INPUT_FAIL_ON_REGRESSION: ${{ inputs.fail-on-regression }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_RESULTS: ${{ inputs.results }}
