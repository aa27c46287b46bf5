/* The errors and warnings of a text that is being edited. */
#include "isa/assembly.h"
#include "runtime/job/pipeline.h"
#include "runtime/machine_file.h"
#include "viewer/web/module/module.h"

static void put_diagnostics(px_diagnostics found) {
    px_open_list("diagnostics");
    PX_EACH(diagnostic, found) {
        px_open_object(NULL);
        px_put_number("line", diagnostic->remark.position.line);
        px_put_number("column", diagnostic->remark.position.column);
        px_put_flag("isError", diagnostic->is_error);
        px_put_string("message", diagnostic->remark.text);
        px_close();
    }
    px_close();
}

PX_EXPORT(check) void px_page_check(const char *path) {
    px_error error;
    px_contents file;
    if (!px_read_file(path, PX_LONGEST_ASSEMBLY, &file, &error)) {
        px_put_error(&error);
        return;
    }

    px_arena arena = {0};
    px_diagnostics found = {0};
    px_source source = {path, file.bytes};
    if (px_same_name(px_extension(path), "pipe")) {
        px_pipe_request request = {source,
                                   file.length,
                                   px_model_of(&px_default_machine),
                                   px_requested_settings(),
                                   PX_EVERY_ARRAY,
                                   px_pipeline_files};
        px_program_free(px_compile_pipe(&request, &arena, &found, &error));
    } else {
        px_check_assembly(source, file.length, &arena, &found, &error);
    }

    put_diagnostics(found);
    px_arena_free(&arena);
    free(file.bytes);
}
