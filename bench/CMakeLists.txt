find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cpp pipelines/*.cpp)
add_executable(dotcompute-bench
  actor_suite.cpp graph_suite.cpp kernel_suite.cpp main.cpp overhead_suite.cpp pipeline_problems.cpp problems.cpp
  process.cpp query_suite.cpp race.cpp referee.cpp report.cpp table_suite.cpp
  actors/ours.cpp actors/shapes.cpp peers/peers.cpp queries/ours.cpp ${kernels})
target_include_directories(dotcompute-bench PRIVATE .)
target_link_libraries(dotcompute-bench PRIVATE dotcompute_fmt CLI11::CLI11 nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
set_source_files_properties(overhead_suite.cpp PROPERTIES
  COMPILE_DEFINITIONS BENCH_SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
dotcompute_enable(dotcompute-bench SOURCES actors/ours.cpp queries/ours.cpp ${kernels})

get_property(tables_command GLOBAL PROPERTY DOTCOMPUTE_TABLES_COMMAND)
list(TRANSFORM tables_command REPLACE "^.+$" [["\0"]])
list(JOIN tables_command ", " words)
set_property(SOURCE table_suite.cpp PROPERTY COMPILE_DEFINITIONS "BENCH_TABLES_COMMAND=${words}")
if(tables_command)
  add_dependencies(dotcompute-bench dotcompute-bench-tables)
endif()

add_executable(dotcompute-first-result first_result.cpp)
target_link_libraries(dotcompute-first-result PRIVATE ${CMAKE_DL_LIBS})
dotcompute_enable(dotcompute-first-result)
add_dependencies(dotcompute-bench dotcompute-first-result)

include(peers/Peers.cmake)
