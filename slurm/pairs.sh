#!/bin/bash
# Submits a job array with one task for each pair of datasets, and a job that gathers the results.
#
#   slurm/pairs.sh PAIRS FOLDER [SBATCH_OPTION...] -- MEASURE [OPTION...]
#
# Each line of PAIRS has two datasets with a tab between them. FOLDER gets N.json and N.log for line
# N, and pairs.tsv with them all. The same command again submits only the lines that lack a result.
set -euo pipefail
here=$(dirname "$(realpath "$0")")

fail() { echo "pairs.sh: $*" >&2 && exit 2; }

(($# >= 4)) || fail "usage: pairs.sh PAIRS FOLDER [SBATCH_OPTION...] -- MEASURE [OPTION...]"
pairs=$1 folder=$2 site=()
for ((k = 3; k <= $#; k++)); do [[ ${!k} == -- ]] && break || site+=("${!k}"); done
command=("${@:k+1}")
((${#command[@]} > 0)) || fail "name a measure after --"

# The tasks read this copy, so a later change to PAIRS cannot mix their lines up.
list=$(sed 's/\r$//; 1s/^\xef\xbb\xbf//' "$pairs")
job="${command[*]}"$'\n'"$list"
mkdir -p "$folder"
if [[ -f $folder/job.txt && $(<"$folder/job.txt") != "$job" ]]; then
  fail "$folder holds the results of other pairs or options; name another folder"
fi

open=() line=0
while IFS=$'\t' read -r a b more; do
  line=$((line + 1))
  [[ -n $a ]] || continue
  [[ -n $b && -z $more ]] || fail "$pairs, line $line: put one tab between the two datasets"
  [[ -f $folder/$line.json ]] || open+=("$line")
done <<<"$list"
echo "$job" >"$folder/job.txt"

after=()
if ((${#open[@]} > 0)); then
  array=$(sbatch --parsable --array="$(IFS=, && echo "${open[*]}")" \
    --output="${folder//%/%%}/%a.log" "${site[@]}" "$here/pair.sbatch" "$here" "$folder" "${command[@]}")
  after=(--dependency="afterany:${array%%;*}")
fi
sbatch "${site[@]}" "${after[@]}" --nodes=1 --ntasks=1 --ntasks-per-node=1 --cpus-per-task=1 \
  --output="${folder//%/%%}/gather.log" "$here/gather.sbatch" "$folder"
