#!/usr/bin/env bash
# flags.sh COMPILER: builds one program under the flags that people use, and runs it.
set -euo pipefail
compiler=$1
here=$(dirname "$(readlink -f "$0")")
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cd "$work"
set -x

build() { "$compiler" "$@" "$here/flags_main.cpp" "$here/flags_other.cpp" -o program; }
works() { build "$@" && ./program; }
# refused MESSAGE FLAG...
refused() { ! build "${@:2}" 2>errors && grep -F -- "$1" errors; }

works -O0 -D_GLIBCXX_DEBUG
works -O3 -ffast-math -fstack-protector-all -march=native -w
works -O2 -flto -fuse-ld=lld-19 -D_GLIBCXX_ASSERTIONS -D_FORTIFY_SOURCE=3
works -O1 -g -fsanitize=address --coverage
works -ftrapv -fno-builtin -ffp-contract=fast -std=c++23
works --dc-opt=0

works -g --dc-debug
# The line table of the vector code points at the kernel's source.
llvm-objdump-19 -d -l --no-show-raw-insn program >listing
grep -A200 -E '^[0-9a-f]+ <dc_.*Step.*_fast>:' listing | grep -F flags_other.cpp:7 >/dev/null

refused -frounding-math -frounding-math
refused -save-temps -save-temps
refused "this target has no 'sse'" --dc-cpu=sse
refused "takes a list such as sm_80,sm_90" --dc-cuda=90
