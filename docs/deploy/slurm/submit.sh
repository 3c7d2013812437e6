#!/usr/bin/env bash
# Submits one survey: an array of scans, then their merge. It prints the merge's
# job id. CORPUS, DATA and mcpsurvey must be at the same paths on every node.
# See docs/scheduling.md.
set -euo pipefail

if (($# < 2 || $# > 3)) || [[ ! ${3:-4} =~ ^[1-9][0-9]*$ ]]; then
  echo "usage: $0 CORPUS DATA [SHARDS]" >&2
  exit 2
fi
here=$(dirname "$(realpath "$0")")
corpus=$(realpath -- "$1")
shards=${3:-4}

# A bad corpus should fail now, not after a wait in the queue.
mcpsurvey scan "$corpus" --dry-run --output /dev/null
mkdir -p -- "$2/logs" "$2/shards"
cd -- "$2"

# Logs, and the shards of a night that failed, are kept for a week.
find logs shards -mindepth 1 -maxdepth 1 -mtime +6 \
  \( -path 'logs/scan-*.log' -o -path 'logs/merge-*.log' -o -path 'shards/????????T??????Z' \) -exec rm -rf {} +

night=$(date -u +%Y%m%dT%H%M%SZ)
scans=$(sbatch --parsable --array="0-$((shards - 1))" "$here/scan.sbatch" "$corpus" "$night" "$shards")
# The merge runs however the scans end, so that it can fail and name a lost shard.
sbatch --parsable --dependency="afterany:${scans%%;*}" "$here/merge.sbatch" "$night"
