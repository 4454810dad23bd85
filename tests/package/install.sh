#!/usr/bin/env bash
# install.sh BUILD PREFIX: installs elsewhere and moves the result to PREFIX, which shows that it is relocatable.
set -euo pipefail
build=$1 prefix=$2

rm -rf -- "$prefix" "$prefix.first"
cmake --install "$build" --prefix "$prefix.first"
mv -- "$prefix.first" "$prefix"

if readelf -d "$prefix/lib/libdotcompute.so" | grep NEEDED | grep -Ev 'lib(stdc\+\+|m|gcc_s|c|dl|pthread)\.so|ld-linux'; then
  echo "the runtime needs a library that a user's machine may lack" >&2
  exit 1
fi
