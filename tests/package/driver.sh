#!/usr/bin/env bash
# driver.sh PREFIX: the ways in which people call dotcompute-c++, and the headers' own diagnostics.
set -euo pipefail
prefix=$1
project=$(dirname "$(readlink -f "$0")")/project
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"
ln -s "$prefix/bin/dotcompute-c++" dc++
set -x

./dc++ -Werror -E "$project/kernels.cpp" -o kernels.ii
./dc++ -Werror --dc-opt=0 --dc-debug --dc-cpu=scalar -c "$project/kernels.cpp" -o kernels.o
g++ -std=c++20 -Wall -Wextra -Werror -fno-rtti -I "$prefix/include" -c "$project/main.cpp" -o main.o
./dc++ -Werror main.o kernels.o -o objects
./objects

./dc++ -Werror -O2 -fPIC -shared "$project/kernels.cpp" -o libkernels.so
./dc++ -Werror main.o "$work/libkernels.so" -o shared
./shared

# refuses MESSAGE STATEMENT COMPILER...
refuses() {
  printf '#include <dotcompute/dotcompute.hpp>\nvoid k(dc::Item, std::span<int>) {}\nvoid f(dc::Device d, dc::Buffer<int> x) { %s }\n' "$2" >bad.cpp
  if "${@:3}" -c bad.cpp 2>errors; then return 1; fi
  grep -F -- "$1" errors && grep -F bad.cpp:3 errors
}
refuses "build it with dotcompute-c++" 'd.for_each(1, [=](int) {});' g++ -std=c++20 -I "$prefix/include"
refuses "remove 'mutable'" 'd.for_each(1, [=](int) mutable {});' ./dc++
refuses "for a dc::Item, use launch" 'd.for_each(1, [=](dc::Item) {});' ./dc++
refuses "one argument for each parameter" 'd.launch<k>({}, x, 1);' ./dc++
refuses "is const where the span is not" 'const std::vector<int> v; d.launch<k>({}, v);' ./dc++
refuses "one_pair_of_braces_for_each_value" 'dc::print("{} {}", 1);' ./dc++

if ./dc++ --dc-typo main.o 2>errors; then exit 1; fi
grep -F "unknown option '--dc-typo'" errors
