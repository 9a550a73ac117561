# On each push, checks every lab and exercise that has been started in work/.
name: Check my work
on: [push, workflow_dispatch]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - name: Build the exercise runner
        run: cmake -B build && cmake --build build -j 4 --target exercise
      - name: Check
        run: |
          shopt -s nullglob
          status=0
          for folder in work/*/; do
            id=$(basename "$folder")
            result=passed
            build/bin/exercise check "$id" --all || { status=1; result="not yet"; }
            echo "- $id: $result" >> "$GITHUB_STEP_SUMMARY"
          done
          exit "$status"
