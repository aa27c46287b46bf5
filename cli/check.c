/* pixmesh check: a program's errors, or for a C file what becomes of each loop, and why. */
#include "cli/translation.h"

enum { JSON = PX_TRANSLATION_OPTIONS, FIX };

static const px_parameter options[] = {
    PX_CHOICE_OF_TRANSLATION,
    PX_CHOICE_OF_DIALECT,
    [JSON] = {"json", PX_PARAMETER_TEXT, "FILE",
              .summary = "write the verdicts as JSON; - is standard output"},
    [FIX] = {"fix", PX_PARAMETER_FLAG,
             .summary = "mend a pipeline's errors, where one fix is likeliest"},
    {0},
};

static bool is_translated(const px_decision *d) {
    return d->fate == PX_REPLACED && !d->replacement.leaves_loop_alone;
}

static const char *const verdict_names[] = {[PX_PARALLEL] = "parallel",
                                            [PX_PRIVATIZED] = "privatized",
                                            [PX_REDUCTION] = "reduction",
                                            [PX_SERIAL] = "serial",
                                            [PX_UNSUPPORTED] = "unsupported"};

static const char *where_it_runs(const px_translation *t, const px_decision *d) {
    static const char *const fates[] = {[PX_STAYS] = "host",
                                        [PX_REPLACED] = "host",
                                        [PX_ENCLOSES] = "resident",
                                        [PX_SWALLOWED] = "inner"};
    return is_translated(d) ? t->target->name : fates[d->fate];
}

static const char *reason_of(px_arena *arena, const px_decision *d) {
    if (!d->reshaping)
        return d->verdict.reason.text;
    return px_sprint(arena, "%s; %s%s", d->verdict.reason.text,
                     d->verdict.kind == PX_SERIAL ? "but " : "", d->reshaping);
}

/* How the data of each access travels on the target. */
static px_remarks routes_of(const px_decision *d) {
    bool has_routes = d->fate == PX_REPLACED || d->fate == PX_ENCLOSES;
    return has_routes ? d->replacement.routes : (px_remarks){0};
}

static json_t *routes_as_json(px_remarks routes) {
    json_t *accesses = json_array();
    PX_EACH(route, routes)
        json_array_append_new(accesses, json_pack("{s:i, s:o}", "line", route->position.line,
                                                  "route", px_json_text(route->text)));
    return accesses;
}

static void print_routes(px_remarks routes) {
    PX_EACH(route, routes)
        printf("    line %d: %s\n", route->position.line, route->text);
}

static json_t *loop_as_json(const px_translation *t, const px_decision *d, const char *reason) {
    return json_pack("{s:i, s:i, s:s, s:o, s:s, s:o}", "line", d->site->position.line, "column",
                     d->site->position.column, "verdict", verdict_names[d->verdict.kind], "reason",
                     px_json_text(reason), "runs", where_it_runs(t, d), "accesses",
                     routes_as_json(routes_of(d)));
}

static void print_loop(const px_translation *t, const px_decision *d, const char *reason) {
    px_source source = t->file.source;
    const px_verdict *v = &d->verdict;
    printf("%s:%d:%d: %s: %s\n", source.name, d->site->position.line, d->site->position.column,
           verdict_names[v->kind], reason);

    /* An error gets these notes later, on standard error. */
    if (v->kind >= PX_SERIAL && !px_is_an_error(d)) {
        const char *text = v->kind == PX_SERIAL ? "the access is here" : "that is here";
        px_print_remark(stdout, source, "note", (px_remark){v->reason.position, text});
        if (v->other_end.text)
            px_print_remark(stdout, source, "note", v->other_end);
    }

    const char *refusal = d->replacement.refusal.text;
    if (is_translated(d))
        printf("    It is translated for the target %s.\n", t->target->name);
    else if (d->fate == PX_ENCLOSES)
        printf("    Its arrays stay on the target from trip to trip.\n");
    else if (d->fate == PX_STAYS && refusal && refusal != v->reason.text)
        printf("    Its arrays do not stay on the target from trip to trip: %s.\n", refusal);
    else if (d->fate == PX_STAYS && v->kind < PX_SERIAL)
        printf("    It is not marked; add #pragma mesh parallel, or use --auto.\n");

    print_routes(routes_of(d));
}

static json_t *trial_as_json(const px_filter_trial *trial) {
    return json_pack("{s:o?, s:o}", "refusal", trial->refusal ? px_json_text(trial->refusal) : NULL,
                     "accesses", routes_as_json(trial->routes));
}

static void print_trial(const px_translation *t) {
    printf("That is for pixmesh cc. For pixmesh run, on a %dx%d image with any options at %d:\n",
           PX_TRIAL_SIDE, PX_TRIAL_SIDE, PX_TRIAL_OPTION);
    if (t->trial.refusal)
        printf("    %s\n", t->trial.refusal);
    else if (!t->trial.routes.count)
        printf("    No loop is spread over the PEs.\n");
    print_routes(t->trial.routes);
}

/* When the JSON goes to standard output, nothing else does. */
static bool report_loops(px_arena *arena, const px_translation *t, FILE *json, px_error *error) {
    if (json != stdout && t->loops.count == 0)
        printf("%s has no for loop\n", t->file.source.name);

    json_t *loops = json_array();
    PX_EACH(d, t->loops) {
        const char *reason = reason_of(arena, d);
        json_array_append_new(loops, loop_as_json(t, d, reason));
        if (json != stdout)
            print_loop(t, d, reason);
    }
    bool is_image_function = t->trial.arena;
    if (is_image_function && json != stdout)
        print_trial(t);
    px_print_json(json_pack("{s:i, s:o, s:o*}", "schema", PX_CHECK_SCHEMA, "loops", loops, "run",
                            is_image_function ? trial_as_json(&t->trial) : NULL),
                  json);

    fflush(stdout); /* so that the errors follow it on a terminal */
    return px_publish_outputs(error) && px_report_refusals(t, false, error);
}

/* A kernel has no errors if it opens. */
static bool check_program(px_command_line *line, FILE *json, px_error *error) {
    line->job = px_open_program(line->inputs.items[0], error);
    if (!line->job)
        return false;

    if (json)
        fprintf(json, "{\"schema\": %d, \"loops\": []}\n", PX_CHECK_SCHEMA);
    if (json != stdout)
        printf("%s: no errors\n", line->inputs.items[0]);
    return px_publish_outputs(error);
}

static bool check(px_command_line *line, px_error *error) {
    const char *path = px_option(line, JSON);
    FILE *json = path ? px_begin_output(path, error) : NULL;
    if (path && !json)
        return false;

    /* px_translate_input refuses any other number of files than one. */
    const char *extension = line->inputs.count == 1 ? px_extension(line->inputs.items[0]) : "c";
    bool fixes = px_option_value(line, options, FIX).integer;
    if (px_same_name(extension, "pipe"))
        return px_check_pipeline(&line->arena, line->inputs.items[0], fixes, json, error);
    if (fixes)
        return px_misuse(error, "--fix is for one .pipe file");
    if (px_same_name(extension, "pxs"))
        return px_check_assembly_file(line, json, error);
    if (!px_same_name(extension, "c"))
        return check_program(line, json, error);

    px_translation t;
    bool ok = px_translate_input(line, options, true, &t, error) &&
              report_loops(&line->arena, &t, json, error);
    px_arena_free(&t.arena);
    return ok;
}

const px_command px_command_check = {
    "  pixmesh check examples/blur.pxs\n"
    "  pixmesh check examples/loops/heat.c\n"
    "  pixmesh check mine.c --auto --json -\n",
    options,
    .takes_no_program = true,
    .takes_inputs = true,
    .run = check,
};
