/* Each stage only adds options. This says once, for each, which stage is the first to take it. */
#include "fetcher.h"

/* A stage that takes the options goes on to the URL, and fails with another code than "usage". */
static const char *try_options(const char *const *options) {
    struct args args = {0};
    args_add_all(&args, options);
    args_add(&args, refusing_url());
    return process_run(fetcher(args.items))->exit_code == EXIT_USAGE ? "refused" : "taken";
}

static const char *parallel_max(void) {
    return try_options(ARGS("--parallel-max", "1"));
}

static const char *every(void) {
    return try_options(ARGS("--every", "1", "--count", "1"));
}

static const char *log_option(void) {
    return try_options(ARGS("--log"));
}

static const char *autoreload(void) {
    return try_options(ARGS("--every", "1", "--count", "1", "--autoreload"));
}

const struct scenario later_options[] = {
    {"option-parallel-max", "--parallel-max comes with stage 2", parallel_max,
     .outcomes = {"refused", "taken"}},
    {"option-every", "--every and --count come with stage 4", every,
     .outcomes = {[2] = "refused", "taken"}},
    {"option-log", "--log comes with stage 4", log_option, .outcomes = {[2] = "refused", "taken"}},
    {"option-autoreload", "--autoreload comes with stage 5", autoreload,
     .outcomes = {[3] = "refused", "taken"}},
    {0},
};
