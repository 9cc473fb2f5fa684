#!/usr/bin/env bash
# Checks the format, the layering, and the C++, Python and shell code, tests included.
# Usage: scripts/lint.sh [FILE.cpp...]    Given files, clang-tidy looks only at those.
source "$(dirname "$0")/common.sh"

build_dir=${BUILD_DIR:-build}
tools=$build_dir/lint
scripts/install-packages.sh build test lint

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

say "clang-format, includes and shellcheck"
files '*.cpp' '*.hpp' | xargs clang-format-19 --dry-run --Werror
scripts/check-includes.sh
files '*.sh' '*.sbatch' .ci/run | xargs shellcheck --external-sources --source-path=scripts

say "ruff and mypy"
python=$(test_python "$build_dir")
[[ -x $tools/venv/bin/pip ]] || /usr/bin/python3 -m venv --system-site-packages "$tools/venv"
"$tools/venv/bin/pip" install --quiet --requirement scripts/lint-requirements.txt
"$tools/venv/bin/ruff" check
"$tools/venv/bin/ruff" format --check --exclude '*.md'
# Each folder of scripts is a program, with module names of its own.
for program in apps/python examples scripts/*/; do
  files "${program%/}/*.py" "${program%/}/*.pyi" |
    xargs "$tools/venv/bin/mypy" --strict --python-executable "$python"
done

# From version 22 it leaves system headers alone, which makes it three times as quick.
say "clang-tidy"
cmake -S . -B "$tools/cmake" --log-level=WARNING -DOTDIST_BUILD_TESTS=ON \
  -DOTDIST_BUILD_PYTHON=ON -DPython_EXECUTABLE="$python"
# clang rejects GCC's omp.h, so LLVM's goes first, in a folder by itself.
mkdir -p "$tools/include"
ln -sf /usr/lib/llvm-22/lib/clang/22/include/omp.h "$tools/include"
# Otherwise a file of vector kernels is read once for each instruction set.
files "${@:-*.cpp}" ':!examples' | xargs --max-args=1 --max-procs="$(cores)" \
  clang-tidy-22 -p "$tools/cmake" --quiet --extra-arg=-fno-caret-diagnostics \
  --extra-arg-before="-isystem$(realpath "$tools/include")" \
  --extra-arg=-Wno-deprecated-declarations --extra-arg=-DHWY_COMPILE_ONLY_STATIC --extra-arg=-march=native
