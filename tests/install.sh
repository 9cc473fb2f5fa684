#!/usr/bin/env bash
# Installs a build, compiles the C++ example against it, and compares their answers.
# Usage: tests/install.sh BUILD_DIR
set -euo pipefail

build=$(realpath "$1")
example=$(realpath "$(dirname "$0")/../examples/cpp")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

cmake --install "$build" --prefix "$work/prefix"
cmake -S "$example" -B example -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build example

for seed in 1 2; do prefix/bin/otdist generate $seed.h5 --rows 200 --width 8 --seed $seed; done
expected=$(prefix/bin/otdist otdd 1.h5 2.h5 --json | sed -n 's/^  "distance": \(.*\),$/\1/p')
found=$("${MPIEXEC:-mpirun}" --oversubscribe --bind-to none -np 2 example/compare 1.h5 2.h5)
echo "the command gives $expected, and the example $found"
awk -v x="$expected" -v y="$found" 'BEGIN { exit !(x > 0 && (x - y) ^ 2 < 1e-6 * x ^ 2) }'
