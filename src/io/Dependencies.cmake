# A serial or a parallel build will do: each file is opened by one process at a time.
find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_package(FastFloat REQUIRED)
pkg_check_modules(Codecs REQUIRED IMPORTED_TARGET libdeflate liblzf libzip)

target_link_libraries(otdist_internal INTERFACE
  HDF5::HDF5 ZLIB::ZLIB Iconv::Iconv FastFloat::fast_float PkgConfig::Codecs)
