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

# test_python BUILD_DIR: prints the path of a Python that can build and test the package.
test_python() {
  [[ -x $1/venv/bin/pip ]] || /usr/bin/python3 -m venv "$1/venv" >&2 || return
  "$1/venv/bin/pip" install --quiet --no-compile --requirement tests/python/requirements.txt >&2 &&
    realpath --no-symlinks "$1/venv/bin/python"
}
