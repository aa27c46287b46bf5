/* Finds libpixmesh, keeps temporary files, and runs cc and nvcc as child processes. */
#include "cli/toolchain/compiler.h"

#include "io/file.h"
#include "io/module.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern char **environ;

enum { LONGEST_LOG = 1 << 20 };

static volatile sig_atomic_t interruption;

static const char *from_environment(const char *variable, const char *usual) {
    const char *name = getenv(variable);
    return name && *name ? name : usual;
}

static const char *find_headers(px_arena *arena, const char *libraries) {
    static const char *const ways[] = {PX_LIBRARIES_TO_HEADERS,
                                       "../include" /* in the build tree */};
    for (size_t i = 0; i < PX_COUNT(ways); i++)
        if (access(px_sprint(arena, "%s/%s/pixmesh_nest.h", libraries, ways[i]), R_OK) == 0)
            return px_sprint(arena, "%s/%s", libraries, ways[i]);
    return NULL;
}

bool px_toolchain_open(px_toolchain *tools, px_error *error) {
    char folder[PATH_MAX];
    if (px_find_library_folder("libpixmesh.so", folder)) {
        tools->libraries = px_sprint(&tools->arena, "%s", folder);
        tools->headers = find_headers(&tools->arena, folder);
    }
    return tools->headers ||
           px_fail(error, "libpixmesh.so and pixmesh_nest.h are not where this pixmesh was built "
                          "or installed");
}

const char *px_temporary_path(px_toolchain *tools, const char *like, px_error *error) {
    const char *home = from_environment("TMPDIR", "/tmp");
    char *folder = (char *)px_sprint(&tools->arena, "%s/pixmesh-XXXXXX", home);
    if (!mkdtemp(folder)) {
        px_raise(error, PX_ERROR_INPUT, "cannot make a folder in %s: %s", home, strerror(errno));
        return NULL;
    }

    px_add_words(tools, &tools->folders, folder, NULL);
    return px_sprint(&tools->arena, "%s/%s", folder,
                     basename((char *)px_sprint(&tools->arena, "%s", like)));
}

const char *px_write_temporary(px_toolchain *tools, const char *like, const char *text,
                               px_error *error) {
    const char *path = px_temporary_path(tools, like, error);
    if (!path)
        return NULL;

    px_draft draft = {0};
    bool ok = px_draft_open(&draft, path, error);
    if (ok)
        fputs(text, draft.stream);
    ok = ok && px_draft_close(&draft, error) && px_draft_publish(&draft, error);
    px_draft_release(&draft);
    return ok ? path : NULL;
}

/* Flags such as --coverage have the compiler leave more than it was asked for. */
static void remove_folder(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder))
        unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
    rmdir(path);
}

void px_toolchain_clear(px_toolchain *tools) {
    while (tools->folders.count)
        remove_folder(tools->folders.items[--tools->folders.count]);

    int pending = interruption;
    interruption = 0; /* a program that uses the library may well go on */
    if (pending)
        raise(pending);
}

void px_add_words(px_toolchain *tools, px_words *words, ...) {
    va_list more;
    va_start(more, words);
    for (const char *word = va_arg(more, const char *); word; word = va_arg(more, const char *))
        PX_ADD(&tools->arena, *words, word);
    va_end(more);
}

void px_add_all(px_toolchain *tools, px_words *words, px_words more) {
    PX_EACH(word, more)
        PX_ADD(&tools->arena, *words, *word);
}

/* Ctrl-C ends the compiler, and takes effect here once the temporary files are removed. */
static void put_off_interruption(int number) {
    interruption = number;
}

/* Waits for it, and destroys `streams`. Gives 0, or the number of an error. */
static int spawn(const char *program, px_words arguments, posix_spawn_file_actions_t *streams,
                 int *status) {
    const char **words = calloc(arguments.count + 2, sizeof *words);
    int failure = words ? 0 : ENOMEM;
    for (size_t i = 0; words && i <= arguments.count; i++)
        words[i] = i ? arguments.items[i - 1] : program;

    struct sigaction before;
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = put_off_interruption, .sa_flags = SA_RESTART},
              &before);
    pid_t child;
    if (!failure)
        failure = posix_spawnp(&child, program, streams, NULL, (char **)words, environ);
    if (!failure && waitpid(child, status, 0) < 0)
        failure = errno;
    sigaction(SIGINT, &before, NULL);

    posix_spawn_file_actions_destroy(streams);
    free(words);
    return failure;
}

/* With a log, the tool has no input, and all that it prints goes to that file. */
static bool run_tool(const char *tool, const char *advice, px_words arguments, const char *log,
                     px_error *error) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (log) {
        posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, log, O_WRONLY | O_CREAT, 0600);
        posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
    }

    int status = 0;
    int failure = spawn(tool, arguments, &streams, &status);
    if (failure)
        return px_fail(error, "cannot start %s: %s; %s", tool, strerror(failure), advice);
    return (status == 0 && !interruption) || px_fail(error, "%s failed", tool);
}

bool px_run_users_program(const char *path, px_words arguments, bool has_input, int *status,
                          px_error *error) {
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    if (!has_input)
        posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);

    int ending = 0;
    int failure = spawn(path, arguments, &streams, &ending);
    *status = WIFSIGNALED(ending) ? -WTERMSIG(ending) : WEXITSTATUS(ending);
    return !failure || px_fail(error, "cannot start the program: %s", strerror(failure));
}

bool px_run_compiler(px_words arguments, const char *log, px_error *error) {
    return run_tool(from_environment("PIXMESH_CC", "cc"), "PIXMESH_CC names another compiler",
                    arguments, log, error);
}

bool px_run_nvcc(px_words arguments, const char *log, px_error *error) {
    const char *advice = "this target needs the CUDA toolkit: put nvcc on the PATH or name it "
                         "in PIXMESH_NVCC, or use --target openmp";
    return run_tool(from_environment("PIXMESH_NVCC", "nvcc"), advice, arguments, log, error);
}

/* Only nvcc knows its toolkit's folders: what is on the PATH may be a script that starts it. So it
 * is asked how it would link a program, and answers with a line such as
 *
 *     #$ LIBRARIES=  "-L/usr/local/cuda/lib64/stubs" "-L/usr/local/cuda/lib64"
 */
bool px_add_cuda_runtime(px_toolchain *tools, px_words *words, px_error *error) {
    const char *log = px_temporary_path(tools, "nvcc.txt", error);
    px_words question = {(const char *[]){"--dryrun", "any.o"}, .count = 2};
    px_contents answer;
    if (!log || !px_run_nvcc(question, log, error) ||
        !px_read_file(log, LONGEST_LOG, &answer, error))
        return false;

    const char *setting = strstr(answer.bytes, "#$ LIBRARIES=");
    setting = setting ? px_sprint(&tools->arena, "%.*s", (int)strcspn(setting, "\n"), setting) : "";
    free(answer.bytes);

    for (const char *flag = strstr(setting, "-L"); flag; flag = strstr(flag, "-L")) {
        int length = (int)strcspn(flag, flag[-1] == '"' ? "\"" : " ");
        px_add_words(tools, words, px_sprint(&tools->arena, "%.*s", length, flag), NULL);
        flag += length;
    }
    px_add_words(tools, words, "-lcudart_static", "-lstdc++", "-ldl", "-lrt", "-lpthread", NULL);
    return true;
}
