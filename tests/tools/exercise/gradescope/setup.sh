#!/usr/bin/env bash
# Gradescope runs this once, as root, when it builds the autograder's image. The zip has this file
# at its top, and the project in ioloop/.
set -euo pipefail
source=${AUTOGRADER:-/autograder}/source

apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y build-essential cmake unzip
cmake -S "$source/ioloop" -B "$source/build"
cmake --build "$source/build" --target exercise -j 4

# The hidden parts have been compiled. Their text goes, so that no submission can print it.
rm -rf "$source"/ioloop/stage*/{lab,capstone,exercises/*}/hidden
