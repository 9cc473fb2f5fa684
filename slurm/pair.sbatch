#!/bin/bash
# One task of the array that pairs.sh submits: distance.sbatch on one line of the list.
#SBATCH --job-name=otdist-pair
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
set -euo pipefail
scripts=$1 folder=$2 measure=$3

# The list follows one line with the command.
IFS=$'\t' read -r a b < <(sed -n "$((SLURM_ARRAY_TASK_ID + 1))p" "$folder/job.txt")
RESULT=$folder/$SLURM_ARRAY_TASK_ID.json exec bash "$scripts/distance.sbatch" \
  "$measure" "$a" "$b" "${@:4}"
