#!/bin/sh
# The client that the MCP conformance suite runs, with a server's URL: it signs
# in, with curl as the browser, and then scans with the saved tokens.
set -eu
cd "$(mktemp -d)"
printf '[[server]]\nname = "suite"\nurl = "%s"\nallow_private = true\n' "$1" >servers.toml
export BROWSER="curl --silent --location --output /dev/null" MCPSURVEY_LOGINS="$PWD/logins.json"

given() {
  printf '%s' "${MCP_CONFORMANCE_CONTEXT:-}" | sed -n "s/.*\"$1\":\"\([^\"]*\)\".*/\1/p"
}
client=$(given client_id)
MCPSURVEY_CLIENT_SECRET=$(given client_secret) mcpsurvey login suite --timeout 60s \
  --client-id "${client:-https://conformance-test.local/client-metadata.json}"
BROWSER=false mcpsurvey scan --out run
touch "$SCANNED"
