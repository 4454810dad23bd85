#!/usr/bin/env bash
# same_bits.sh PROGRAM: its output must not depend on the number of threads.
set -euo pipefail
first=$(DOTCOMPUTE_CPU_THREADS=1 "$1")
for threads in 2 3 8; do
  diff <(echo "$first") <(DOTCOMPUTE_CPU_THREADS=$threads "$1")
done
