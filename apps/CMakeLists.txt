find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(otdist_cli ${sources})
set_target_properties(otdist_cli PROPERTIES OUTPUT_NAME otdist)
target_include_directories(otdist_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Loading libraries is most of a small job's time, and Debian's shared HDF5 alone brings in thirty
# for its S3 driver. An archive gives only the parts in use, and the shared form then drops out.
set(archives)
if(OTDIST_LINK_ARCHIVES)
  foreach(library IN LISTS HDF5_C_LIBRARIES LAPACKE_LINK_LIBRARIES)
    if(library MATCHES "^(.*/lib(hdf5|lapacke))[.]so$")
      file(GLOB archive ${CMAKE_MATCH_1}.a)
      list(APPEND archives ${archive})
    endif()
  endforeach()
endif()
target_link_libraries(otdist_cli PRIVATE otdist ${archives} otdist_internal CLI11::CLI11)
target_link_options(otdist_cli PRIVATE LINKER:--as-needed)

# Nothing in the parser is hot, and optimising it doubles its time to compile.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
