/* The scripted server's replies: one small function for each special path. */
#include "connection.h"

#include "buffer.h"
#include "lines.h"

#include <stdlib.h>
#include <string.h>

/* A request, with the numbers that follow the name in its path. A missing number is 0. */
struct call {
    struct connection *connection;
    const struct request *request;
    size_t first, second;
};

static bool say(const struct call *call, const char *text) {
    return connection_send(call->connection, text, strlen(text));
}

static const char *head(size_t code, size_t length) {
    return format("HTTP/1.1 %zu %s\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\n"
                  "Connection: close\r\n\r\n",
                  code, code == 200 ? "OK" : "As Asked", length);
}

static void say_target(const struct call *call, size_t code) {
    const char *target = call->request->target;
    say(call, format("%s%s\n", head(code, strlen(target) + 1), target));
}

/* ---- Late replies ---- */

static void delay(const struct call *call) {
    if (connection_pause(call->connection, (double)call->first / 1000))
        say_target(call, 200);
}

static void barrier(const struct call *call) {
    connection_meet(call->connection, call->first);
    say_target(call, 200);
}

static void hold(const struct call *call) {
    connection_hold(call->connection);
    say_target(call, 200);
}

static void drip(const struct call *call) {
    size_t size = call->first ? call->first : 10;
    double pause = call->second ? (double)call->second / 1000 : 0.1;
    bool going = say(call, head(200, size));
    for (size_t i = 1; going && i <= size; i++)
        going = connection_pause(call->connection, pause) && say(call, i < size ? "." : "\n");
}

/* ---- Bodies of any size ---- */

/* The period is a prime, so a block that is lost, doubled or out of place shows. */
static const char body_line[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ\n";
enum { PERIOD = SERVER_BODY_PERIOD, BLOCK = 1200 * PERIOD };
_Static_assert(sizeof body_line == PERIOD + 1, "the line is one period");

char server_body_byte(size_t offset) {
    return body_line[offset % PERIOD];
}

static bool send_body(const struct call *call, bool in_chunks) {
    char block[BLOCK];
    for (size_t i = 0; i < BLOCK && i < call->first; i += PERIOD)
        memcpy(block + i, body_line, PERIOD);
    for (size_t left = call->first, size; left > 0; left -= size) {
        size = left < BLOCK ? left : BLOCK;
        char size_line[32];
        snprintf(size_line, sizeof size_line, "%zx\r\n", size);
        if ((in_chunks && !say(call, size_line)) ||
            !connection_send(call->connection, block, size) || (in_chunks && !say(call, "\r\n")))
            return false;
    }
    return true;
}

static void counted(const struct call *call) {
    if (say(call, head(200, call->first)))
        send_body(call, false);
}

static void until_close(const struct call *call) {
    if (say(call, "HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n"))
        send_body(call, false);
}

/* RFC 9112, section 6.1: only a request in HTTP/1.1 or later may be answered in chunks. */
static void chunked(const struct call *call) {
    const char *text = call->request->head;
    if (ends_with(format("%.*s", (int)strcspn(text, "\r\n"), text), " HTTP/1.0"))
        until_close(call);
    else if (say(call,
                 "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close\r\n\r\n") &&
             send_body(call, true))
        say(call, "0\r\n\r\n");
}

/* ---- Other replies, good and bad ---- */

static void status(const struct call *call) {
    say_target(call, call->first);
}

static void echo(const struct call *call) {
    const char *text = call->request->head;
    say(call, format("%s%s", head(200, strlen(text)), text));
}

static void truncated(const struct call *call) {
    say(call, format("%shalf\n", head(200, 10)));
}

static void stall(const struct call *call) {
    truncated(call);
    connection_end(call->connection, THEN_STAY_OPEN);
}

static void reset(const struct call *call) {
    connection_end(call->connection, THEN_RESET);
}

static void empty(const struct call *call) {
    connection_end(call->connection, THEN_CLOSE);
}

static void garbage(const struct call *call) {
    say(call, "220 this is not a web server\r\n");
}

static void scripted(const struct call *call) {
    const struct script *script = connection_script(call->connection, call->first);
    if (!script) {
        say_target(call, 404);
        return;
    }
    for (size_t sent = 0, size; sent < script->size; sent += size) {
        size = sent < script->split ? script->split : script->piece;
        if (size == 0 || size > script->size - sent)
            size = script->size - sent;
        if ((sent > 0 && !connection_pause(call->connection, script->pause)) ||
            !connection_send(call->connection, script->bytes + sent, size))
            return;
    }
    connection_end(call->connection, script->ending);
}

/* ---- Choosing one ---- */

static const struct route {
    const char *name, *numbers;
    void (*answer)(const struct call *);
    const char *help;
} routes[] = {
    {"/delay", "/MS", delay, "answers after MS milliseconds"},
    {"/barrier", "/N", barrier, "answers nobody until N requests are waiting here"},
    {"/hold", "", hold, "withholds its answer"},
    {"/drip", "[/N[/MS]]", drip, "N bytes (10), one every MS milliseconds (100)"},
    {"/bytes", "/N", counted, "N bytes, with a Content-Length"},
    {"/chunked", "/N", chunked, "N bytes, in chunks unless the request is in HTTP/1.0"},
    {"/until-close", "/N", until_close, "N bytes, ended by closing the connection"},
    {"/status", "/CODE", status, "answers with that status code"},
    {"/echo", "", echo, "sends the request back as the body"},
    {"/truncate", "", truncated, "promises 10 bytes, sends 5 and closes"},
    {"/stall", "", stall, "promises 10 bytes, sends 5 and falls silent"},
    {"/reset", "", reset, "resets the connection"},
    {"/empty", "", empty, "closes without a word"},
    {"/garbage", "", garbage, "answers with something that is not HTTP"},
    {"/script", "/N", scripted, NULL},
};

void server_print_paths(FILE *stream) {
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (route->help)
            fprintf(stream, "  %-18s%s\n", format("%s%s", route->name, route->numbers),
                    route->help);
    }
    fprintf(stream, "  %-18s%s\n", "any other path", "answers at once, with the path as the body");
}

/* Reads "/NUMBER" and moves past it. */
static size_t take_number(const char **path) {
    if ((*path)[0] != '/' || (*path)[1] < '0' || (*path)[1] > '9')
        return 0;
    char *end;
    size_t number = strtoul(*path + 1, &end, 10);
    *path = end;
    return number;
}

void reply(struct connection *connection, const struct request *request) {
    struct call call = {connection, request, 0, 0};
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        size_t length = strlen(route->name);
        const char *rest = request->target;
        if (strncmp(rest, route->name, length) != 0 || !strchr("/?", rest[length]))
            continue;
        rest += length;
        call.first = take_number(&rest);
        call.second = take_number(&rest);
        route->answer(&call);
        return;
    }
    say_target(&call, 200);
}
