/* Builds and runs consumer/, outside the checkout, in each way that docs/install.md describes.
 * Every folder that these tests make has a space in its name. */
#include "kit.h"

#include <string.h>

#define PUBLIC_HEADERS                                                                             \
    "./ioloop/autoreload.h\n./ioloop/ioloop.h\n./ioloop/ioloop_input.h\n./ioloop/ioloop_names.h\n" \
    "./ioloop/ioloop_observed.h\n./ioloop/ioloop_public.h\n./ioloop/labels.h\n"                    \
    "./ioloop/periodic.h\n./ioloop/periodic_observed.h\n./ioloop/selector.h\n"                     \
    "./ioloop/selector_observed.h\n"

enum { BUILD_SECONDS = 300 };

/* ---- Tools ---- */

static void need(const char *tool) {
    if (!find_on_path(tool))
        skip(format("%s is not installed", tool));
}

/* The user's own settings for these tools, or those of a git hook, must not reach them. */
static struct process *attempt(const char *const *words) {
    return process_run((struct command){
        .program = words[0],
        .args = words + 1,
        .env = ARGS(format("CC=%s", COMPILER), format("CMAKE_GENERATOR=%s", GENERATOR),
                    "CMAKE_BUILD_TYPE", "CFLAGS", "DESTDIR", "MAKEFLAGS", "GIT_DIR",
                    "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_CONFIG_GLOBAL=/dev/null", "LC_ALL=C"),
        .cwd = temp_dir(),
        .watchdog = BUILD_SECONDS,
        .is_tool = true});
}

static const char *run(const char *const *words) {
    struct process *tool = attempt(words);
    expect_exit(tool, 0, NULL);
    return buffer_text(&tool->out);
}

static const char *shell(const char *script) {
    return run(ARGS("sh", "-ec", script));
}

static const char *files_in(const char *folder) {
    return shell(format("cd %s; find . -type f | sort", shell_quoted(folder)));
}

/* ---- Steps ---- */

/* Installs this build, and then moves the tree: nothing in it may know where it was put. Naming
 * the component keeps the record of a real installation, install_manifest.txt, as it is. */
static const char *install(void) {
    if (LIBDIR[0] == '/')
        skip("CMAKE_INSTALL_LIBDIR is absolute, so the library would leave the test's folder");
    run(ARGS(CMAKE, "--install", BUILD, "--component", "ioloop", "--prefix",
             temp_path("at first")));
    run(ARGS("mv", "at first", "the prefix"));
    return temp_path("the prefix");
}

/* What a build needs of the checkout, and no .git. */
static const char *copy_source(void) {
    const char *from = shell_quoted(SOURCE), *to = temp_folder("the source");
    shell(format("cd %s; cp -R CMakeLists.txt LICENSE .cmake stage?_* %s", from, shell_quoted(to)));
    return to;
}

static void copy_consumer(void) {
    run(ARGS("cp", "-R", format("%s/tests/package/consumer", SOURCE), "my project"));
}

static void expect_ticks(const char *program) {
    struct process *ticker = process_run((struct command){.program = temp_path(program)});
    expect_exit(ticker, 0, NULL);
    expect_text("the output", buffer_text(&ticker->out), "first run\ntick 1\ntick 2\ntick 3\n",
                NULL);
}

/* `settings` is as consumer/CMakeLists.txt writes it. */
static void expect_nothing_imposed(const char *settings) {
    expect_contains("the consumer's settings", settings, "build type: \nflags: \n",
                    "the package sets a variable that belongs to the project that uses it");
    expect_lacks("the consumer's options", strstr(settings, "\noptions: "), "-W",
                 "a warning option is PUBLIC");
    const char *path = strstr(settings, "include path: ") + strlen("include path: ");
    path = format("%.*s", (int)strcspn(path, "\n"), path);
    expect_lacks("the include path", path, ";", "an internal folder is PUBLIC");
    expect_text("the headers on the include path", files_in(path), PUBLIC_HEADERS, NULL);
}

static void build_with_cmake(const char *setting) {
    copy_consumer();
    run(ARGS(CMAKE, "-S", "my project", "-B", "my build", setting,
             format("-DVERSION=%s", VERSION)));
    run(ARGS(CMAKE, "--build", "my build", "--parallel", "2"));
    expect_ticks("my build/ticker");
    expect_nothing_imposed(file_text(temp_path("my build/settings.txt")));
}

/* pkg-config escapes the spaces in what it prints, for `eval` to read. */
static void build_with_pkg_config(const char *script) {
    need("pkg-config");
    const char *folder = shell_quoted(format("%s/%s/pkgconfig", install(), LIBDIR));
    copy_consumer();
    shell(format("export PKG_CONFIG_PATH=%s; pkg-config --exact-version=%s ioloop\n"
                 "cflags=$(pkg-config --cflags ioloop); libs=$(pkg-config --libs ioloop)\n"
                 "cc() { \"$CC\" \"$@\"; }; cd 'my project'; eval \"%s\"",
                 folder, VERSION, script));
    expect_ticks("my project/ticker");
}

static void expect_whole_package(const char *prefix) {
    const char *files = files_in(prefix);
    for (int stage = 1; stage <= STAGE_COUNT; stage++) {
        const char *name = strrchr(stage_program(stage), '/');
        const char *said = run(ARGS(format("%s/bin%s", prefix, name), "--version"));
        expect_contains("the version", said, VERSION, NULL);
    }
    expect_number("the number of programs", occurrences(files, "./bin/"), STAGE_COUNT, NULL);
    expect_number("the number of libraries", occurrences(files, ".a\n"), 1, NULL);
    expect_contains("the files", files, "/doc/ioloop/LICENSE\n", NULL);
    expect_contains("the files", files, "/pkgconfig/ioloop.pc\n", NULL);
    expect_text("the headers", files_in(format("%s/include", prefix)), PUBLIC_HEADERS, NULL);
}

static void expect_only_the_library_built(void) {
    const char *files = files_in("my build/_deps/ioloop-build");
    expect_number("the number of libraries", occurrences(files, ".a\n"), 1, NULL);
    expect_lacks("what was built", files, "./bin/", "a program is part of the plain build");
    expect_lacks("what was built", files, "./tests/", "IOLOOP_TESTS is on");
    run(ARGS(CMAKE, "--install", "my build", "--prefix", temp_folder("my prefix")));
    expect_text("what the consumer installs", files_in("my prefix"), "", "IOLOOP_INSTALL is on");
}

/* ---- Scenarios ---- */

static const char *installs(void) {
    expect_whole_package(install());
    return OK;
}

static const char *find_package(void) {
    build_with_cmake(format("-DCMAKE_PREFIX_PATH=%s", install()));
    return OK;
}

static const char *refuses_other_version(void) {
    const char *setting = format("-DCMAKE_PREFIX_PATH=%s", install());
    copy_consumer();
    struct process *cmake =
        attempt(ARGS(CMAKE, "-S", "my project", "-B", "my build", setting, "-DVERSION=99"));
    expect_exit(cmake, 1, "the version file accepts anything");
    expect_contains("the message", buffer_text(&cmake->err), "version: " VERSION, NULL);
    return OK;
}

static const char *pkg_config(void) {
    build_with_pkg_config("cc -std=c99 -pedantic-errors $cflags main.c $libs -o ticker");
    return OK;
}

/* The link fails if a header lacks extern "C". */
static const char *from_cplusplus(void) {
    need("c++");
    build_with_pkg_config("c++ -x c++ -std=c++11 -pedantic-errors -Wall -Wextra -Werror "
                          "-fno-exceptions -fPIC $cflags -c main.c; cc main.o $libs -o ticker");
    return OK;
}

static const char *in_shared_object(void) {
    if (strstr(run(ARGS("cat", format("%s/ioloop.pc", BUILD))), "-fsanitize"))
        skip("a sanitizer's run-time library belongs in the program");
    build_with_pkg_config("cc -shared -fPIC $cflags main.c $libs -o '$PWD/libticker.so'; "
                          "cc '$PWD/libticker.so' -o ticker");
    return OK;
}

static const char *fetch_from_git(void) {
    need("git");
    const char *source = copy_source();
    shell("cd 'the source'; git init -q; git add .\n"
          "git -c user.name=test -c user.email=test@example.invalid commit -qm test; git tag v0");
    build_with_cmake(format("-DFETCH=GIT_REPOSITORY;file://%s;GIT_TAG;v0", source));
    expect_only_the_library_built();
    return OK;
}

static const char *fetch_from_archive(void) {
    copy_source();
    run(ARGS(CMAKE, "-E", "tar", "czf", "the source.tar.gz", "the source"));
    build_with_cmake(format("-DFETCH=URL;%s", temp_path("the source.tar.gz")));
    expect_only_the_library_built();
    return OK;
}

static const char *tarball(void) {
    run(ARGS(CMAKE, "-S", copy_source(), "-B", "its build", "-DCMAKE_BUILD_TYPE=Release",
             "-DIOLOOP_TESTS=OFF"));
    run(ARGS(CMAKE, "--build", "its build", "--parallel", "2", "--target", "package"));
    shell("tar xzf 'its build'/ioloop-" VERSION "-*.tar.gz; mv ioloop-* 'the prefix'\n"
          "rm -r 'its build' 'the source'");
    expect_whole_package(temp_path("the prefix"));
    build_with_cmake(format("-DCMAKE_PREFIX_PATH=%s", temp_path("the prefix")));
    return OK;
}

/* Names that start with an underscore are the compiler's, but macOS puts one before most names. */
static bool has_prefix(const char *symbol) {
#ifdef __APPLE__
    symbol += *symbol == '_';
#endif
    return starts_with(symbol, "ioloop_") || *symbol == '_';
}

static const char *symbols(void) {
    /* nm -P prints "name type ...", and U is a name that the library uses but does not define. */
    char *names =
        format("%s", shell(format("%s -gP %s/libioloop.a | awk '$2 ~ /^[A-TV-Z]$/ { print $1 }'",
                                  shell_quoted(NM), shell_quoted(BUILD))));
    expect_contains("the library's symbols", names, "ioloop_start\n", NULL);
    for (const char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n"))
        expect_true(has_prefix(name), format("%s to have a prefix", name), "it should be static");
    return OK;
}

/* plugin/ has a program and a plugin that must share one loop, and another library that has its own
 * periodic_start. */
static void expect_one_loop_and_no_clash(const char *setting) {
    run(ARGS("cp", "-R", format("%s/tests/package/plugin", SOURCE), "my project"));
    run(ARGS(CMAKE, "-S", "my project", "-B", "my build", setting, format("-DFROM=%s", SOURCE)));
    run(ARGS(CMAKE, "--build", "my build", "--parallel", "2"));
    expect_text("the output", run(ARGS(temp_path("my build/host"))),
                "the other library's periodic_start\nthe plugin's tick\n", NULL);
}

static const char *shared_library(void) {
    expect_one_loop_and_no_clash("-DBUILD_SHARED_LIBS=ON");
#ifdef __linux__
    const char *headers = shell("cat 'my build'/ioloop/include/ioloop/*.h");
    struct args names = lines_of(shell(format(
        "%s -DP --defined-only 'my build/ioloop/libioloop.so' | cut -d' ' -f1", shell_quoted(NM))));
    expect_true(is_listed(names, "ioloop_autoreload_start"), "autoreload_start to be exported",
                NULL);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        bool is_declared = strstr(headers, format("%s(", name)) ||
                           (starts_with(name, "ioloop_") &&
                            strstr(headers, format("%s(", name + strlen("ioloop_"))));
        expect_true(*name == '_' || (has_prefix(name) && is_declared),
                    format("%s to be a public call with a prefix", name), NULL);
    }
#endif
    return OK;
}

static const char *name_clash(void) {
    build_with_pkg_config("echo 'int periodic_start(void) { return -1; } int "
                          "autoreload_reloaded(void) { return 1; }' "
                          "> other.c; cc $cflags main.c other.c $libs -o ticker");
    return OK;
}

static const struct scenario package[] = {
    {"installs", "the five programs, one library and its headers", installs, ON_STAGE(5, OK)},
    {"find-package", "find_package(ioloop) in a moved tree", find_package, ON_STAGE(5, OK)},
    {"other-version", "find_package refuses another major version", refuses_other_version,
     ON_STAGE(5, OK), .is_slow = true},
    {"pkg-config", "the flags in ioloop.pc are enough", pkg_config, ON_STAGE(5, OK)},
    {"cplusplus", "the headers work from C++", from_cplusplus, ON_STAGE(5, OK)},
    {"shared-object", "the library works inside a shared object", in_shared_object,
     ON_STAGE(5, OK)},
    {"fetch-git", "FetchContent from a git URL builds the library alone", fetch_from_git,
     ON_STAGE(5, OK), .is_slow = true},
    {"fetch-archive", "FetchContent from an archive, which has no .git", fetch_from_archive,
     ON_STAGE(5, OK), .is_slow = true},
    {"tarball", "CPack's tarball is a whole package", tarball, ON_STAGE(5, OK), .is_slow = true},
    {"shared-library",
     "with BUILD_SHARED_LIBS a plugin shares the loop, and only calls are exported", shared_library,
     ON_STAGE(5, OK)},
    {"name-clash", "another library may define periodic_start", name_clash, ON_STAGE(5, OK)},
    {"symbols", "every exported symbol has a prefix", symbols, ON_STAGE(5, OK)},
    {0}};

int main(int argc, char **argv) {
    return run_scenarios(argc, argv, (const struct scenario_group[]){{"package", package}, {0}});
}
