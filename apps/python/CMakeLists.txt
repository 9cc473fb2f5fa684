find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(otdist_python NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_include_directories(otdist_python PRIVATE ${PROJECT_SOURCE_DIR}/apps)
target_link_libraries(otdist_python PRIVATE otdist otdist_internal)
# The library's symbols stay inside, where other modules' copies of Eigen or fmt cannot meet them.
target_link_options(otdist_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--as-needed)

# With links to the sources beside the module, PYTHONPATH=BUILD/python gives the package.
set(package ${PROJECT_BINARY_DIR}/python/otdist)
set_target_properties(otdist_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/otdist CONFIGURE_DEPENDS otdist/*.py)
file(MAKE_DIRECTORY ${package})
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/otdist/${module} ${package}/${module} SYMBOLIC)
endforeach()
