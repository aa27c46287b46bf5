/* Pointers that may point into one of several arrays. A variable says which:
 *
 *     p = t % 2 ? a : b;      ->      choice = t % 2 ? 0 : 1;
 *     x = p[i];                       x = choice == 0 ? a[i] : b[i];
 *
 * Where the choice comes to be a constant, as in each phase of a time loop, one array is left. */
#include "translator/clang/convert/convert.h"

enum { MOST_OPTIONS = 8 };

size_t px_option_count(px_place place) {
    return place.options ? place.options->arrays.count : 1;
}

px_place px_option_of(px_place place, size_t number) {
    if (place.options)
        place.array = place.options->arrays.items[number];
    place.options = NULL;
    return place;
}

const px_expr *px_is_option(px_converter *c, px_place place, size_t number) {
    if (number + 1 == px_option_count(place))
        return px_int(c->ir, 1);
    return px_apply(c->ir, PX_C_EQ, place.options->choice, px_int(c->ir, (int64_t)number));
}

const px_expr *px_by_option(px_converter *c, px_place place, px_option_value_of *value_of,
                            const void *context) {
    const px_expr *value = NULL;
    for (size_t i = px_option_count(place); i-- > 0;)
        value = px_select_expr(c->ir, px_is_option(c, place, i),
                               value_of(c, px_option_of(place, i), context), value);
    return value;
}

static size_t find_option(const px_options *options, const px_object *array) {
    size_t at = 0;
    while (at < options->arrays.count && options->arrays.items[at] != array)
        at++;
    return at;
}

static const px_expr *number_among(px_converter *c, px_place place, const void *options) {
    return px_int(c->ir, (int64_t)find_option(options, place.array));
}

static _Noreturn void refuse_pair(px_converter *c, const px_cell *pointer, const px_object *a,
                                  const px_object *b) {
    px_decline(
        c, NULL,
        "the pointer '%s' may point into either '%s' or '%s'; give each a pointer of its own",
        pointer->name, a->name, b->name);
}

/* Code that has read the pointer knows only of the arrays so far, so it must not see a new one. */
static void add_option(px_converter *c, const px_cell *pointer, px_options *options,
                       px_object *array) {
    if (find_option(options, array) < options->arrays.count)
        return;

    if (options->arrays.count) {
        const px_object *first = options->arrays.items[0];
        bool is_alike = first->type == array->type && first->pitch_count == array->pitch_count;
        if (!is_alike || pointer->is_read || options->arrays.count == MOST_OPTIONS)
            refuse_pair(c, pointer, first, array);
    }
    PX_ADD(c->arena, options->arrays, array);
}

px_place px_record_choice(px_converter *c, px_cell *pointer, px_place target) {
    px_options *options = PX_NEW(c->arena, px_options, 1);
    for (size_t i = 0; pointer->target.array && i < px_option_count(pointer->target); i++)
        PX_ADD(c->arena, options->arrays, px_option_of(pointer->target, i).array);
    for (size_t i = 0; i < px_option_count(target); i++)
        add_option(c, pointer, options, px_option_of(target, i).array);

    /* Any earlier assignment has to set the choice too. */
    bool has_several = options->arrays.count > 1;
    if (has_several && pointer->is_set_once && !pointer->target.array)
        pointer->choice = px_temporary(c, "choice", PX_TYPE_I32);
    if (has_several && !pointer->choice) {
        px_learn(c, PX_CHOOSES, pointer->name);
        refuse_pair(c, pointer, options->arrays.items[0], options->arrays.items[1]);
    }

    if (pointer->choice) {
        px_emit_assignment(c, pointer->choice, px_by_option(c, target, number_among, options));
        options->choice = px_get(c->ir, pointer->choice);
    }
    target.array = options->arrays.items[0];
    target.options = has_several ? options : NULL;
    return target;
}

void px_check_one_array(px_converter *c, px_place place, const char *deed) {
    if (place.options)
        px_decline(c, NULL, "it %s a pointer that may point into either '%s' or '%s'", deed,
                   place.options->arrays.items[0]->name, place.options->arrays.items[1]->name);
}
