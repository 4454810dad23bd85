# Builds the runtime and the conformance suite for another CPU family, with no library of that family but the compiler's.
cmake_minimum_required(VERSION 3.25)
project(CrossConformance LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_subdirectory(/usr/src/googletest googletest EXCLUDE_FROM_ALL)

# The headers of these two serve every family.
add_library(fmt::fmt INTERFACE IMPORTED)
set_target_properties(fmt::fmt PROPERTIES INTERFACE_INCLUDE_DIRECTORIES /usr/include)
add_library(fcontext STATIC fcontext.cpp)
add_library(Boost::context ALIAS fcontext)
file(TOUCH ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/fmt-config.cmake ${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/boost-config.cmake)

add_subdirectory(../../.. dotcompute EXCLUDE_FROM_ALL)
add_subdirectory(../../ir ir EXCLUDE_FROM_ALL)
add_subdirectory(../../conformance conformance EXCLUDE_FROM_ALL)
