#!/usr/bin/env bash
# Rewrites recordings/ on a machine with an H100.
set -euo pipefail
cd "$(dirname "$0")"
build=$(mktemp -d)
trap 'rm -r "$build"' EXIT

nvcc -std=c++20 -arch=sm_90 -lineinfo -Wno-deprecated-declarations api.cu -lcuda -o "$build/api"
for section in $("$build/api"); do "$build/api" "$section" >"recordings/$section.txt"; done
# cuBLAS prints its own complaints on stdout; Bankshot puts them in its report.
for name in blas blas_edges blas_levels blas_mixed blas_sparse; do
  nvcc -arch=sm_90 $name.cu -lcublas -lcublasLt -lcusparse -o "$build/$name"
  "$build/$name" | grep -v '^ \*\* On entry' >recordings/$name.txt
done
