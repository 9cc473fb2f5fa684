#!/bin/bash
# One job that saves its work, and requeues itself when its time runs out or it is pre-empted.
#
#   sbatch --nodes=4 --ntasks-per-node=2 --cpus-per-task=32 --time=2:00:00 \
#       slurm/distance.sbatch otdd a/ b/ [OPTION...]
#
# The JSON goes to $RESULT, by default otdist-JOB.json. $OTDIST names the program if it is not on
# the PATH. With LAUNCHER=mpirun that starts the ranks, in place of srun --mpi=pmix.
#SBATCH --job-name=otdist
#SBATCH --output=otdist-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
set -euo pipefail

result=${RESULT:-otdist-$SLURM_JOB_ID.json}
checkpoint=$result.checkpoint
cpus=${SLURM_CPUS_PER_TASK:-1}

# Since SLURM 22.05, srun does not take --cpus-per-task over from sbatch.
launch=(srun --mpi=pmix --cpus-per-task="$cpus" --kill-on-bad-exit)
if [[ ${LAUNCHER:-srun} == mpirun ]]; then launch=(mpirun --bind-to none); fi

# shellcheck disable=SC2317 # The trap calls it.
pass_signal_on() {
  if [[ ${launch[0]} == mpirun ]]; then
    kill -USR1 "$ranks"
  else
    scancel --signal=USR1 "$SLURM_JOB_ID"
  fi
}

"${launch[@]}" "${OTDIST:-otdist}" "$@" --checkpoint "$checkpoint" --json >"$result.part" &
ranks=$!
trap 'warned=1; pass_signal_on || true' USR1
# SLURM itself sends SIGTERM to the ranks. This script must outlive their last save.
trap 'ended=1' TERM

# A signal ends `wait` early.
while kill -0 "$ranks" 2>/dev/null; do wait "$ranks" || true; done
wait "$ranks" && status=0 || status=$?

if [[ $status == [03] ]]; then mv "$result.part" "$result"; else rm -f "$result.part"; fi
if [[ $status == 0 ]]; then
  rm -f "$checkpoint"/otdist-*.checkpoint && rmdir "$checkpoint"
elif [[ ! -v ended && ($status == 75 || (-v warned && $status -gt 128)) ]]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
