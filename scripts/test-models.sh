#!/usr/bin/env bash
# Runs the tests that need PyTorch and Hugging Face models, on the package that test.sh built.
# Usage: scripts/test-models.sh PYTHON
# PYTHON is of that build's version, and has pytest, h5py and the packages of the `embed` extra.
source "$(dirname "$0")/common.sh"

(($# == 1)) || fail "name a Python that has PyTorch"
build=$(realpath "${BUILD_DIR:-build}")
PYTHONPATH=$build/python OTDIST=$build/bin/otdist "$1" -m pytest -q tests/python/models
