#!/usr/bin/env bash
# examples.sh PAGE COMPILER...: builds and runs each C++ block of the page that has a main.
# If the next block is marked `text`, it is what the program must print.
set -euo pipefail
page=$1
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"

awk '/^```cpp$/ { name = "line" NR; file = name ".cpp"; next }
     /^```text$/ && name != "" { file = name ".out"; name = ""; next }
     /^```/ { if (file == "") name = ""; file = ""; next }
     file != "" { print > file }' "$page"

for source in $(grep -l '^int main(' line*.cpp); do
  echo "$page, ${source%.cpp}"
  options=()
  if grep -q dotcompute/files.hpp "$source"; then
    [[ -e ${2%/*/*}/lib/dotcompute/files/libdotcompute-files.so ]] || { echo "skipped: built without Arrow" && continue; }
    options=(--dc-files)
  fi
  "${@:2}" "${options[@]}" -Wall -Werror "$source" -o example
  ./example >printed
  [[ ! -e ${source%.cpp}.out ]] || diff "${source%.cpp}.out" printed
done
