#!/usr/bin/env bash
# Builds and runs project/ with g++, outside the checkout.
#   project.sh installed PREFIX    through find_package
#   project.sh fetched SOURCE      through FetchContent, which also shows that DotCompute itself builds with g++
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf -- "$work"' EXIT
cp -r -- "$(dirname "$0")/project" "$work"

if [[ $1 == installed ]]; then
  source_option=-DCMAKE_PREFIX_PATH=$2
else
  # A repository of its own has the working tree's changes too.
  git init -q -b main "$work/repository"
  cp -r -- "$2"/{CMakeLists.txt,LICENSE,cmake,include,src,tools} "$work/repository"
  git -C "$work/repository" add .
  git -C "$work/repository" -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm Snapshot
  source_option=-DDOTCOMPUTE_URL=file://$work/repository
fi

cmake -S "$work/project" -B "$work/build" -G Ninja "$source_option" -DCMAKE_CXX_COMPILER=g++ \
  -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG= -DCMAKE_COMPILE_WARNING_AS_ERROR=ON
cmake --build "$work/build" -j "$(nproc)"
"$work/build/mixed"
"$work/build/whole"
