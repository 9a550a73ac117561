name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    container:
      image: debian:12 # the formatter's output differs between versions
      options: --init
    timeout-minutes: 90
    steps:
      - run: apt-get update && apt-get install -y git ca-certificates
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: bash .ci/run

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    env:
      HARNESS_TIME_SCALE: 2
    steps:
      - uses: actions/checkout@v4
      - run: cmake -B build -DIOLOOP_WERROR=ON && cmake --build build -j --target check
