#!/bin/bash
# A strong or weak scaling sweep within one allocation, up to all of its ranks. Submit it from the
# repository's root, or set $OTDIST_SOURCE to that.
#
#   sbatch --nodes=16 --ntasks-per-node=2 --cpus-per-task=32 --exclusive \
#       slurm/scaling.sbatch strong FOLDER [OPTION...]
#SBATCH --job-name=otdist-scaling
#SBATCH --output=otdist-scaling-%j.log
set -euo pipefail

exec "${PYTHON:-python3}" "${OTDIST_SOURCE:-.}/scripts/scaling" "$@"
