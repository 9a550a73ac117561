#!/bin/sh
# Usage: coverage.sh CHECKOUT BUILD
# Adds up gcov's counts for the stages' programs, loop/ and fetcher/, and fails under 95%. A file is
# compiled into several programs, and a line counts if any of them ran it.
find "$2" -name '*.gcda' -exec gcov --stdout {} + 2>/dev/null | top="$1/" awk -F: '
    $3 == "Source" {
        file = substr($0, index($0, ":Source:") + 8)
        if (index(file, ENVIRON["top"]) == 1)
            file = substr(file, length(ENVIRON["top"]) + 1)
        counted = file ~ /^stage[1-5]_[a-z]+\/(reference\/([a-z]+\/)?)?[a-z_]+\.[ch]$/
    }
    counted && $1 ~ /^ *([0-9]+\*?|#####)$/ {
        line = file ":" ($2 + 0)
        if (!(line in ran))
            lines[file]++
        if (!ran[line] && $1 !~ /#/) {
            ran[line] = 1
            hit[file]++
        }
    }
    END {
        for (file in lines) {
            printf "%-44s %4d of %4d\n", file, hit[file], lines[file] | "sort"
            all_hit += hit[file]
            all += lines[file]
        }
        close("sort")
        printf "%d of %d lines ran: %.1f%%\n", all_hit, all, all ? 100 * all_hit / all : 0
        exit all == 0 || 100 * all_hit < 95 * all
    }'
