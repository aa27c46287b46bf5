/* pixmesh claims: runs the resampling study, and writes its page, table and figures to a folder. */
#include "study/claims/claims.h"
#include "cli/cli.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { OUTPUT, MACHINE, LARGEST, THREADS };

static const char *const sides[] = {"64", "128", "256", "512", "1024", NULL};

static const px_parameter options[] = {
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "DIR",
                .summary = "the folder for index.html, runs.csv and the figures"},
    [MACHINE] = {"machine", PX_PARAMETER_TEXT, "NAME|FILE", "default",
                 "a preset, or a JSON description"},
    [LARGEST] = {"largest", PX_PARAMETER_CHOICE, "SIDE", "256", "the largest mesh to run",
                 .choices = sides},
    [THREADS] = {"threads", PX_PARAMETER_INTEGER, "N", NULL,
                 "runs at once; one for each core if absent", .least = 1, .most = 1024},
    {0},
};

enum { PAGE = PX_FIGURE_COUNT, TABLE, FILE_COUNT };

typedef struct {
    char *paths[FILE_COUNT];
    FILE *streams[FILE_COUNT];
} folder;

/* Makes each folder on the way to a file, like `mkdir -p`. */
static bool make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool exists = mkdir(path, 0777) == 0 || errno == EEXIST;
        *slash = '/';
        if (!exists)
            return false;
    }
    return true;
}

static bool open_folder(const char *name, folder *f, px_error *error) {
    static const char *const others[] = {[PAGE] = "index.html", [TABLE] = "runs.csv"};
    for (int i = 0; i < FILE_COUNT; i++) {
        px_text path = {0};
        px_text_add(&path, "%s/%s", name, i < PX_FIGURE_COUNT ? px_figures[i].name : others[i]);
        f->paths[i] = px_text_finish(&path);
        if (!f->paths[i] || !make_folders(f->paths[i]))
            return px_fail(error, "cannot make the folder %s: %s", name, strerror(errno));

        f->streams[i] = px_begin_output(f->paths[i], error);
        if (!f->streams[i])
            return false;
    }
    return true;
}

static bool write_all(const px_claims *study, const folder *f, px_error *error) {
    for (int i = 0; i < PX_FIGURE_COUNT; i++)
        if (!px_write_figure(study, &px_figures[i], f->streams[i], error))
            return false;
    return px_claims_write_table(study, f->streams[TABLE], error) &&
           px_claims_write_page(study, px_job_open, f->streams[PAGE], error) &&
           px_publish_outputs(error);
}

static void print_paragraphs(const px_claims *study, px_statement *statement) {
    for (int i = 0; i < PX_VERDICT_COUNT; i++) {
        char *words = statement(study, i);
        printf("%s\n\n", words ? words : "");
        free(words);
    }
}

static bool claims(px_command_line *line, px_error *error) {
    static _Atomic uint64_t finished;
    if (!px_option(line, OUTPUT) || !*px_option(line, OUTPUT))
        return px_misuse(error, "claims needs a folder to write to: -o DIR");

    px_laboratory lab = {px_job_open, .workers = px_option_value(line, options, THREADS).integer,
                         .finished = &finished};
    px_claims study = {0};
    folder f = {0};
    int largest = 64 << px_option_value(line, options, LARGEST).integer; /* `sides` double */
    const char *machine = px_option_value(line, options, MACHINE).text;
    bool ok = px_claims_plan(&study, machine, largest, error) &&
              open_folder(px_option(line, OUTPUT), &f, error);

    px_progress_count("running", &finished, study.experiments.count);
    ok = ok && px_claims_run(&study, &lab, error) && write_all(&study, &f, error);
    px_progress_hide();

    if (ok) {
        print_paragraphs(&study, px_state_verdict);
        print_paragraphs(&study, px_state_finding);
        printf("The study is in %s\n", f.paths[PAGE]);
    }

    px_discard_outputs();
    for (int i = 0; i < FILE_COUNT; i++)
        free(f.paths[i]);
    px_claims_free(&study);
    return ok;
}

const px_command px_command_claims = {
    "  pixmesh claims -o study\n"
    "  pixmesh claims --machine mpp --largest 128 -o mpp-study\n",
    options,
    .takes_no_program = true,
    .run = claims,
};
