# shellcheck shell=bash
# Sourced by the other scripts: strict mode, and the repository's root as the working folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

# Open MPI refuses root, which is the usual user in a container.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# By itself nproc answers with OMP_NUM_THREADS.
cores() { env -u OMP_NUM_THREADS nproc; }
