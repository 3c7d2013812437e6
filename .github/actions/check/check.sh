#!/usr/bin/env bash
# Runs mcpsurvey on the inputs that action.yml puts in INPUT_* variables. No
# input is evaluated or echoed, and each is joined to its flag by "=", so that
# none can pass for another flag. It keeps to bash 3.2, which macOS has.
set -eo pipefail

trap 'echo "exit-code=$?" >>"$GITHUB_OUTPUT"' EXIT

refuse() {
  echo "::error title=mcpsurvey::$1"
  exit 2
}

absolute() {
  case $1 in
    /* | [A-Za-z]:*) printf %s "$1" ;;
    *) printf %s "$PWD/$1" ;;
  esac
}

# These functions append flags to the array args.
one() { [[ -z $2 ]] || args+=("--$1=$2"); }
file() { [[ -z $2 ]] || args+=("--$1=$(absolute "$2")"); }
each() {
  local line
  while read -r line; do "$1" "$2" "${line%$'\r'}"; done <<<"$3"
}
switch() {
  case $2 in
    true) args+=("--$1") ;;
    false | '') ;;
    *) refuse "Set $1 to true or false." ;;
  esac
}

# The step exits with the highest exit code, but only after every file is written.
status=0
attempt() {
  local code=0
  mcpsurvey "$@" </dev/null || code=$?
  ((code <= status)) || status=$code
}

publish() { [[ ! -f $2 ]] || echo "$1=$2" >>"$GITHUB_OUTPUT"; }

[[ $INPUT_WORKING_DIRECTORY$INPUT_RESULTS != *[$'\r\n']* ]] ||
  refuse "Remove the line break from working-directory or results."
[[ -n $INPUT_COMMAND$INPUT_URL$INPUT_MANIFEST ]] ||
  refuse "Name a server with command, url or manifest."
[[ -z $INPUT_MANIFEST || -z $INPUT_COMMAND$INPUT_URL ]] ||
  refuse "Give manifest alone, without command or url."
workspace=$PWD
CDPATH='' cd -- "${INPUT_WORKING_DIRECTORY:-.}" 2>/dev/null ||
  refuse "Set working-directory to a folder that exists."
results=$(mkdir -p -- "$INPUT_RESULTS" 2>/dev/null && CDPATH='' cd -- "$INPUT_RESULTS" && pwd) ||
  refuse "Set results to a folder that can be written."
rm -f "$results"/{findings.sarif,scorecard.md,changes.md}

args=()
each file vocabulary "$INPUT_VOCABULARY"
vocabulary=("${args[@]}")
file baseline "$INPUT_BASELINE"
grading=("${args[@]}")

args=()
switch fail-on-regression "$INPUT_FAIL_ON_REGRESSION"
comparing=("${args[@]}" "${vocabulary[@]}")

args=("${grading[@]}")
one fail-on "$INPUT_FAIL_ON"
if [[ -n $INPUT_MANIFEST ]]; then
  manifest=$(absolute "$INPUT_MANIFEST")
  attempt grade "${args[@]}" -- "$manifest"
else
  manifest=$results/capture.json
  [[ ! $INPUT_PREVIOUS -ef $manifest ]] ||
    refuse "Keep previous outside the results folder, where the new capture would replace it."
  rm -f "$manifest"
  one http "$INPUT_URL"
  one name "$INPUT_NAME"
  one sandbox "$INPUT_SANDBOX"
  one timeout "$INPUT_TIMEOUT"
  each one env "$INPUT_ENV"
  each one header "$INPUT_HEADERS"
  each one mount "$INPUT_MOUNTS"
  switch network "$INPUT_NETWORK"
  switch allow-private "$INPUT_ALLOW_PRIVATE"
  args+=("--capture=$manifest" --)
  if [[ $INPUT_COMMAND == *[![:space:]]* ]]; then
    # xargs splits at spaces and honours quotes as a shell does, but expands nothing.
    xargs printf '%s\0' <<<"$INPUT_COMMAND" >/dev/null 2>&1 ||
      refuse "Close the open quote in command."
    while IFS= read -r -d '' word; do args+=("$word"); done < <(xargs printf '%s\0' <<<"$INPUT_COMMAND")
  fi
  attempt check "${args[@]}"
  publish capture "$manifest"
fi

# An empty SARIF file from a failed capture would close the open alerts.
((status <= 1)) || exit "$status"

if [[ -n $INPUT_PREVIOUS ]]; then
  attempt diff "${comparing[@]}" --format=markdown "--output=$results/changes.md" -- "$INPUT_PREVIOUS" "$manifest"
fi
# SARIF paths start at the current folder, and code scanning reads them from the repository's root.
cd "$workspace"
attempt grade "${grading[@]}" --format=markdown "--output=$results/scorecard.md" -- "$manifest"
attempt grade "${grading[@]}" --format=sarif "--output=$results/findings.sarif" -- "$manifest"

publish changes "$results/changes.md"
publish scorecard "$results/scorecard.md"
publish sarif "$results/findings.sarif"
for page in "$results"/{changes,scorecard}.md; do
  [[ ! -f $page ]] || { cat "$page" && echo; } >>"$GITHUB_STEP_SUMMARY"
done
exit "$status"
