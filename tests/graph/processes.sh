#!/usr/bin/env bash
# processes.sh PROGRAM: the JIT, its cache and tuning records, from one process to the next.
set -euo pipefail

program=$1
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
export DOTCOMPUTE_CACHE_DIR=$work/cache

# expect PATTERN CASE
expect() {
  local output
  output=$("$program" "$2")
  [[ $output =~ $1 ]] || { printf 'expected "%s" of %s, but got:\n%s\n' "$1" "$2" "$output" && return 1; }
}

children=()
for _ in {1..16}; do
  expect 'result 42, kernels 1' fuse &
  children+=($!)
done
for child in "${children[@]}"; do wait "$child"; done
expect 'result 42, kernels 1, llvm absent' fuse

truncate -s 200 "$DOTCOMPUTE_CACHE_DIR"/*
expect 'result 42, kernels 1, llvm loaded' fuse
if [[ $(uname -m) == x86_64 ]]; then DOTCOMPUTE_CPU_ISA=scalar expect 'result 42, kernels 1, llvm loaded' fuse; fi
touch "$work/file"
DOTCOMPUTE_CACHE_DIR=$work/file/cache expect 'result 42, kernels 1' fuse

DOTCOMPUTE_JIT=off expect 'result 42, kernels 2, llvm absent.*run unfused: the JIT is turned off' fuse
DOTCOMPUTE_JIT=$work/missing.so expect 'result 42, kernels 2.*the JIT is not installed' fuse
DOTCOMPUTE_JIT=$work/file expect 'result 42, kernels 2.*cannot be loaded' fuse

DOTCOMPUTE_CACHE_DIR=off "$program" leave_in_flight
expect forked run_in_child

expect 'result 21, known 0' launch
expect 'result 21, known 1' launch
rm -r -- "$DOTCOMPUTE_CACHE_DIR"
DOTCOMPUTE_TUNE=1 expect 'result 21, known 1' launch
