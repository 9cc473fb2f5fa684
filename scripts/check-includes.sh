#!/usr/bin/env bash
# Checks that includes point down the layers, and that three libraries stay in their folders.
source "$(dirname "$0")/common.sh"

# A folder of src/ may include those before it.
layers=(core parallel data io cost solver labels distance workflow catalog)
faults=0

# forbid REASON PATTERN GREP_ARGUMENT...
forbid() {
  if grep -rnE --include='*.[ch]pp' "^\s*#\s*(include\s*[<\"]|pragma\s+)($2)" "${@:3}"; then
    echo "^ $1" >&2
    faults=1
  fi
}

join() { (IFS='|' && echo "$*"); }

for folder in src/*/; do
  [[ " ${layers[*]} " == *" $(basename "$folder") "* ]] || fail "add $folder to the layers"
done

for index in "${!layers[@]}"; do
  folder=src/${layers[index]}
  [[ -d $folder ]] || continue
  forbid "$folder includes a layer above it" "($(join cli "${layers[@]:index+1}"))/" "$folder"
done

forbid "the numerical layers know nothing of files" 'io/' src --exclude-dir={io,workflow,catalog}
forbid "public headers include nothing from src/" "($(join "${layers[@]}"))/" include
forbid "MPI and OpenMP belong in src/parallel" '(otdist/)?mpi\.h|omp(\.h| )' src apps \
  --exclude-dir=parallel --exclude=launch.cpp
forbid "HDF5 belongs in src/io" 'hdf5\.h|H5\w*\.h' src apps include --exclude-dir=io
exit "$faults"
