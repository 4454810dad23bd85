cmake_minimum_required(VERSION 3.25)
project(User CXX)

if(DOTCOMPUTE_URL)
  include(FetchContent)
  FetchContent_Declare(DotCompute GIT_REPOSITORY ${DOTCOMPUTE_URL} GIT_TAG main)
  FetchContent_MakeAvailable(DotCompute)
else()
  find_package(DotCompute REQUIRED)
endif()

add_executable(mixed main.cpp kernels.cpp)
target_compile_options(mixed PRIVATE -Wall -Wlogical-op)
target_compile_definitions(mixed PRIVATE MAIN_IS_GNU)
dotcompute_enable(mixed SOURCES kernels.cpp)

add_executable(whole main.cpp kernels.cpp)
target_link_libraries(whole m)
dotcompute_enable(whole OPT 0 DEBUG CPU scalar)
