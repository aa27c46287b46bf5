/* The translator calls isl and libclang, so the commands load it as a module. */
#ifndef PX_TRANSLATOR_MODULE_H
#define PX_TRANSLATOR_MODULE_H

#include "base/module.h"
#include "translator/translate.h"

enum { PX_C_TARGETS = 4 };

typedef struct {
    bool (*translate)(px_translation_request request, px_translation *t, px_error *error);
    const char *(*translated_text)(px_translation *t, px_error *error);
    px_program *(*translate_filter)(px_filter_request request, px_error *error);
    const px_target *targets[PX_C_TARGETS]; /* mesh, OpenMP, CUDA and hybrid */
} px_translator;

#endif
