#!/usr/bin/env bash
# Runs every script in slurm/ on a real SLURM, which it starts in a scratch folder and stops again.
# Usage: scripts/test-slurm.sh    After scripts/build.sh.
source "$(dirname "$0")/common.sh"
source scripts/local-slurm.sh

scripts/install-packages.sh slurm
OTDIST=$(realpath "${BUILD_DIR:-build}/bin/otdist")
export OTDIST OTDIST_SOURCE=$PWD PYTHON=/usr/bin/python3 OMP_WAIT_POLICY=passive
export PYTHONDONTWRITEBYTECODE=1
unset OMP_NUM_THREADS
slurm=$PWD/slurm
scratch=$(mktemp -d /tmp/otdist-slurm.XXXXXX)
chmod 755 "$scratch" # munged insists.

finish() {
  local status=$?
  if ((status != 0)); then tail -n 20 "$scratch"/{,cluster/,pairs/}*.log >&2 || true; fi
  stop_slurm
  rm -rf "$scratch"
}
trap finish EXIT

# value FILE EXPRESSION: of the result r in that JSON file.
value() { "$PYTHON" -c "import json, sys; r = json.load(open(sys.argv[1])); print($2)" "$1"; }
expect() { [[ $2 == "$3" ]] || fail "$1 is '$2', and should be '$3'"; }
expect_in() { grep -qF -- "$2" "$1" || fail "$1 lacks '$2'"; }

# Both intervals hold the true cost, so they must meet.
expect_answer() {
  local lower upper
  read -r lower upper < <(value "$2" 'r["lower_bound"], r["upper_bound"]')
  expect "agreement of $1 with $2" \
    "$(value "$1" "r['converged'] and r['lower_bound'] <= $upper and r['upper_bound'] >= $lower")" True
}

has_ended() { [[ -z $(squeue --noheader --jobs="$1" 2>/dev/null) ]]; }
has_saved() { compgen -G "otdist-$1.json.checkpoint/*.checkpoint" >/dev/null; }
submit() { sbatch --parsable "$@"; }

make_data() {
  local seed
  for seed in 1 2 3; do
    "$OTDIST" generate "small $seed.h5" --rows 400 --width 16 --classes 4 --seed $seed >/dev/null
  done
  for seed in 1 2; do
    "$OTDIST" generate large-$seed --rows 8000 --width 384 --classes 24 --seed $seed --shards 3 \
      >/dev/null
  done
  "$OTDIST" otdd "small 1.h5" "small 2.h5" --json >small.json
  "$OTDIST" otdd large-1 large-2 --json --quiet >large.json
}

test_distance() {
  say "One distance on two nodes, by $1"
  local job
  job=$(LAUNCHER=$1 submit --nodes=2 --ntasks-per-node=2 --cpus-per-task=1 \
    "$slurm/distance.sbatch" otdd "small 1.h5" "small 2.h5")
  wait_until 60 has_ended "$job"
  expect_answer "otdist-$job.json" small.json
  expect "ranks, threads" "$(value "otdist-$job.json" 'r["run"]["ranks"], r["run"]["threads"]')" "4 1"
  expect "the log" "$(<"otdist-$job.log")" ""
}

test_threads_and_warnings() {
  say "Threads follow the allocation, and waste is pointed out"
  local job small=(otdd "small 1.h5" "small 2.h5") threads=$(($(cores) < 2 ? 1 : 2))
  job=$(submit --nodes=2 --ntasks=2 --cpus-per-task=2 "$slurm/distance.sbatch" "${small[@]}")
  wait_until 60 has_ended "$job"
  expect threads "$(value "otdist-$job.json" 'r["run"]["threads"]')" $threads

  srun --mpi=none --ntasks=2 "$OTDIST" "${small[@]}" >/dev/null 2>copies.log
  expect "the count of warnings" "$(grep -c '2 processes were started' copies.log)" 1
  OMP_NUM_THREADS=1 srun --cpus-per-task=4 "$OTDIST" "${small[@]}" >/dev/null 2>idle.log
  expect_in idle.log "1 thread on its 4 CPUs; unset OMP_NUM_THREADS"
}

# test_interruption LAUNCHER COMMAND...: the command gets the job's number as its last word.
test_interruption() {
  say "A job under $1 resumes after: ${*:2}"
  local job
  job=$(LAUNCHER=$1 submit --nodes=2 --ntasks=2 "$slurm/distance.sbatch" otdd large-1 large-2)
  wait_until 60 has_saved "$job"
  "${@:2}" "$job"
  wait_until 120 has_ended "$job"
  expect_in "otdist-$job.log" "stopped at a checkpoint"
  expect_in "otdist-$job.log" "resuming from"
  expect_answer "otdist-$job.json" large.json
  [[ ! -e otdist-$job.json.checkpoint ]] || fail "the checkpoint outlived its job"
}

test_pairs() {
  say "An array of pairs, of which one fails and is submitted again"
  printf 'small 1.h5\tsmall 2.h5\r\n\r\nsmall 1.h5\tlate.h5\r\nsmall 3.h5\tsmall 3.h5' >pairs.txt
  "$slurm/pairs.sh" pairs.txt pairs --ntasks=2 -- otdd
  wait_until 60 queue_is_empty
  expect_answer pairs/1.json small.json
  expect_in pairs/gather.log "line 3 has no result"
  cp "small 2.h5" late.h5
  touch pairs/before
  "$slurm/pairs.sh" pairs.txt pairs --ntasks=2 -- otdd
  wait_until 60 queue_is_empty
  expect "what ran again" "$(find pairs -name '*.json' -newer pairs/before)" pairs/3.json
  expect_answer pairs/3.json small.json
  expect "the distances" "$(cut -f 3 pairs/pairs.tsv | xargs)" \
    "distance $(for k in 1 3; do value pairs/$k.json 'r["distance"]'; done | xargs) 0.0"
}

test_scaling() {
  say "Strong and weak sweeps"
  local kind
  for kind in strong weak; do
    submit --nodes=2 --ntasks=2 "$slurm/scaling.sbatch" $kind $kind --rows 500 --width 16 >/dev/null
  done
  wait_until 90 queue_is_empty
  expect "strong sizes" "$(cut -d , -f 1,2 strong/table.csv | xargs)" "ranks,rows 1,500 2,500"
  expect "weak sizes" "$(cut -d , -f 1,2 weak/table.csv | xargs)" "ranks,rows 1,500 2,707"
  expect_answer strong/ranks-2.json strong/ranks-1.json
  for kind in strong weak; do expect_in $kind/plots.svg "Seconds by phase"; done
}

say "Starting SLURM in $scratch"
start_slurm "$scratch/cluster"
cd "$scratch"
make_data
test_distance srun
test_distance mpirun
test_threads_and_warnings
test_interruption srun scancel --batch --signal=USR1 # As SLURM does before the time limit.
test_interruption mpirun scancel --batch --signal=USR1
test_interruption srun scontrol requeue # As pre-emption does.
test_pairs
test_scaling
say "SLURM: all passed"
