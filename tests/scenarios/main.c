/* The harness: runs any stage's program as a black box against the scripted server. */
#include "kit.h"

static const char *one_url(void) {
    struct server *server = server_start();
    struct process *run = process_run(
        (struct command){.program = tested_program(), .args = ARGS(server_url(server, "/a"))});
    expect_exit(run, 0, NULL);
    expect_text("the output", run->out.data, "/a\n", NULL);
    return OK;
}

static const struct scenario basics[] = {
    {"one-url", "prints the body and exits 0", one_url, EVERY_STAGE(OK)},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"basics", basics}, {0}});
}
