/* pixmesh run: simulates a program, writes its outputs, and prints where the cycles went. */
#include "cli/against.h"
#include "io/clips/recorder.h"

enum { OUTPUT, JSON, AGAINST, PROFILE, TRACE, VIDEO, FRAMES };

static const px_parameter options[] = {
    [OUTPUT] = {"output", PX_PARAMETER_TEXT, "[NAME=]FILE",
                .summary = "write the main output, or a named one; may be repeated"},
    [JSON] = {"json", PX_PARAMETER_TEXT, "FILE",
              .summary = "write the report; - is standard output, which then holds nothing else"},
    [AGAINST] =
        {"against", PX_PARAMETER_TEXT, "PROGRAM|FILE",
         .summary =
             "compare the main output with that program's or that file; status 1 if they differ"},
    [PROFILE] = {"profile", PX_PARAMETER_FLAG,
                 .summary = "print the listing with cycles and PE activity, by line and by region"},
    [TRACE] = {"trace", PX_PARAMETER_TEXT, "FILE",
               .summary = "write a timeline for Perfetto, as JSON"},
    [VIDEO] = PX_VIDEO_OPTION,
    [FRAMES] = PX_FRAMES_OPTION,
    {0},
};

typedef struct {
    const char *name, *path;
    const px_format *format;
    FILE *stream;
    px_recorder recorder; /* with --video, in place of those two */
} output;

typedef PX_VECTOR(output) output_list;

/* What becomes of the job's results. */
typedef struct {
    output_list outputs;
    px_comparison marking;
} results;

static bool is_video(const px_command_line *line) {
    return px_option_value(line, options, VIDEO).integer;
}

static bool begin_picture(px_command_line *line, output *out, bool is_list, px_error *error) {
    out->format = px_format_for(out->path, is_list, error);
    out->stream = out->format ? px_begin_output_over(out->path, line->inputs, error) : NULL;
    return out->stream != NULL;
}

static bool begin_sequence(px_command_line *line, output *out, bool is_list, px_error *error) {
    px_recorder *recorder = &out->recorder;
    if (!px_recorder_choose(recorder, out->path, is_list, error))
        return false;

    if (recorder->writer)
        recorder->recording.stream = px_begin_output_over(out->path, line->inputs, error);
    else
        recorder->files = px_begin_numbered_output(&recorder->pattern, error);
    return recorder->recording.stream || recorder->files;
}

/* `request` is FILE or NAME=FILE. In "a/b=c.png" or "v1.2=x.png" the part before '=' is no name, so
 * the whole is a path. */
static bool request_output(px_command_line *line, const char *request, output_list *outputs,
                           px_error *error) {
    size_t length = strcspn(request, "=/.");
    bool is_named = request[length] == '=';
    const char *name = is_named ? px_sprint(&line->arena, "%.*s", (int)length, request) : NULL;
    int number = px_job_find_output(line->job, name, error);
    if (number < 0 && is_named)
        return px_misuse(error, "%s (a path with = in it can be written ./%s)", error->message,
                         request);
    if (number < 0)
        return false;

    const px_array *array = &line->job->outline->arrays.items[number];
    output out = {array->name, .path = is_named ? request + length + 1 : request};
    bool is_list = array->role == PX_ROLE_LIST;
    bool has_begun = is_video(line) ? begin_sequence(line, &out, is_list, error)
                                    : begin_picture(line, &out, is_list, error);
    PX_ADD(&line->arena, *outputs, out);
    return has_begun && px_job_want(line->job, out.name, error);
}

static void show_build(void *context, bool begins) {
    px_job *job = context;
    if (!begins) {
        px_progress_show("simulating", &job->progress, "cycles");
        return;
    }

    px_progress_hide();
    fprintf(stderr, "pixmesh: note: building this twin with Verilator; later runs reuse it\n");
    px_progress_show("building", NULL, NULL);
}

static bool write_outputs(const px_job *job, output_list outputs, px_error *error) {
    px_progress_show("writing", NULL, NULL);
    PX_EACH(out, outputs)
        if (!px_encode_image(out->format, px_job_output(job, out->name), out->stream, error))
            return false;
    px_progress_hide();

    PX_EACH(out, outputs) {
        const char *loss = px_format_loss(out->format, px_job_output(job, out->name));
        if (loss)
            fprintf(stderr, "pixmesh: note: %s: %s\n", out->path, loss);
    }
    return true;
}

static bool run_on_pictures(px_command_line *line, results *r, px_error *error) {
    if (!px_read_inputs(line, error) || !px_prepare_marking(&r->marking, line, error))
        return false;
    px_progress_show("simulating", &line->job->progress, "cycles");
    if (!px_job_run(line->job, error))
        return false;

    px_mark_picture(&r->marking, line->job);
    return write_outputs(line->job, r->outputs, error);
}

static _Atomic uint64_t frames_done;

static bool record_frame(void *context, const px_feed *feed, px_error *error) {
    results *r = context;
    PX_EACH(out, r->outputs)
        if (!px_recorder_add(&out->recorder, px_job_output(feed->job, out->name),
                             px_feed_rate(feed), error))
            return false;
    frames_done++;
    return px_mark_frame(&r->marking, feed->job, error);
}

static bool run_on_clips(px_job *job, const px_footage *footage, px_feed *feed, results *r,
                         px_error *error) {
    px_progress_show("simulating", &frames_done, "frames");
    bool ok = px_feed_open(feed, footage, job, error) &&
              px_prepare_marking_of_clip(&r->marking, footage, error) &&
              px_feed_play(feed, record_frame, r, error) &&
              px_end_marking_of_clip(&r->marking, error);
    PX_EACH(out, r->outputs) {
        ok = ok && px_recorder_finish(&out->recorder, error);
        px_recorder_release(&out->recorder);
    }
    px_progress_hide();

    PX_EACH(out, r->outputs)
        if (ok && out->recorder.loss)
            fprintf(stderr, "pixmesh: note: %s: %s\n", out->path, out->recorder.loss);
    if (ok && job->run.options[PX_OPTION_REPEAT].integer > 1)
        px_note_no_effect("repeat", NULL, "a sequence is read only once");
    return ok;
}

static bool print_results(const px_job *job, bool profiles, bool report_on_stdout,
                          px_error *error) {
    const px_run *run = &job->run;
    px_print_warnings(job);
    if (job->timeline && job->timeline->left_out)
        fprintf(stderr,
                "pixmesh: note: the run is long, so the trace leaves out its later instructions\n");
    if (profiles && !px_put_text(px_print_profile(run->program, run->simulator, run->mesh),
                                 report_on_stdout ? stderr : stdout, error))
        return false;

    if (report_on_stdout)
        puts(px_job_report(job));
    else
        px_print_summary(job);
    return true;
}

static bool run_with(px_command_line *line, px_timeline *timeline, px_feed *feed, results *r,
                     px_error *error) {
    px_footage footage;
    if (!px_footage_of(line, is_video(line), px_option(line, FRAMES), &footage, error))
        return false;

    /* Files are opened first, so that a bad path is found before a long simulation, not after. */
    PX_EACH(request, line->values[OUTPUT])
        if (!request_output(line, *request, &r->outputs, error))
            return false;
    if (r->marking.name && !px_job_want(line->job, NULL, error))
        return false;
    if (line->reference && !px_job_want(line->reference, NULL, error))
        return false;
    FILE *json = px_option(line, JSON) ? px_begin_output(px_option(line, JSON), error) : NULL;
    if (px_option(line, JSON) && !json)
        return false;
    FILE *trace = px_option(line, TRACE) ? px_begin_output(px_option(line, TRACE), error) : NULL;
    if (px_option(line, TRACE) && !trace)
        return false;
    if (trace == stdout)
        return px_misuse(error, "--trace takes a file");

    px_job *job = line->job;
    bool profiles = px_option_value(line, options, PROFILE).integer;
    job->timeline = trace ? timeline : NULL;
    job->twin_observer = (px_twin_observer){show_build, job};
    bool has_run = is_video(line) ? run_on_clips(job, &footage, feed, r, error)
                                  : run_on_pictures(line, r, error);
    if (!has_run || !px_report_marking(&r->marking, job, error))
        return false;
    if (!job->run.simulator && (trace || profiles))
        return px_misuse(error, "the stream machine runs all its operations at once, so it has no "
                                "--profile or --trace");

    if (trace && !px_timeline_write(timeline, &job->run.machine, trace, error))
        return false;
    if (json && json != stdout)
        fprintf(json, "%s\n", px_job_report(job));
    return px_publish_outputs(error) && print_results(job, profiles, json == stdout, error) &&
           px_give_mark(&r->marking, job, json == stdout ? NULL : stdout, error);
}

static bool run(px_command_line *line, px_error *error) {
    px_timeline timeline = {0};
    px_feed feed = {0};
    results r = {.marking = {px_option(line, AGAINST), line->reference}};
    bool ok = run_with(line, &timeline, &feed, &r, error);
    px_marking_free(&r.marking);
    px_feed_close(&feed);
    line->job->timeline = NULL;
    px_timeline_free(&timeline);
    return ok;
}

const px_command px_command_run = {
    "  pixmesh run warp photo.png --rotate 35 -o turned.png\n"
    "  pixmesh run sobel photo.png -o edges.png -o gx=gx.npy --json report.json\n"
    "  pixmesh run harris photo.png -o marked.png -o corners=corners.csv\n"
    "  pixmesh run examples/blur.pxs photo.png -o soft.png\n"
    "  pixmesh run examples/blur.pxs photo.png --against convolve --weights 1,2,1 --divisor 4\n"
    "  pixmesh run examples/motion.pxs clip.mp4 --video --frames :100 -o moving.mp4\n",
    options,
    .needs_program = true,
    .takes_inputs = true,
    .simulates = true,
    .run = run,
};
