#!/usr/bin/env bash
# Builds otdist, converts Fashion-MNIST to shards, and compares its two parts under mpirun.
source "$(dirname "$0")/common.sh"

scripts/install-packages.sh build sample
scripts/build.sh

otdist=${BUILD_DIR:-build}/bin/otdist
data=${BUILD_DIR:-build}/quickstart
sample=${FASHION_MNIST:-/usr/share/datasets/fashion-mnist}

show_and_run() {
  say "$*"
  "$@"
}

mkdir -p "$data"
for part in train t10k; do
  [[ -d $data/$part ]] ||
    show_and_run "$otdist" convert "$sample/$part-images-idx3-ubyte.gz" "$data/$part" \
      --labels "$sample/$part-labels-idx1-ubyte.gz" --shards 4
done

# Unbound, the two ranks share out all the cores. Bound, each would get one.
show_and_run mpirun -np 2 --bind-to none --oversubscribe "$otdist" otdd "$data/train" "$data/t10k"
