#!/bin/sh
# Usage: explore FILE
# Tries every order of the threads on FILE, which is a copy of stage 3's mini_loop.h.
set -e
if [ $# -ne 1 ] || [ ! -f "$1" ]; then
    echo "usage: explore FILE, where FILE is a copy of stage 3's mini_loop.h" >&2
    exit 2
fi
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
cp -- "$1" "$work/mini_loop.h"
"@CMAKE_C_COMPILER@" @CMAKE_C_COMPILER_ARG1@ -gdwarf-4 @options@ -I"$work" -I"@harness@" \
    -c "@CMAKE_CURRENT_SOURCE_DIR@/mini_scenes.c" -o "$work/scenes.o"
"@CMAKE_C_COMPILER@" @CMAKE_C_COMPILER_ARG1@ "$work/scenes.o" \
    "@CMAKE_CURRENT_BINARY_DIR@/libexplorer.a" \
    "@CMAKE_CURRENT_BINARY_DIR@/../harness/libharness_kit.a" \
    "@CMAKE_CURRENT_BINARY_DIR@/../unit/libfault.a" -pthread -ldl -lm -o "$work/scenes"
"$work/scenes"
