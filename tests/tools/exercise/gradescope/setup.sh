#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image. docs/teaching.md says
# how to make the zip, which has this file at its top and a student edition in ioloop/.
set -euo pipefail
source=${AUTOGRADER:-/autograder}/source

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y build-essential cmake
cmake -S "$source/ioloop" -B "$source/build"
cmake --build "$source/build" --target exercise -j 4
