#!/bin/bash
# Joins the results of the array that pairs.sh submits into pairs.tsv, and fails if one is missing.
#SBATCH --job-name=otdist-gather
set -euo pipefail
folder=$1

# In otdist's JSON, each key of the outer object starts a line with two spaces.
field() { sed -n "s/^  \"$1\": \(.*\),\$/\1/p" "$2"; }
# A spreadsheet would take a name such as =a.h5 for a formula. ./ names the same file.
as_text() { [[ $1 == [=+@\"-]* ]] && echo "./$1" || echo "$1"; }

keys=(distance score cost lower_bound upper_bound standard_error converged)
IFS=$'\t' line=0 missing=0
{
  echo "a${IFS}b${IFS}${keys[*]}"
  while read -r a b; do
    line=$((line + 1))
    [[ -n $a ]] || continue
    row=("$(as_text "$a")" "$(as_text "$b")")
    json=$folder/$line.json
    if [[ ! -f $json ]]; then
      echo "line $line has no result; see $folder/$line.log" >&2
      json=/dev/null missing=1
    fi
    for key in "${keys[@]}"; do row+=("$(field "$key" "$json")"); done
    echo "${row[*]}"
  done < <(tail -n +2 "$folder/job.txt")
} >"$folder/pairs.tsv.part"
mv "$folder/pairs.tsv.part" "$folder/pairs.tsv"
exit "$missing"
