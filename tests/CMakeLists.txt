find_package(GTest REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC otdist otdist_internal GTest::gtest GTest::gmock)

set(mpi_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
  OMPI_MCA_mpi_yield_when_idle=1 OMP_NUM_THREADS=1)

# One program per folder. Suites whose names end in "OnRanks" also run under mpirun.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources OR folder STREQUAL "support")
    continue()
  endif()
  add_executable(test_${folder} ${sources})
  target_link_libraries(test_${folder} PRIVATE test_support)
  add_test(NAME ${folder} COMMAND test_${folder})
  set_tests_properties(${folder} PROPERTIES TIMEOUT 300)
  set(suites_on_ranks)
  foreach(source IN LISTS sources)
    file(STRINGS ${source} suites REGEX "^TEST.*OnRanks,")
    list(APPEND suites_on_ranks ${suites})
  endforeach()
  if(NOT suites_on_ranks)
    continue()
  endif()
  foreach(ranks 1 2 3 4 7)
    add_test(NAME ${folder}.ranks-${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} --oversubscribe --bind-to none -np ${ranks}
              $<TARGET_FILE:test_${folder}> --gtest_filter=*OnRanks.*)
    set_tests_properties(${folder}.ranks-${ranks} PROPERTIES
      TIMEOUT 300 ENVIRONMENT "${mpi_environment};OTDIST_TEST_RANKS=${ranks}")
  endforeach()
endforeach()

# The command line, from outside. The system's Python goes first: it sees apt's pytest and h5py.
find_program(OTDIST_TEST_PYTHON python3 HINTS /usr/bin REQUIRED)
set(pytest ${OTDIST_TEST_PYTHON} -B -m pytest -q -p no:cacheprovider)
set(faults ${CMAKE_CURRENT_SOURCE_DIR}/cli/test_faults.py)
add_test(NAME cli COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/cli --ignore ${faults})
add_test(NAME faults COMMAND ${pytest} ${faults})
set_tests_properties(cli faults PROPERTIES TIMEOUT 600 ENVIRONMENT
  "${mpi_environment};OTDIST=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/otdist;MPIEXEC=${MPIEXEC_EXECUTABLE}")

add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR})
set_tests_properties(install PROPERTIES TIMEOUT 300 ENVIRONMENT
  "${mpi_environment};MPIEXEC=${MPIEXEC_EXECUTABLE}")

if(OTDIST_BUILD_PYTHON)
  find_package(Python REQUIRED)
  add_test(NAME python
    COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python
            --ignore ${CMAKE_CURRENT_SOURCE_DIR}/python/models)
  set_tests_properties(python PROPERTIES TIMEOUT 600 ENVIRONMENT
    "${mpi_environment};OTDIST=${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/otdist;MPIEXEC=${MPIEXEC_EXECUTABLE};PYTHONPATH=${PROJECT_BINARY_DIR}/python")
endif()
