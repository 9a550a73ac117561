/* Checks the stages against servers that this project did not write, by comparing with curl. Each
 * server is started on loopback. A scenario is skipped where its server or curl is missing. */
#include "kit.h"

#include <string.h>
#include <unistd.h>

static const char *find_tool(const char *name, const char *usual_place) {
    const char *path = access(usual_place, X_OK) == 0 ? usual_place : find_on_path(name);
    if (!path)
        skip(format("%s is not installed", name));
    return path;
}

static struct process *curl(const char *const *arguments) {
    struct args args = {0};
    args_add_all(&args, ARGS("--disable", "--silent", "--noproxy", "*")); /* ignore any settings */
    args_add_all(&args, arguments);
    return process_run((struct command){
        .program = find_tool("curl", "/usr/bin/curl"), .args = args.items, .is_tool = true});
}

/* Debian's package is for the system's Python, which may not be the first on PATH. */
static struct command httpbin_on(int port, const void *unused) {
    (void)unused;
    struct args args = {0};
    args_add_all(&args,
                 ARGS("-m", "httpbin.core", "--host", "127.0.0.1", "--port", format("%d", port)));
    return (struct command){
        .program = find_tool("python3", "/usr/bin/python3"), .args = args.items, .is_tool = true};
}

struct page {
    const char *path;
    const char *in_head; /* shows that the reply is of the kind that it is there for */
};

static const char *compare(int port, const struct page *pages, size_t count) {
    struct args urls = {0};
    for (size_t i = 0; i < count; i++) {
        args_add(&urls, format("http://127.0.0.1:%d%s", port, pages[i].path));
        struct process *head = curl(ARGS("--dump-header", "-", "-o", "/dev/null", urls.items[i]));
        expect_contains("the head that curl got", head->out.data, pages[i].in_head, NULL);
    }
    struct process *by_curl = curl(urls.items);
    expect_exit(by_curl, 0, NULL);
    struct process *run =
        process_run((struct command){.program = tested_program(), .args = urls.items});
    expect_exit(run, 0, NULL);
    expect_bytes("the output", &run->out, by_curl->out.data, by_curl->out.size, "curl disagrees");
    return OK;
}

static const char *nginx(void) {
    static const struct page pages[] = {
        {"/page.html", "Content-Length: 14"},
        {"/binary", " 200 "},
        {"/long.shtml", "Transfer-Encoding: chunked"},
        {"/empty", "Content-Length: 0"},
        {"/absent", " 404 "},
    };
    temp_file("page.html", "<p>caf\xc3\xa9</p>\r\n");
    temp_file("empty", "");
    temp_file("long.shtml",
              repeated("Server-side includes have no length, so they come in chunks.\n", 9000));
    file_copy(stage_program(tested_stage()), temp_path("binary"));
    return compare(nginx_start(COUNT_OF(pages)).port, pages, COUNT_OF(pages));
}

static const char *httpbin(void) {
    static const struct page pages[] = {
        {"/html", "Content-Length: "},
        {"/stream-bytes/20000?seed=1&chunk_size=999", "Transfer-Encoding: chunked"},
        {"/drip?numbytes=5&duration=0.1&delay=0", "Content-Length: 5"},
        {"/status/204", " 204 "},
        {"/status/200", "Content-Length: 0"},
        {"/absent", " 404 "},
    };
    struct served server = start_on_free_port(httpbin_on, NULL, "Running on ");
    if (strstr(buffer_text(&server.process->err), "No module named"))
        skip("httpbin is not installed");
    expect_true(server.port > 0, "httpbin to start", NULL);
    return compare(server.port, pages, COUNT_OF(pages));
}

static const struct scenario scenarios[] = {
    {"nginx", "static, chunked, empty and 404 replies give curl's bytes", nginx, EVERY_STAGE(OK)},
    {"httpbin", "the same, and a dripped reply", httpbin, EVERY_STAGE(OK)},
    {0},
};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"real", scenarios}, {0}});
}
