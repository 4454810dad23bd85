cmake_minimum_required(VERSION 3.25)
project(DotCompute VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree has the shape of an installed one.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(DOTCOMPUTE_TESTS "Build the tests and the compiler's tools" ${PROJECT_IS_TOP_LEVEL})
option(DOTCOMPUTE_EXAMPLES "Build the demo" ${PROJECT_IS_TOP_LEVEL})
option(DOTCOMPUTE_BENCH "Build the benchmark" OFF)
set(DOTCOMPUTE_TOOLS_DIR ${PROJECT_SOURCE_DIR}/build/tools CACHE PATH "Where ./dev puts tools from conda-forge")
set(DOTCOMPUTE_PREBUILT_PLUGIN "" CACHE FILEPATH "A plugin from another build tree, to use instead of building one")

add_compile_options(-Wall -Wextra)
if(NOT PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  add_compile_options(-O2)
endif()

# Says that an optional component is not being built, and why.
function(dotcompute_left_out name why)
  message(STATUS "DotCompute: left out ${name}: ${why}")
endfunction()

find_package(Threads REQUIRED)
include(cmake/DotComputeEnable.cmake)

add_subdirectory(src/support)
add_subdirectory(src/ir)
add_subdirectory(src/passes)
add_subdirectory(src/codegen/source)
if(NOT DOTCOMPUTE_PREBUILT_PLUGIN)
  add_subdirectory(src/compiler)
endif()
add_subdirectory(src/runtime)
add_subdirectory(src/backends)
add_subdirectory(tools/dotcompute-c++)

if(DOTCOMPUTE_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  add_subdirectory(tools/dc-opt)
  add_subdirectory(tests/golden)
  add_subdirectory(tests/ir)
  add_subdirectory(tests/math)
  add_subdirectory(tests/package)
  add_subdirectory(tests/acceptance)
  add_subdirectory(tests/docs)
  add_subdirectory(tests/runtime)
endif()

if(DOTCOMPUTE_EXAMPLES)
  add_subdirectory(examples)
endif()
if(DOTCOMPUTE_BENCH)
  add_subdirectory(bench)
endif()

include(cmake/Install.cmake)
