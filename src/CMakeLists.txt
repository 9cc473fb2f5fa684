file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(otdist STATIC ${sources})
add_library(otdist::otdist ALIAS otdist)
set_source_files_properties(core/version.cpp PROPERTIES
  COMPILE_DEFINITIONS OTDIST_VERSION="${PROJECT_VERSION}")

# What code that includes the headers under src/ needs: the library and its tests.
add_library(otdist_internal INTERFACE)
target_include_directories(otdist_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(otdist_internal INTERFACE
  Eigen3::Eigen PkgConfig::OpenBLAS PkgConfig::LAPACKE OpenMP::OpenMP_CXX
  hwy::hwy hwy::hwy_contrib fmt::fmt nlohmann_json::nlohmann_json
  HDF5::HDF5 ZLIB::ZLIB Iconv::Iconv FastFloat::fast_float PkgConfig::Codecs)
target_compile_definitions(otdist_internal INTERFACE
  EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE
  HWY_WANT_AVX3_DL "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")

target_include_directories(otdist PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_compile_features(otdist PUBLIC cxx_std_20)
target_link_libraries(otdist PUBLIC MPI::MPI_CXX PRIVATE otdist_internal)

include(catalog/page/Embed.cmake)
