/* A clean error has a documented exit code and a message, and every byte that is missing from the
 * output is owned up to. The judge does not know which fault there was. */
#include "workload.h"

#include "protocol.h"

#include <signal.h>
#include <string.h>

enum { EXIT_TIMED_OUT = 28 };

/* What the program said on standard error. */
struct account {
    int messages;
    int of_rounds; /* those that give up on the rest of a round, and not on one URL */
    const char *stray;
};

static struct account read_account(const struct workload *workload, const char *text) {
    const char *prefix = format("%s: ", strrchr(workload->command.program, '/') + 1);
    struct account account = {0};
    for (size_t size; *text; text += size + (text[size] == '\n')) {
        size = strcspn(text, "\n");
        if (starts_with(text, NOTE) || starts_with(text, "trace ") ||
            starts_with(text, "autoreload: "))
            continue;
        const char *line = format("%.*s", (int)size, text);
        if (strstr(line, "beats are dropped")) /* a busy machine can cause that */
            continue;
        account.messages++;
        account.of_rounds += !strstr(line, "http://") || strstr(line, "cannot write output");
        if (!starts_with(line, prefix) || strstr(line, strerror(0)))
            account.stray = line;
    }
    return account;
}

static const char *judge_end(struct run run, struct account account) {
    const struct process *process = run.process;
    if (run.hung)
        return "a hang";
    if (process->signal && !(run.was_stopped && process->signal == SIGTERM))
        return format("a crash: signal %d", process->signal);
    const char *finding = strstr(process->err.data, NOTE_WRONG);
    if (finding)
        return format("a leak: %.*s", (int)strcspn(finding, "\n"), finding);
    /* Our SIGTERM can catch a program that has already given up and dropped its handler. */
    if (!strstr(process->err.data, NOTE_AUDITED) && !(run.was_stopped && account.messages > 0))
        return "an end that skipped the audit";
    return account.stray ? format("a message that explains nothing: %s", account.stray) : NULL;
}

/* The output must be the beginnings of the bodies, in order, round after round. */
static bool is_in_order(const struct workload *workload, const char *output) {
    for (int i = 0; i < workload->rounds * TARGET_COUNT; i++) {
        for (const char *body = workload->targets[i % TARGET_COUNT].body; *body && *body == *output;
             body++)
            output++;
    }
    return *output == '\0';
}

static const char *judge_output(const struct workload *workload, const struct process *process,
                                struct account account) {
    if (process->out.size != strlen(process->out.data) || !is_in_order(workload, process->out.data))
        return "output that is garbled, repeated or out of order";
    if (account.of_rounds > 0 && process->exit_code > 0)
        return NULL; /* it gave up altogether, and said so */
    for (const struct target *target = workload->targets; target < workload->targets + TARGET_COUNT;
         target++) {
        int missing = workload->rounds - occurrences(process->out.data, target->body);
        if (missing > complaints_about(process, target) + account.of_rounds)
            return format("a silent loss of output from %s", target->url);
    }
    return NULL;
}

/* Of several rounds, only the last one decides the exit code. */
static bool last_round_is_whole(const struct workload *workload, const struct buffer *output) {
    const char *round = format("%s%s", workload->targets[0].body, workload->targets[1].body);
    return workload->rounds > 1 && output->size >= strlen(round) &&
           strcmp(output->data + output->size - strlen(round), round) == 0;
}

static const char *judge_code(const struct workload *workload, const struct process *process,
                              struct account account) {
    static const int documented[] = {2, 6, 7, 23, 27, EXIT_TIMED_OUT, 55, 56};
    if (process->signal)
        return NULL;
    if (process->exit_code == 0)
        return account.messages == 0 || last_round_is_whole(workload, &process->out)
                   ? NULL
                   : "exit code 0 after a failure";
    for (size_t i = 0; i < COUNT_OF(documented); i++) {
        if (process->exit_code == documented[i])
            return account.messages > 0 ? NULL : "a failure with no message";
    }
    return format("exit code %d, which no fault explains", process->exit_code);
}

static bool is_unharmed(const struct workload *workload, const struct process *process,
                        struct account account) {
    if (!workload->times_out)
        return account.messages == 0;
    return process->exit_code == EXIT_TIMED_OUT && account.messages == TARGET_COUNT &&
           occurrences(process->err.data, ": timed out\n") == TARGET_COUNT;
}

const char *judge(const struct workload *workload, struct run run, bool may_fail) {
    struct account account = read_account(workload, run.process->err.data);
    const char *wrong = judge_end(run, account);
    if (!wrong)
        wrong = judge_output(workload, run.process, account);
    if (!wrong)
        wrong = judge_code(workload, run.process, account);
    if (!wrong && !may_fail && !is_unharmed(workload, run.process, account))
        wrong = "an error, where the program should have carried on";
    return wrong;
}
