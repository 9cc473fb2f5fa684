# Libraries from a module system or a conda environment are found again without it being loaded.
set_target_properties(otdist_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  set_target_properties(otdist_python PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS otdist_python LIBRARY DESTINATION otdist)
  install(TARGETS otdist_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(config_folder ${CMAKE_INSTALL_LIBDIR}/cmake/otdist)

install(TARGETS otdist_cli)
install(DIRECTORY include/otdist TYPE INCLUDE)

# What is installed is the archive's objects as one shared library. It knows its own dependencies,
# so a program that uses it needs only MPI.
add_library(otdist_shared SHARED $<TARGET_OBJECTS:otdist>)
add_dependencies(otdist_shared otdist)
set_target_properties(otdist_shared PROPERTIES
  OUTPUT_NAME otdist EXPORT_NAME otdist INSTALL_RPATH_USE_LINK_PATH ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_compile_features(otdist_shared PUBLIC cxx_std_20)
target_link_libraries(otdist_shared PUBLIC MPI::MPI_CXX PRIVATE otdist_internal)
target_link_options(otdist_shared PRIVATE LINKER:-Bsymbolic-functions LINKER:--as-needed)
# So that building the command leaves all that `cmake --install` needs.
add_dependencies(otdist_cli otdist_shared)
install(TARGETS otdist_shared EXPORT otdist INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT otdist NAMESPACE otdist:: FILE otdistTargets.cmake DESTINATION ${config_folder})

write_basic_package_version_file(otdistConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/otdistConfig.cmake ${PROJECT_BINARY_DIR}/otdistConfigVersion.cmake
  DESTINATION ${config_folder})
