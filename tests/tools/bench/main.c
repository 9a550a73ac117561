/* Runs the benchmarks that are named, or all of them. docs/performance.md describes each. */
#include "bench.h"

#include <stdio.h>
#include <string.h>

const char *svg_folder;

static const struct {
    const char *name;
    void (*run)(void);
} benchmarks[] = {
    {"chain", bench_chain},
    {"timeouts", bench_timeouts},
    {"callbacks", bench_callbacks},
    {"wake", bench_wake},
    {"punctuality", bench_punctuality},
    {"requests", bench_requests},
    {"connections", bench_connections},
    {"urls", bench_urls},
    {"body", bench_body},
    {"reload", bench_reload},
    {"scaling", bench_scaling},
    {"backends", bench_backends},
};

enum { DESCRIPTORS_NEEDED = 16500, EXIT_USAGE = 2 };

int main(int argc, char **argv) {
    struct args known = {0}, wanted = {0};
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++)
        args_add(&known, benchmarks[i].name);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--svg") == 0 && i + 1 < argc) {
            svg_folder = argv[++i];
        } else if (is_listed(known, argv[i])) {
            args_add(&wanted, argv[i]);
        } else {
            fprintf(stderr, "Usage: benchmark [--svg FOLDER] [NAME]...\nThe names are:\n%s",
                    lines_joined(known, "  "));
            return strcmp(argv[i], "--help") == 0 ? 0 : EXIT_USAGE;
        }
    }
    if (raise_descriptor_limit() < DESCRIPTORS_NEEDED) {
        fprintf(stderr, "benchmark: it needs a hard limit of %d descriptors (ulimit -Hn)\n",
                DESCRIPTORS_NEEDED);
        return 1;
    }
    contest_print_heading();
    for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
        if (wanted.count == 0 || is_listed(wanted, benchmarks[i].name))
            benchmarks[i].run();
    }
    return 0;
}
