#include "viewer/debugger/place.h"

#include <ctype.h>
#include <stdlib.h>

/* Gives the rest of the text, or NULL. */
static const char *scan_point(const char *text, px_point *point) {
    int *coordinates[] = {&point->x, &point->y};
    for (size_t i = 0; i < PX_COUNT(coordinates); i++) {
        text += strspn(text, i == 0 ? " (" : " ,");
        if (!isdigit((unsigned char)*text))
            return NULL;

        char *end;
        long value = strtol(text, &end, 10);
        *coordinates[i] = (int)PX_MIN(value, PX_LONGEST_SIDE);
        text = end;
    }
    return text + strspn(text, " ).");
}

bool px_parse_point(const char *text, px_point *point) {
    const char *rest = scan_point(text, point);
    return rest && !*rest;
}

static int32_t peek(const px_replay *r, px_operand operand, px_point pe) {
    return (int32_t)px_simulator_peek(r->simulator, operand, pe.x, pe.y);
}

px_point px_frame_position(const px_replay *r, px_point pe) {
    return (px_point){peek(r, px_coordinate(PX_AXIS_X), pe), peek(r, px_coordinate(PX_AXIS_Y), pe)};
}

bool px_is_active(const px_replay *r, const px_instruction *in, px_point pe) {
    return !in->guard.kind || (peek(r, in->guard, pe) != 0) != in->guard_negated;
}

/* A send's guard is the sender's, and a shift's is the receiver's. */
bool px_find_sender(const px_replay *r, const px_instruction *move, px_point pe, px_point *sender) {
    bool is_send = move->opcode == PX_OP_SEND;
    px_edge edge = px_has_edge_rule(move) ? move->edge : PX_EDGE_CONSTANT;
    px_size size = px_simulator_planes(r->simulator)->size;
    *sender = px_point_by_edge_rule(edge, px_moved(pe, move->direction, -1), size);
    return px_lies_within(*sender, size) && (!is_send || px_is_active(r, move, *sender));
}

px_point px_pixel_read_by(const px_replay *r, const px_instruction *in, px_point pe) {
    if (px_operation_of(in)->form == PX_FORM_LOAD) {
        int32_t element = peek(r, in->sources[0], pe);
        int width = r->job->run.stores[in->target].size.width;
        return (px_point){element % width, element / width};
    }

    /* An `in` may give the offset and the stride at which it takes its pixels. */
    enum { LEFT, TOP, STRIDE_X, STRIDE_Y };
    int64_t layout[] = {[STRIDE_X] = 1, [STRIDE_Y] = 1};
    for (int i = 0; i < in->source_count; i++)
        layout[i] = peek(r, in->sources[i], pe);

    px_point own = px_frame_position(r, pe);
    int64_t x = own.x * layout[STRIDE_X] + layout[LEFT];
    int64_t y = own.y * layout[STRIDE_Y] + layout[TOP];
    bool is_near = llabs(x) <= PX_LONGEST_SIDE && llabs(y) <= PX_LONGEST_SIDE;
    return is_near ? (px_point){(int)x, (int)y} : (px_point){-1, -1};
}

/* A fault is only text, but simulator/fault.c words them all alike. */
bool px_find_faulting_pe(const px_replay *r, px_point *place) {
    static const char lead[] = ", PE ";
    const char *found = r->fault.kind ? strstr(r->fault.message, lead) : NULL;
    return found && scan_point(found + strlen(lead), place);
}
