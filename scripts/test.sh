#!/usr/bin/env bash
# Builds and runs the tests, first installing any packages that they need.
# Usage: scripts/test.sh [--sanitize] [CMAKE_OPTION...]
source "$(dirname "$0")/common.sh"

run_tests() { ctest --test-dir "$BUILD_DIR" --output-on-failure --no-tests=error "$@"; }

scripts/install-packages.sh build test
export TARGET=all OMP_WAIT_POLICY=passive

if [[ ${1:-} == --sanitize ]]; then
  export BUILD_DIR=${BUILD_DIR:-build-sanitize}
  scripts/build.sh -DOTDIST_BUILD_TESTS=ON -DOTDIST_SANITIZE=ON -DCMAKE_BUILD_TYPE=None "${@:2}"
  say "Testing under the address and undefined-behaviour sanitizers"
  run_tests --parallel "$(cores)" --exclude-regex 'ranks-|^cli$|^faults$|^install$'
  # Open MPI leaves memory unfreed at exit.
  ASAN_OPTIONS=detect_leaks=0 run_tests --tests-regex 'ranks-3$|^cli$'
else
  export BUILD_DIR=${BUILD_DIR:-build}
  python=$(test_python "$BUILD_DIR")
  scripts/build.sh -DOTDIST_BUILD_TESTS=ON -DOTDIST_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python" "$@"
  say "Testing"
  run_tests --parallel "$(cores)"
fi
