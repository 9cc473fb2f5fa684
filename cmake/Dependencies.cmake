set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(hwy 1.0 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3 REQUIRED)

find_package(PkgConfig REQUIRED)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
# Debian packages LAPACKE apart. Other builds of OpenBLAS contain it.
pkg_search_module(LAPACKE REQUIRED IMPORTED_TARGET lapacke openblas)

# A serial or a parallel HDF5 will do: each file is opened by one process at a time.
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_package(FastFloat REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libdeflate liblzf libzip)
