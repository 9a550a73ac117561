/* Reads the file once, and answers every path with it. There is no code to read it again, since a
 * reload does that. */
#include "site.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { FILE_SIZE_MAX = 256 * 1024 * 1024 };

bool site_parse(struct site *site, struct cli *cli, int argc, char **argv) {
    *site = (struct site){.port = SERVER_PORT,
                          .check_time = IOLOOP_SECOND / 2,
                          .drain_time = 5 * IOLOOP_SECOND,
                          .timeout = SERVER_TIMEOUT};
    cli->options[0] = (struct option_rule){"check-time", .seconds = &site->check_time};
    cli->options[1] = (struct option_rule){"drain-time", .seconds = &site->drain_time};
    cli->options[2] = (struct option_rule){"timeout", .seconds = &site->timeout};
    cli->operands_max = 2;
    if (!cli_parse(cli, argc, argv))
        return false;
    if (cli->operand_count == 0 || !*cli->operands[cli->operand_count - 1])
        return cli_refuse(cli, "no FILE", "name the file to serve; see --help");
    site->path = cli->operands[cli->operand_count - 1];
    return cli->operand_count == 1 || cli_parse_port(cli, cli->operands[0], &site->port);
}

/* Returns NULL, or what is wrong. If the file is changing meanwhile, another reload will follow. */
static const char *read_file(struct site *site) {
    struct stat info;
    if (stat(site->path, &info) < 0)
        return strerror(errno);
    if (!S_ISREG(info.st_mode))
        return "not a regular file";
    if (info.st_size > FILE_SIZE_MAX)
        return "too large: the limit is 256 MiB";
    FILE *file = fopen(site->path, "r");
    if (!file)
        return strerror(errno);
    site->text = malloc((size_t)info.st_size + 1); /* malloc(0) may be NULL */
    if (site->text)
        site->size = fread(site->text, 1, (size_t)info.st_size, file);
    const char *problem = !site->text || ferror(file) ? strerror(errno) : NULL;
    fclose(file);
    return problem;
}

bool site_load(struct site *site, struct cli *cli, bool is_reload) {
    const char *problem = read_file(site);
    if (!problem)
        return true;
    site_free(site);
    if (!is_reload)
        return cli_refuse(cli, site->path, problem);
    cli_say(cli, site->path, problem);
    cli_say(cli, site->path, "answering 503 until the next edit");
    return true;
}

static const char *type_of(const char *path) {
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".htm", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
        {".png", "image/png"},
        {".jpg", "image/jpeg"},
        {".pdf", "application/pdf"},
    };
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof types / sizeof *types; i++) {
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    }
    return HTTP_PLAIN_TEXT;
}

int64_t site_respond(const char *path, struct reply *reply, void *arg) {
    const struct site *site = arg;
    *reply = site->text ? (struct reply){HTTP_OK, type_of(site->path), site->text, site->size}
                        : http_error(503);
    return server_delay_for(path, reply);
}

void site_free(struct site *site) {
    free(site->text);
    site->text = NULL;
}
