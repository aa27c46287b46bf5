/* Arrays that a scan's loop writes where the data decide, as in `if (p) out[n++] = v`.
 *
 * Tiles come in order, and of PEs that store at once the last wins. So a lone store leaves what the
 * serial loop would, whatever its subscripts. Several stores do too, if no two can meet. Any others
 * need the stamps of a rewritten array.
 *
 * An array may be packed in place, as in `if (a[i]) a[n++] = a[i]`, while the writing stays behind
 * the reading. The program watches that, and the host takes over if it does not. */
#include "translator/plan/carried.h"

typedef PX_VECTOR(px_access *) accesses;

/* Whether it comes before the store, and reads further on in each iteration than in the last. */
static bool reads_ahead(const px_band *band, const px_access *read, const px_access *store) {
    px_ir *ir = band->analysis->ir;
    const px_stmt *loop = band->loops[0];
    PX_EACH(term, read->polynomial)
        if (term->moving && term->moving->object != loop->object)
            return false;

    int64_t stride;
    return read < store && read->element->type == store->element->type &&
           px_is_number(px_coefficient(ir, read->polynomial, px_get(ir, loop->object)), &stride) &&
           stride && (stride > 0) == (loop->step > 0);
}

/* Makes the store set `overtakes` if it lies beyond one of its iteration's reads. */
static void watch(px_band *band, px_carry *carry, accesses reads, const px_access *store) {
    px_ir *ir = band->analysis->ir;
    px_stmt *statement = (px_stmt *)store->statement;
    px_position position = statement->position;
    if (!carry->overtakes) {
        px_body body = {0};
        carry->overtakes = px_new_variable(ir, "overtakes", PX_TYPE_I32);
        px_add_assignment(ir, &body, carry->overtakes, px_int(ir, 0), position);
        px_extend(ir, &body, band->loops[0]->body);
        band->loops[0]->body = body;
    }

    /* To store an element where it already is changes nothing. */
    const px_expr *place = store->element->operands[0];
    const px_expr *value = statement->value;
    const px_expr *moves = value->object == store->element->object
                               ? px_size_arithmetic(ir, PX_C_NE, place, value->operands[0])
                               : px_int(ir, 1);

    px_stmt watched = {PX_DO_IF, position, .value = px_int(ir, 1)};
    PX_EACH(read, reads) {
        const px_expr *is_beyond =
            px_in_ints(ir, PX_C_AND, moves, px_size_arithmetic(ir, PX_C_GT, place, (*read)->index));
        px_add_assignment(ir, &watched.body, carry->overtakes,
                          px_in_ints(ir, PX_C_OR, px_get(ir, carry->overtakes), is_beyond),
                          position);
    }
    px_add_stmt(ir, &watched.body, *statement);
    *statement = watched;
}

bool px_examine_packing(px_band *band, px_carry *carry, px_object *array) {
    px_ir *ir = band->analysis->ir;
    accesses stores = {0}, reads = {0};
    bool scatters = false;
    PX_EACH(access, band->analysis->accesses) {
        if (access->element->object != array)
            continue;
        accesses *list = access->writes ? &stores : &reads;
        PX_ADD(ir->arena, *list, access);
        scatters |= access->writes && !access->is_affine;
    }
    if (!scatters)
        return false;

    bool needs_stamps = !px_are_lone_stores(stores.items, stores.count, band->levels);
    PX_EACH(read, reads)
        if (needs_stamps || stores.count > 1 || band->levels > 1 || !(*read)->is_affine ||
            !reads_ahead(band, *read, stores.items[0]))
            return false;

    if (reads.count)
        watch(band, carry, reads, stores.items[0]);
    PX_ADD(ir->arena, band->findings.arrays,
           (px_array_finding){array, .is_rewritten = needs_stamps});
    return true;
}
