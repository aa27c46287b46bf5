/* What outlasts a nest: the machine, the assembled programs, and the report on all the loops.
 *
 * The process has one ledger. It is opened on first use, from PIXMESH_MACHINE, PIXMESH_MESH and
 * PIXMESH_REPORT, and an exit handler writes its report. */
#include "isa/assembly.h"
#include "runtime/guest.h"
#include "runtime/machine_file.h"
#include "runtime/nest/nest.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { EXIT_BAD_USAGE = 2 };

/* All the runs of one loop in the source. */
typedef struct {
    char *file;
    int line;
    bool is_resident;
    int leader; /* the line of the loop with which it runs, and which has its cycles; or 0 */
    uint64_t runs, host_runs;
    char *reason; /* for the first of the host's */
    px_totals totals;
} account;

typedef struct {
    const char *assembly;
    px_program *program;
} assembled;

static struct {
    pthread_mutex_t lock;
    pid_t owner;
    px_machine machine;
    const char *report_path; /* NULL for a summary on standard error */
    PX_VECTOR(assembled) programs;
    PX_VECTOR(account) accounts;
} ledger = {PTHREAD_MUTEX_INITIALIZER};

/* NULL if the variable is unset or empty. */
static const char *setting(const char *name) {
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

static json_t *account_report(const account *a) {
    json_t *loop =
        json_pack("{s:o, s:i, s:b, s:I, s:I, s:o*}", "file", px_json_text(a->file), "line", a->line,
                  "resident", a->is_resident, "runs", (json_int_t)a->runs, "host_runs",
                  (json_int_t)a->host_runs, "reason", a->reason ? px_json_text(a->reason) : NULL);
    px_report_totals(loop, &a->totals, &ledger.machine);
    if (a->leader)
        json_object_set_new(loop, "runs_with", json_integer(a->leader));
    return loop;
}

static bool print_report(const char *text, px_error *error) {
    return (puts(text) != EOF && fflush(stdout) == 0) ||
           px_fail(error, "cannot write the report to standard output: %s", strerror(errno));
}

static bool save_report(const char *text, px_error *error) {
    px_draft draft = {0};
    bool ok = px_draft_open(&draft, ledger.report_path, error);
    if (ok) {
        fprintf(draft.stream, "%s\n", text);
        ok = px_draft_close(&draft, error) && px_draft_publish(&draft, error);
    }
    px_draft_release(&draft);
    return ok;
}

static bool write_report(const px_totals *all) {
    const char *program = ledger.accounts.count ? ledger.accounts.items[0].file : "";
    json_t *report = px_new_report(program, &ledger.machine);
    json_t *loops = json_array();
    px_report_totals(report, all, &ledger.machine);
    for (size_t i = 0; i < ledger.accounts.count; i++)
        json_array_append_new(loops, account_report(&ledger.accounts.items[i]));
    json_object_set_new(report, "loops", loops);

    char *text = px_finish_report(report, all);
    json_decref(report);

    px_error error;
    bool ok;
    if (!text)
        ok = px_out_of_memory(&error);
    else if (strcmp(ledger.report_path, "-") == 0)
        ok = print_report(text, &error);
    else
        ok = save_report(text, &error);
    free(text);

    if (!ok)
        fprintf(stderr, "pixmesh: %s\n", error.text);
    return ok;
}

static const char *times(uint64_t count, char buffer[32]) {
    snprintf(buffer, 32, "%" PRIu64 " times", count);
    return count == 1 ? "once" : buffer;
}

static void print_summary(const px_totals *all) {
    char buffer[32];
    fflush(stdout);

    for (size_t i = 0; i < ledger.accounts.count; i++) {
        const account *a = &ledger.accounts.items[i];
        if (a->leader)
            fprintf(stderr, "pixmesh: %s:%d: ran %s, together with the loop at line %d\n", a->file,
                    a->line, times(a->runs, buffer), a->leader);
        else if (a->runs)
            fprintf(stderr, "pixmesh: %s:%d: ran %s on a %dx%d mesh, in %" PRIu64 " cycles\n",
                    a->file, a->line, times(a->runs, buffer), a->totals.mesh.width,
                    a->totals.mesh.height, a->totals.counters.total);
        if (a->host_runs)
            fprintf(stderr, "pixmesh: %s:%d: ran %s on the host: %s\n", a->file, a->line,
                    times(a->host_runs, buffer), a->reason ? a->reason : "");
    }

    fprintf(stderr, "pixmesh: %" PRIu64 " cycles in all", all->counters.total);
    for (px_cause cause = 0; cause < PX_CAUSE_COUNT; cause++)
        fprintf(stderr, "%s %" PRIu64 " %s", cause ? "," : ":", all->counters.cycles[cause],
                px_cause_names[cause]);
    fprintf(stderr, "; %" PRIu64 " moves\n", all->counters.moves);
}

static bool report_totals(void) {
    PX_AS_GUEST;
    px_totals all = {.mesh = ledger.machine.mesh};
    for (size_t i = 0; i < ledger.accounts.count; i++)
        px_sum_totals(&all, &ledger.accounts.items[i].totals);

    if (ledger.report_path)
        return write_report(&all);
    print_summary(&all);
    return true;
}

/* Nothing is freed, since another thread or a later exit handler may still run a nest. */
static void close_ledger(int status, void *unused) {
    (void)unused;
    if (px_is_forked_child())
        return;

    pthread_mutex_lock(&ledger.lock);
    bool is_reported = report_totals();
    pthread_mutex_unlock(&ledger.lock);

    /* When a handler calls exit, glibc goes on with the other handlers and flushes the streams, and
     * only the status changes. _exit would lose all that. */
    bool would_succeed = (status & 0xFF) == EXIT_SUCCESS;
    if (!is_reported && would_succeed)
        exit(EXIT_FAILURE);
}

static bool read_machine(px_error *error) {
    PX_AS_GUEST;
    const char *name = setting("PIXMESH_MACHINE");
    if (!px_machine_load(name ? name : "default", &ledger.machine, error))
        return false;
    return !ledger.machine.stream.interval ||
           px_fail(error, "translated loops need a mesh, not the stream machine");
}

static bool read_mesh(px_error *error) {
    static const px_parameter mesh = {"mesh", PX_PARAMETER_SIZE, "WxH"};
    px_argument argument;
    if (!px_parse_argument(&mesh, setting("PIXMESH_MESH"), &argument, error))
        return false;
    ledger.machine.mesh = argument.given ? argument.size : ledger.machine.mesh;
    return true;
}

static bool check_cpu(px_error *error) {
    px_vector_level level;
    return px_allowed_vector_level(&level, error);
}

static bool try_report(px_error *error) {
    const char *path = ledger.report_path = setting("PIXMESH_REPORT");
    if (!path || strcmp(path, "-") == 0)
        return true;

    /* The path is made absolute now, in case the program changes its folder. */
    px_text absolute = {0};
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    px_text_add(&absolute, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
    ledger.report_path = px_text_finish(&absolute);

    /* A bad path should stop the program before its work. But a pipe's reader would take the trial
     * for the report. */
    struct stat kind;
    bool is_pipe = stat(path, &kind) == 0 && S_ISFIFO(kind.st_mode);
    px_draft trial = {0};
    bool ok = is_pipe || px_draft_open(&trial, path, error);
    px_draft_release(&trial);
    return ok;
}

static void open_ledger(void) {
    static const struct {
        const char *variable;
        bool (*read)(px_error *);
    } steps[] = {{"PIXMESH_MACHINE", read_machine},
                 {"PIXMESH_MESH", read_mesh},
                 {"PIXMESH_CPU", check_cpu},
                 {"PIXMESH_REPORT", try_report}};

    int users_errno = errno;
    for (size_t i = 0; i < PX_COUNT(steps); i++) {
        px_error error;
        if (!steps[i].read(&error)) {
            fprintf(stderr, "pixmesh: error: %s: %s\n", steps[i].variable, error.message);
            exit(EXIT_BAD_USAGE);
        }
    }

    ledger.owner = getpid();
    on_exit(close_ledger, NULL);
    errno = users_errno;
}

void px_nest_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_ledger);
}

bool px_is_forked_child(void) {
    px_nest_start();
    return getpid() != ledger.owner;
}

const px_machine *px_nest_machine(void) {
    return &ledger.machine;
}

/* The text lasts as long as the process, so its address is enough to know it by. */
static const px_program *find_or_assemble(const char *assembly, px_error *error) {
    for (size_t i = 0; i < ledger.programs.count; i++)
        if (ledger.programs.items[i].assembly == assembly)
            return ledger.programs.items[i].program;

    px_program *program = px_assemble((px_source){"its program", assembly}, strlen(assembly),
                                      (px_settings){0}, error);
    if (!program || PX_PUSH(ledger.programs, ((assembled){assembly, program})))
        return program;
    px_program_free(program);
    px_raise(error, PX_ERROR_INPUT, "out of memory");
    return NULL;
}

const px_program *px_nest_program(const char *assembly, px_error *error) {
    pthread_mutex_lock(&ledger.lock);
    const px_program *program = find_or_assemble(assembly, error);
    pthread_mutex_unlock(&ledger.lock);
    return program;
}

/* Opens one if the loop has none. NULL if memory ran out. */
static account *account_of(const px_nest *nest, int line, int leader) {
    bool is_resident = nest->flags & PX_NEST_RESIDENT;
    for (size_t i = 0; i < ledger.accounts.count; i++) {
        account *a = &ledger.accounts.items[i];
        if (a->line == line && a->leader == leader && a->is_resident == is_resident &&
            strcmp(a->file, nest->file) == 0)
            return a;
    }

    account fresh = {strdup(nest->file), line, is_resident, leader};
    if (fresh.file && PX_PUSH(ledger.accounts, fresh))
        return &ledger.accounts.items[ledger.accounts.count - 1];
    free(fresh.file);
    return NULL;
}

/* Cycles that were spent on an attempt that failed are left out, as its results are. */
void px_nest_record(const px_nest *nest) {
    if (nest->is_empty)
        return;

    pthread_mutex_lock(&ledger.lock);
    account *a = account_of(nest, nest->line, 0);
    if (a && nest->why.kind) {
        a->host_runs++;
        if (!a->reason)
            a->reason = strdup(nest->why.message);
    } else if (a) {
        a->runs++;
        px_sum_totals(&a->totals, &nest->totals);
    }

    PX_EACH(line, nest->followers) {
        account *follower = account_of(nest, *line, nest->line);
        if (follower) {
            follower->runs++;
            follower->totals.mesh = nest->totals.mesh;
        }
    }
    pthread_mutex_unlock(&ledger.lock);
}
