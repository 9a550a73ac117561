/* Follows an exercise's recipe. The answer is someone else's code, so even the compiler runs under
 * limits on time and output. */
#include "engine.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { TOOL_SECONDS = 60, ERROR_LINES_MAX = 12 };

#ifdef __APPLE__
#define SYMBOL_PREFIX "_"
#else
#define SYMBOL_PREFIX ""
#endif

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

/* One program that is being made. */
struct job {
    struct build *build;
    const char *name, *folder;
    enum sanitizer sanitizer;
};

/* Whether the check's flags and objects go into it. A learner's own main is never in THE_CHECK. */
static bool is_probed(const struct job *job) {
    return strcmp(job->name, THE_CHECK) == 0 ||
           (!job->build->is_for_run && recipe_value(job->build->answer.exercise, "own_main"));
}

/* ---- Tools ---- */

static struct process *run_tool(const char *folder, struct args words) {
    struct process *run =
        process_start((struct command){.program = words.items[0],
                                       .args = words.items + 1,
                                       .env = ARGS("LC_ALL=C", format("TMPDIR=%s", folder)),
                                       .max_file_size = 64L * MIB,
                                       .is_tool = true});
    if (!process_wait_at_most(run, scaled(TOOL_SECONDS)))
        buffer_printf(&run->err, "error: %s did not finish\n", words.items[0]);
    kill(-run->pid, SIGKILL); /* and the programs that the compiler started */
    return run;
}

/* For a command that no learner's mistake can upset. */
static const char *run_our_tool(const char *folder, struct args words) {
    struct process *run = run_tool(folder, words);
    if (run->exit_code != 0)
        refuse(
            "%s failed, and not because of your code; build the project again. It said:\n%.1000s",
            words.items[0], run->err.data);
    return run->out.data;
}

static struct args compiler_for(const struct exercise *exercise, enum sanitizer sanitizer) {
    struct args words = recipe_values(exercise, "compiler");
    if (sanitizer == WITH_ASAN || sanitizer == WITH_TSAN)
        args_add_all(
            &words,
            recipe_values(exercise, sanitizer == WITH_ASAN ? "asan_flag" : "tsan_flag").items);
    return words;
}

/* Later errors often follow from the first, so they are left out. */
static const char *first_error(const char *said) {
    struct args lines = lines_of(said), kept = {0};
    size_t first = 0;
    while (first < lines.count && !strstr(lines.items[first], "error: "))
        first++;
    bool is_from_linker = first + 1 >= lines.count;
    for (size_t i = is_from_linker ? 0 : first; i < lines.count && kept.count < ERROR_LINES_MAX;
         i++) {
        if (!is_from_linker && i > first && strstr(lines.items[i], "error: "))
            break;
        args_add(&kept, format("%.400s", lines.items[i]));
    }
    return lines_joined(kept, "");
}

/* The learner is blamed only if the compiler can still build a program of ours. */
static bool fail_to_compile(struct job *job, const struct process *run) {
    machine_require_room();
    struct args words = compiler_for(job->build->answer.exercise, job->sanitizer);
    args_add_all(&words, ARGS(CHECKOUT "/tests/tools/exercise/engine/probe.c", "-o",
                              format("%s/probe", job->folder)));
    run_our_tool(job->folder, words);
    job->build->build_error = format("It does not compile.\n%s", first_error(run->err.data));
    return false;
}

/* ---- Compiling ---- */

/* The copy is compiled away from the learner's folder, so a header is always the original. Returns
 * NULL, or what is wrong with the file. */
static const char *copy_source(const char *path, const char *copy) {
    struct stat info;
    if (lstat(path, &info) < 0 || access(path, R_OK) < 0)
        return format("%s: %s\n", path, strerror(errno));
    if (!S_ISREG(info.st_mode) || info.st_size > MIB)
        return format("%s: not a regular file of at most 1 MiB\n", path);
    const char *text = read_text(path);
    if (!text)
        return format("%s: it holds NUL bytes; save it as UTF-8 text\n", path);
    const char *name = replaced(replaced(path, "\\", "\\\\"), "\"", "\\\"");
    name = replaced(replaced(name, "\n", "?"), "\r", "?");
    write_text_file(copy, format("#line 1 \"%s\"\n%s\n", name, text));
    return NULL;
}

/* `list` is what the compiler says that a file is made of. The file itself is one .c in it. */
static bool includes_other_source(const char *list) {
    const char *text = file_exists(list) ? replaced(file_text(list), "\n", " ") : "";
    return occurrences(text, ".c ") > 1;
}

static bool compile_file(struct job *job, const struct exercise *exercise, const char *path,
                         const char *object, struct args renames) {
    struct build *build = job->build;
    const char *copy = format("%s.c", object), *includes = format("%s.d", object);
    if ((build->build_error = copy_source(path, copy)))
        return false;
    struct args words = compiler_for(exercise, job->sanitizer);
    args_add_all(&words, recipe_values(exercise, "flag").items);
    if (job->sanitizer == WITH_EXPLORER)
        args_add_all(&words, recipe_values(exercise, "explore_flag").items);
    else if (is_probed(job))
        args_add_all(&words, recipe_values(exercise, "check_flag").items);
    args_add_all(&words, renames.items);
    args_add_all(&words, ARGS("-c", copy, "-o", object, "-MMD", "-MF", includes));
    struct process *run = run_tool(job->folder, words);
    if (includes_other_source(includes)) {
        build->build_error = "It includes the solution, or some other .c file.\n";
        return false;
    }
    if (run->exit_code != 0)
        return fail_to_compile(job, run);
    struct args said = lines_of(run->err.data);
    bool is_first = build->made.count == 0 && renames.count == 0;
    for (size_t i = 0; i < said.count && is_first && exercise == build->answer.exercise; i++) {
        if (strstr(said.items[i], "warning: "))
            args_add(&build->warnings, format("%.400s", said.items[i]));
    }
    process_forget_output(run);
    return true;
}

/* The functions and variables that these object files define and do not keep static. */
static struct args public_names(const struct job *job, struct args objects) {
    struct args words = recipe_values(job->build->answer.exercise, "nm"), names = {0};
    args_add_all(&words, ARGS("-g", "-P"));
    args_add_all(&words, objects.items);
    struct args lines = lines_of(run_our_tool(job->folder, words));
    for (size_t i = 0; i < lines.count; i++) {
        struct args fields = words_of(lines.items[i]);
        if (fields.count < 3 || !strchr("BCDGRSTVW", *fields.items[1]) || fields.items[1][1])
            continue;
        const char *name = fields.items[0] + strlen(SYMBOL_PREFIX);
        if (!starts_with(name, "__") && !name[strspn(name, NAME_LETTERS)])
            args_add(&names, name);
    }
    return names;
}

/* A helper that is not static could take the place of one of ours, or of libc's, with the same
 * name. So every name that the starter does not define gets a prefix. */
static struct args renames_for(const struct job *job, const struct exercise *exercise,
                               struct args objects) {
    struct args wanted = public_names(job, recipe_values(exercise, "starter"));
    struct args defined = public_names(job, objects), renames = {0};
    if (recipe_value(exercise, "own_main"))
        args_add(&wanted, "main");
    for (size_t i = 0; i < defined.count; i++) {
        const char *name = defined.items[i];
        if (!is_listed(wanted, name))
            args_add(&renames,
                     format("-D%s=your_%s_%s", name, replaced(exercise->id, ".", "_"), name));
    }
    return renames;
}

/* ---- Taking the reference's place ---- */

static bool is_object_of(const char *object, const char *source) {
    return ends_with(object, format("/%s.o", source));
}

static bool has_object_of(struct args objects, const char *source) {
    for (size_t i = 0; i < objects.count; i++) {
        if (is_object_of(objects.items[i], source))
            return true;
    }
    return false;
}

static struct args without_replaced(struct args objects, const struct exercise *exercise) {
    struct args sources = recipe_values(exercise, "replaces"), kept = {0};
    for (size_t i = 0; i < objects.count; i++) {
        bool is_replaced = false;
        for (size_t k = 0; k < sources.count; k++)
            is_replaced |= is_object_of(objects.items[i], sources.items[k]);
        if (!is_replaced)
            args_add(&kept, objects.items[i]);
    }
    return kept;
}

static struct args all_objects(const struct exercise *owner, const char *program) {
    struct args objects = recipe_values(owner, format("%s.object", program));
    args_add_all(&objects, recipe_values(owner, format("%s.member", program)).items);
    return objects;
}

bool is_used_by(const struct exercise *lab, const struct exercise *owner, const char *program) {
    struct args objects = all_objects(owner, program);
    return without_replaced(objects, lab).count < objects.count;
}

/* A program may have no use for a file: mini.c needs lab 2's selector, and not its fetcher. */
static bool is_file_wanted(const struct job *job, const struct exercise *lab, const char *file) {
    const struct exercise *owner = job->build->answer.exercise;
    struct args sources = recipe_values(lab, "replaces");
    for (size_t i = 0; i < sources.count && job->build->is_for_run; i++) {
        if (ends_with(sources.items[i], format("/%s", file)))
            return has_object_of(all_objects(owner, job->name), sources.items[i]);
    }
    return true;
}

/* Compiles an answer, and adds its object files to `linked`. */
static bool add_answer(struct job *job, const struct answer *answer, struct args *linked) {
    const struct exercise *exercise = answer->exercise;
    struct args paths = {0}, objects = {0};
    for (size_t i = 0; i < exercise->files.count; i++) {
        if (!is_file_wanted(job, exercise, exercise->files.items[i]))
            continue;
        const char *object = format("%s/%s-%zu.o", job->folder, exercise->id, i);
        if (!compile_file(job, exercise, answer->paths.items[i], object, (struct args){0}))
            return false;
        args_add(&paths, answer->paths.items[i]);
        args_add(&objects, object);
    }
    struct args renames = renames_for(job, exercise, objects);
    for (size_t i = 0; i < paths.count && renames.count > 0; i++) {
        if (!compile_file(job, exercise, paths.items[i], objects.items[i], renames))
            return false;
    }
    args_add_all(linked, objects.items);
    if (strcmp(job->name, THE_CHECK) != 0) /* the check's own objects include them */
        args_add_all(linked, recipe_values(exercise, "given").items);
    return true;
}

/* ---- Linking ---- */

static struct job begin_job(struct build *build, const char *name, enum sanitizer sanitizer) {
    static const char *const folders[] = {"plain", "asan", "tsan", "explorer"};
    return (struct job){build, name,
                        make_folder(format("%s/%s-%s", build->folder, name, folders[sanitizer])),
                        sanitizer};
}

/* The job's "object" or "member" files, less those that the answers replace. */
static struct args reference_files(const struct job *job, const char *kind) {
    const char *key =
        format("%s%s.%s", job->name, job->sanitizer == WITH_TSAN ? "_tsan" : "", kind);
    struct args files = recipe_values(job->build->answer.exercise, key);
    for (const struct answer *answer = &job->build->answer; answer; answer = answer->earlier)
        files = without_replaced(files, answer->exercise);
    return files;
}

/* The command that links the job's objects and these. */
static struct args link_command(const struct job *job, struct args linked, const char *program) {
    const struct exercise *exercise = job->build->answer.exercise;
    const char *archive = format("%s/reference.a", job->folder);
    struct args words = recipe_values(exercise, "ar");
    args_add_all(&words, ARGS("qcs", archive));
    args_add_all(&words, reference_files(job, "member").items);
    unlink(archive);
    run_our_tool(job->folder, words);

    words = compiler_for(exercise, job->sanitizer);
    args_add_all(&words, recipe_values(exercise, "link_flag").items);
    args_add_all(&words, linked.items);
    args_add_all(&words, reference_files(job, "object").items);
    if (job->sanitizer == WITH_ASAN && !has_leak_sanitizer())
        args_add_all(&words, ARGS(recipe_value(exercise, "leak_finder"), "-ldl"));
    args_add_all(&words, ARGS(archive, "-lm", "-o", program));
    return words;
}

const char *build_starter_check(const struct exercise *exercise) {
    machine_find_room();
    const char *folder = make_folder(temp_path(format("starter-%s", exercise->id)));
    struct build build = {.answer.exercise = exercise, .folder = folder};
    struct job job = begin_job(&build, THE_CHECK, NO_SANITIZER);
    struct args linked = {0};
    if (!recipe_value(exercise, "own_main"))
        linked = recipe_values(exercise, "starter");
    const char *program = format("%s/" THE_CHECK, job.folder);
    if (!file_exists(program))
        run_our_tool(job.folder, link_command(&job, linked, program));
    return program;
}

/* The program gets its name last, by a rename, because an older build of it may be running. */
const char *build_program(struct build *build, const char *name, enum sanitizer sanitizer) {
    struct job job = begin_job(build, name, sanitizer);
    const char *program = format("%s/%s", job.folder, name), *draft = format("%s.new", program);
    if (is_listed(build->made, program))
        return program;
    struct args linked = {0};
    if (is_probed(&job))
        linked = recipe_values(build->answer.exercise, "check_object");
    for (const struct answer *answer = &build->answer; answer; answer = answer->earlier) {
        if (!add_answer(&job, answer, &linked))
            return NULL;
    }
    struct process *run = run_tool(job.folder, link_command(&job, linked, draft));
    if (run->exit_code != 0) {
        fail_to_compile(&job, run);
        if (strstr(run->err.data, "`main'") || strstr(run->err.data, "\"_main\""))
            build->build_error = "It has no function named main yet.\n";
        return NULL;
    }
    must(rename(draft, program) == 0, "rename");
    args_add(&build->made, program);
    return program;
}
