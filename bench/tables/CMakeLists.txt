# Queries on real tables. They are a program of their own, so that no other benchmark loads Arrow.
find_program(TABLES_PYTHON python PATHS ${DOTCOMPUTE_TOOLS_DIR}/python/bin NO_DEFAULT_PATH)
if(NOT TARGET dotcompute_files OR NOT TABLES_PYTHON)
  dotcompute_left_out("the comparison with DuckDB and Polars" "it needs Arrow C++, and the Python packages that ./dev installs")
  return()
endif()
find_package(CLI11 REQUIRED)

add_executable(dotcompute-bench-tables group_by.cpp join.cpp main.cpp tpch.cpp)
target_link_libraries(dotcompute-bench-tables PRIVATE DotCompute::Files CLI11::CLI11)
dotcompute_enable(dotcompute-bench-tables SOURCES group_by.cpp join.cpp tpch.cpp)

set(command ${TABLES_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/run.py $<TARGET_FILE:dotcompute-bench-tables> ${DOTCOMPUTE_TOOLS_DIR}/data)
set_property(GLOBAL PROPERTY DOTCOMPUTE_TABLES_COMMAND ${command})
if(DOTCOMPUTE_TESTS)
  add_test(NAME queries.peers COMMAND ${command} --scale=0.02 --runs=0)
endif()
