# All that otdist needs to build and run, without root. See docs/start.md.
name: otdist
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - openmpi
  - openblas=*=*openmp*
  - eigen=3.4
  - libhwy
  - hdf5=*=nompi*
  - zlib
  - libdeflate
  - liblzf
  - libzip
  - fast_float
  - cli11
  - fmt=10
  - nlohmann_json
  - python>=3.10
  - pip
  - nanobind
  - scikit-build-core
  - numpy
  - scipy
  - mpi4py
