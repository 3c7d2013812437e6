#!/bin/sh
# One pod of the Indexed Job in cronjob.yaml. Indexes below SHARDS scan. The
# last index waits for them, merges and publishes, since Kubernetes cannot make
# one Job follow another.
set -eu
: "${CORPUS:?}" "${DATA:?}" "${NIGHT:?}" "${SHARDS:?}" "${JOB_COMPLETION_INDEX:?}"
: "${CACHE_SIZE:?}" "${KEEP:?}" "${MIN_CAPTURED:?}"

# With a trap set, the shell lets mcpsurvey finish saving before it exits.
trap 'exit 143' TERM

shards=$DATA/shards/$NIGHT
mkdir -p "$shards"
touch "$shards/.mcpsurvey-shards"

if [ "$JOB_COMPLETION_INDEX" -lt "$SHARDS" ]; then
  code=0
  mcpsurvey scan "$CORPUS" --shard "auto/$SHARDS" --resume --out "$shards/$JOB_COMPLETION_INDEX/run" \
    --sandbox require --cache-dir "$DATA/cache/$JOB_COMPLETION_INDEX" --cache-size "$CACHE_SIZE" \
    --log-format json --output /dev/null || code=$?
  # Exit code 3 says that this shard captured nothing. That is no failure here: the merge checks the total.
  [ "$code" -eq 0 ] || [ "$code" -eq 3 ] || exit "$code"
  touch "$shards/$JOB_COMPLETION_INDEX/done"
  exit
fi

# The shards of a night that failed are kept for a week. Only folders that this script marked are removed.
find "$DATA/shards" -mindepth 1 -maxdepth 1 -type d -mtime +6 \
  -exec sh -c '[ ! -e "$1/.mcpsurvey-shards" ] || rm -rf "$1"' sh {} \;

for index in $(seq 0 $((SHARDS - 1))); do
  until [ -e "$shards/$index/done" ]; do sleep 2; done
done
run=$DATA/runs/$NIGHT
mcpsurvey merge "$shards"/*/run --out "$run" --overwrite --min-captured "$MIN_CAPTURED" --keep "$KEEP" \
  --log-format json --output /dev/null
mcpsurvey report "$run" --publish "$DATA/site" --log-format json --output /dev/null
rm -rf "$shards"
