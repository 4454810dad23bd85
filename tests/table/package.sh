#!/usr/bin/env bash
# package.sh PREFIX: both ways to link the files library, and that a program which does not ask for it loads no Arrow.
set -euo pipefail
prefix=$1
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"
set -x

cat >app.cpp <<'TEXT'
#include <dotcompute/files.hpp>
int main() {
  dc::write_parquet(dc::Table({{"id", dc::Buffer<int>({1, 2, 3})}}), "ids.parquet");
  return dc::read_parquet("ids.parquet").column<int>("id").to_vector() != std::vector{1, 2, 3};
}
TEXT
"$prefix/bin/dotcompute-c++" -Werror --dc-files app.cpp -o app
./app

cat >CMakeLists.txt <<'TEXT'
cmake_minimum_required(VERSION 3.25)
project(App CXX)
find_package(DotCompute REQUIRED)
add_executable(app app.cpp)
target_link_libraries(app PRIVATE DotCompute::Files)
TEXT
cmake -B build -G Ninja "-DCMAKE_PREFIX_PATH=$prefix" -DCMAKE_CXX_COMPILER=g++
cmake --build build
build/app

printf '#include <dotcompute/arrow.hpp>\nint main() { return dc::Table().rows(); }\n' >plain.cpp
"$prefix/bin/dotcompute-c++" -Werror plain.cpp -o plain
if ldd plain | grep -E 'libarrow|dotcompute/files'; then exit 1; fi
