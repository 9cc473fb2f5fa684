#!/usr/bin/env bash
# Builds build/bin/otdist, first installing any packages that it needs.
# Usage: scripts/build.sh [CMAKE_OPTION...]
# BUILD_DIR names another folder, and TARGET another target, such as "all".
source "$(dirname "$0")/common.sh"

build_dir=${BUILD_DIR:-build}
scripts/install-packages.sh build

first_time=()
if [[ ! -f $build_dir/CMakeCache.txt ]]; then
  first_time+=(-DOTDIST_BUILD_TESTS=OFF)
  if command -v ninja >/dev/null; then first_time+=(-G Ninja); fi
  if command -v ccache >/dev/null; then first_time+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
fi

say "Building in $build_dir"
cmake -S . -B "$build_dir" --log-level=WARNING "${first_time[@]}" "$@"
cmake --build "$build_dir" --target "${TARGET:-otdist_cli}" \
  --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(cores)}"
