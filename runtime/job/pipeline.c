/* A .pipe file as a job's program. The compiler opens no files, so they are all read here. */
#include "runtime/job/pipeline.h"

#include "io/formats/table.h"
#include "runtime/job/job.h"
#include "runtime/machine_file.h"

#include <stdlib.h>

static char *read_program(const char *path, size_t *length, px_error *error) {
    px_contents file;
    if (!px_read_file(path, PX_LONGEST_PIPE, &file, error))
        return NULL;
    *length = file.length;
    return file.bytes;
}

static char *read_table(const void *held_images, const char *path, px_text *notes,
                        px_error *error) {
    const px_image *held = px_find_held_image(held_images, path);
    return held ? px_table_image_as_text(held, path, error) : px_table_as_text(path, notes, error);
}

const px_pipe_files px_pipeline_files = {px_names_table_file, read_table, read_program,
                                         px_is_same_file};

px_program *px_compile_pipeline(const px_compile_request *job, px_error *error) {
    px_contents file = {0};
    if (!job->text && !px_read_file(job->path, PX_LONGEST_PIPE, &file, error))
        return NULL;

    px_source source = {job->path, job->text ? job->text : file.bytes};
    size_t length = job->text ? strlen(job->text) : file.length;
    px_pipe_request request = {source,          length,      px_model_of(job->machine),
                               job->settings,   job->wanted, px_pipeline_files,
                               job->file_notes, job->input,  job->is_divided,
                               job->is_outline};
    request.files.context = job->held_images;

    px_arena arena = {0};
    px_program *program = px_compile_pipe(&request, &arena, &(px_diagnostics){0}, error);
    px_arena_free(&arena);
    free(file.bytes);
    return program;
}
