#include "cli/toolchain/reading.h"

#include "io/module.h"
#include "runtime/machine_file.h"

const px_translator *px_load_translator(px_error *error) {
    return px_load_module("front-end", "read C", error);
}

static bool consult_compiler(void *context) {
    px_c_reading *r = context;
    px_toolchain *tools = &r->tools;
    px_words flags = {0};
    px_add_all(tools, &flags, r->dialect.flags);
    px_add_words(tools, &r->dialect.flags, "-ffp-contract=off", NULL);
    if (px_toolchain_open(tools, &(px_error){0})) {
        px_add_words(tools, &flags, "-I", tools->headers, NULL);
        px_add_words(tools, &r->dialect.flags, "-I", tools->headers, NULL);
    }
    PX_ADD(&tools->arena, flags, NULL);

    r->request = (px_c_request){.path = px_sprint(&tools->arena, "%s", r->request.path)};
    r->request.flags = flags.items;
    px_consult_compiler(tools, &r->dialect, &r->request, false, &(px_error){0});
    return true;
}

bool px_make_reading(px_c_reading *r, const char *path, px_error *error) {
    r->request.path = path;
    bool ok = px_arena_run(&r->tools.arena, consult_compiler, r, error);
    px_toolchain_clear(&r->tools);
    return ok;
}

px_program *px_compile_image_function(const px_compile_request *job, px_request_maker *make_request,
                                      px_error *error) {
    const px_store *input = job->input;
    if (!input && !job->is_outline) {
        px_raise(error, PX_ERROR_USAGE, "%s is compiled for its image's size, so give an input",
                 job->path);
        return NULL;
    }

    const px_translator *translator = px_load_translator(error);
    if (!translator)
        return NULL;

    px_filter_request request = {.model = px_model_of(job->machine),
                                 .settings = job->settings,
                                 .wanted = job->wanted,
                                 .size = input ? input->size : (px_size){0},
                                 .channels = input ? input->channels : 1};
    if (!make_request(job, &request.c, error))
        return NULL;
    return translator->translate_filter(request, error);
}
