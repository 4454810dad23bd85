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

add_compile_options(-Wall -Wextra)

find_package(fmt REQUIRED)

add_subdirectory(src/ir)
add_subdirectory(src/passes)
add_subdirectory(tools/dc-opt)

enable_testing()
find_package(GTest REQUIRED)
add_subdirectory(tests/golden)
add_subdirectory(tests/ir)
