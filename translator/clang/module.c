#include "translator/module.h"

#include "translator/clang/read.h"

static bool translate(px_translation_request request, px_translation *t, px_error *error) {
    request.c.read = px_read_c;
    return px_translate(&request, t, error);
}

static px_program *translate_filter(px_filter_request request, px_error *error) {
    request.c.read = px_read_c;
    return px_translate_filter(&request, error);
}

PX_MODULE(px_translator) = {
    .translate = translate,
    .translated_text = px_translated_text,
    .translate_filter = translate_filter,
    .targets = {&px_target_mesh, &px_target_openmp, &px_target_cuda, &px_target_hybrid},
};
