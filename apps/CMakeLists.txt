find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(otdist_cli ${sources})
set_target_properties(otdist_cli PROPERTIES OUTPUT_NAME otdist)
target_include_directories(otdist_cli PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(otdist_cli PRIVATE otdist otdist_internal CLI11::CLI11)
# Every library that is loaded costs start-up time.
target_link_options(otdist_cli PRIVATE LINKER:--as-needed)
# Nothing in the parser is hot, and optimising it doubles its time to compile.
set_source_files_properties(cli/command_line.cpp PROPERTIES COMPILE_OPTIONS -O1)
