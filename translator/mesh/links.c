#include "translator/mesh/links.h"

/* A trip of a loop costs a cycle, and a needless hop as many as it has operations. */
enum { MOST_TRIP_BITS = 3, LARGEST_TRIP = 96 /* nodes */ };

px_object *px_add_variable(px_ir *ir, px_body *to, const char *name, const px_expr *value) {
    px_object *variable = px_new_variable(ir, name, value->type);
    px_add_assignment(ir, to, variable, value, (px_position){0});
    return variable;
}

const px_expr *px_next_door(px_ir *ir, px_object *variable, px_axis axis, int side) {
    px_hop hop = {0};
    hop.by[axis] = side;
    hop.edge[axis] = PX_EDGE_REPLICATE;
    return px_neighbour(ir, px_get(ir, variable), hop);
}

const px_expr *px_fetch(px_ir *ir, const px_expr *value, const px_expr *is_source) {
    px_opcode opcode = px_is_wide(value->type) ? PX_OP_REDUCE_OR_I64 : PX_OP_REDUCE_OR;
    return px_math(ir, opcode, value, is_source);
}

const px_expr *px_is_anywhere(px_ir *ir, const px_expr *condition) {
    return px_fetch(ir, condition, px_int(ir, 1));
}

void px_add_hops(px_ir *ir, px_body *to, const px_expr *count, px_body hop) {
    int bits = MOST_TRIP_BITS;
    while (bits && px_body_size(hop) << bits > LARGEST_TRIP)
        bits--;

    const px_expr *padded = px_in_ints(ir, PX_C_ADD, count, px_int(ir, (1 << bits) - 1));
    px_object *trips =
        px_add_variable(ir, to, "trips", px_in_ints(ir, PX_C_SHR, padded, px_int(ir, bits)));
    px_stmt *loop = px_counted_loop(ir, (px_position){0}, "hops", 0, px_get(ir, trips));
    for (int i = 0; i < 1 << bits; i++)
        px_extend(ir, &loop->body, hop);
    PX_ADD(ir->arena, *to, loop);
}

void px_add_exact_hops(px_ir *ir, px_body *to, const px_expr *count, px_body hop) {
    count = px_in_ints(ir, PX_C_MAX, count, px_int(ir, 0));
    if (count->op == PX_C_CONSTANT && !count->bits)
        return;

    const px_expr *rest = px_in_ints(ir, PX_C_AND, count, px_int(ir, (1 << MOST_TRIP_BITS) - 1));
    px_add_hops(ir, to, px_in_ints(ir, PX_C_SUB, count, rest), hop);
    px_stmt *loop = px_counted_loop(ir, (px_position){0}, "hops", 0, rest);
    loop->body = hop;
    PX_ADD(ir->arena, *to, loop);
}
