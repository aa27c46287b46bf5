/* The translator, as the commands see it. px_translate reads a file and decides on each of its
 * loops; px_translated_text then writes the file out again, with the target's C around them. */
#ifndef PX_TRANSLATOR_TRANSLATE_H
#define PX_TRANSLATOR_TRANSLATE_H

#include "translator/target.h"

typedef struct {
    px_c_request c;
    const px_target *target;
    px_mesh_model model;
    bool is_automatic; /* so every loop is wanted, marked or not */
    bool judges_all;   /* and gives a verdict even on those that are not wanted */
    bool keeps_source; /* in each mesh program, for the viewer */
} px_translation_request;

typedef enum {
    PX_STAYS,     /* as it is */
    PX_REPLACED,  /* by its bands */
    PX_ENCLOSES,  /* serial, but the target takes it together with the bands in it */
    PX_SWALLOWED, /* by a replaced loop around it */
} px_fate;

typedef struct {
    px_site *site;
    px_fate fate;
    bool is_wanted;
    bool hands_mark_down;  /* it is a marked time loop, so the loops within it are wanted */
    px_verdict verdict;    /* on the loop as it is written */
    const char *reshaping; /* in words, if that is how it got its bands; else NULL */
    px_replacement replacement;
    px_sites inner_sites; /* of the bands that it encloses */

    /* If it is the first of several loops that run as one: a site for them all, and its C. */
    const px_site *series;
    px_replacement joint;
} px_decision;

/* What `pixmesh run` makes of an image function, which is not what `pixmesh cc` makes of its loops.
 * It is tried on a grey square of PX_TRIAL_SIDE, with each option at PX_TRIAL_OPTION. */
typedef struct {
    px_arena *arena;     /* NULL if the file is no such function */
    const char *refusal; /* or NULL */
    px_remarks routes;
} px_filter_trial;

enum { PX_TRIAL_SIDE = 512, PX_TRIAL_OPTION = 2 };

typedef struct {
    px_arena arena;
    const px_target *target;
    px_c_file file;
    PX_VECTOR(px_decision) loops; /* one for each of the file's sites */
    px_filter_trial trial;        /* for a mesh, if all loops are judged */
    const char *guard; /* C that fails to compile where the translation is wrong; may be NULL */
} px_translation;

/* Fails only if the file cannot be read as C, or if memory runs out. Free the arena afterwards,
 * either way. */
bool px_translate(const px_translation_request *request, px_translation *t, px_error *error);

/* A loop that was wanted, and that cannot be had. */
static inline bool px_is_turned_down(const px_decision *d) {
    return d->is_wanted && d->verdict.kind >= PX_SERIAL && !d->reshaping;
}

/* A build's flags do not make its marks mistakes, so such a loop only stays on the host. */
static inline bool px_is_an_error(const px_decision *d) {
    return px_is_turned_down(d) && d->site->marking == PX_MARKED_MESH &&
           !d->site->flags_are_to_blame;
}

px_task px_task_for(px_search *search, const px_mesh_model *model, const px_site *site,
                    px_stmt *loop, px_banding banding);

/* series.c: once every loop is decided, finds those that had better run as one. */
void px_join_loops(px_translation *t, const px_mesh_model *model, px_search *search);

/* splice.c */

/* The whole file, with each replacement around its loop; the file's own text if no loop is wanted.
 * NULL if memory runs out. */
const char *px_translated_text(px_translation *t, px_error *error);

/* mesh/filter.c: a file with one image function, as a program. */

typedef struct {
    px_c_request c;
    px_mesh_model model;
    px_settings settings;
    px_array_set wanted;
    px_size size; /* of the input; 0x0 gives a program with declarations and no code */
    int channels;
    px_filter_trial *trial; /* to be given its routes; may be NULL */
} px_filter_request;

/* Whether a function with parameters of these names is told its image's width and height. */
bool px_takes_image_size(px_words parameters);

px_program *px_translate_filter(const px_filter_request *request, px_error *error);

#endif
