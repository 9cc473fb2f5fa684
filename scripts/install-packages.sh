#!/usr/bin/env bash
# Installs whichever Debian or Ubuntu packages are missing for the given purposes.
# Usage: scripts/install-packages.sh [build] [test] [slurm] [sample] [lint] [acceptance]
source "$(dirname "$0")/common.sh"

declare -A packages=(
  [build]="g++ cmake ninja-build pkg-config libopenmpi-dev openmpi-bin libeigen3-dev
           libopenblas-openmp-dev liblapacke-dev libhwy-dev libhdf5-dev liblzf-dev zlib1g-dev
           libdeflate-dev libzip-dev libfast-float-dev
           libcli11-dev nlohmann-json3-dev libfmt-dev"
  [test]="libgtest-dev libgmock-dev python3-pytest python3-numpy python3-h5py chromium
          python3-dev python3-venv"
  [slurm]="munge slurmctld slurmd slurm-client slurm-wlm-basic-plugins python3-matplotlib"
  [sample]="dataset-fashion-mnist"
  [lint]="git clang-format-19 clang-tidy-22 libomp-22-dev python3-venv shellcheck"
  [acceptance]="dataset-fashion-mnist python3-numpy python3-h5py python3-pil"
)

wanted=()
for purpose in "${@:-build}"; do
  [[ -v packages[$purpose] ]] || fail "no purpose '$purpose'; choose from: ${!packages[*]}"
  for package in ${packages[$purpose]}; do wanted+=("$package"); done
done

if ! command -v apt-get >/dev/null; then
  say "This system has no apt. Going on, in case it has its own forms of: ${wanted[*]}"
  exit 0
fi

missing=()
for package in "${wanted[@]}"; do
  status=$(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null || true)
  [[ $status == installed* ]] || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
if ((EUID != 0)); then
  command -v sudo >/dev/null || fail "there is no sudo; ask root to install: ${missing[*]}"
  apt=(sudo "${apt[@]}")
fi

say "Installing with apt-get: ${missing[*]}"
"${apt[@]}" update
highway=$(apt-cache show --no-all-versions libhwy-dev 2>/dev/null | sed -n 's/^Version: //p' || true)
dpkg --compare-versions "$highway" ge 1.0 ||
  fail "apt offers no libhwy-dev 1.0; use Debian 12, or Ubuntu 24.04 with 'universe', or later"
"${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
