#!/usr/bin/env bash
#SBATCH --job-name=mcpsurvey-scan
#SBATCH --cpus-per-task=2
#SBATCH --mem=8G
#SBATCH --time=08:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --output=logs/scan-%A-%a.log
# Scans one shard. submit.sh starts it in the data folder. A requeued task resumes its run.
set -euo pipefail
corpus=$1 night=$2 shards=$3

# With a trap set, the shell lets mcpsurvey finish saving before it exits.
trap 'exit 143' TERM

code=0
mcpsurvey scan "$corpus" --shard "auto/$shards" --resume --out "shards/$night/$SLURM_ARRAY_TASK_ID" \
  --sandbox require --cache-dir "cache/$SLURM_ARRAY_TASK_ID" --cache-size "${CACHE_SIZE:-10GB}" \
  --log-format json --output /dev/null || code=$?
# Exit code 3 says that this shard captured nothing. That is no failure here: the merge checks the total.
[ "$code" -eq 0 ] || [ "$code" -eq 3 ] || exit "$code"
