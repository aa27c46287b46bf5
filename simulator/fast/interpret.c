/* Makes one row of one node. The sweep has already pointed the task at the rows to read and write,
 * and it runs a COMPUTE itself. This file has all the other kinds of node.
 *
 * A node that makes rows fills all the columns that the strip computes. A sink must take each PE
 * once only, so it keeps to the columns that the strip delivers. OUTPUT, CHECK and FOLD also skip a
 * tile's halo, whose values belong to another tile. A sink gathers its findings in its task, and
 * px_end_task adds them to the node. */
#include "simulator/fast/interpret.h"

void px_fill_lanes(void *lanes, bool wide, size_t count, uint64_t bits) {
    for (size_t i = 0; i < count; i++)
        px_set_lane(lanes, wide, i, bits);
}

int px_lane_beside(const px_strip *s, int column, int offset, px_edge edge) {
    int lane = px_span_neighbour(s->x, column, offset, edge) - s->start;
    return lane >= 0 && lane < s->width ? lane : -1;
}

void px_begin_task(const px_strip *s, px_row_task *task) {
    const px_node *node = task->node;

    /* A constant keeps its stride of 0. A source that is not there must still be safe to read. */
    for (int i = 0; i < node->source_count; i++) {
        const px_node *source = &s->trace->nodes[node->sources[i].node];
        if (source->kind != PX_NODE_CONSTANT)
            task->rows.strides[i] = PX_CHUNK * (uint32_t)px_lane_bytes(source->wide);
    }
    for (int i = node->source_count; i < PX_MOST_ROW_SOURCES; i++)
        task->rows.sources[i] = task->rows.result;

    px_opcode opcode = node->wide ? PX_OP_MOV_I64 : PX_OP_MOV; /* for SLIDE and KEEP */
    if (node->kind == PX_NODE_COMPUTE)
        opcode = node->opcode;
    if (node->kind == PX_NODE_FOLD) {
        /* Its row has a partial result for each column, and is its own second source. */
        opcode = px_operations[node->opcode].combine;
        task->rows.strides[1] = task->rows.strides[0];
        px_fill_lanes(task->rows.result, node->wide, s->chunks * PX_CHUNK,
                      px_operations[node->opcode].identity);
    }
    task->function = node->pair ? s->lanes->pairs[node->pair] : s->lanes->compute[opcode];
    task->found = PX_NO_FAULT;
}

/* Gives one column of a SLIDE the value that the edge rule says, if the strip has that column. */
static void supply_edge(const px_strip *s, const px_row_task *task, int column) {
    const px_node *node = task->node;
    if (column < s->start || column >= s->start + s->width)
        return;

    int from = px_lane_beside(s, column, -px_step(node->direction), node->edge);
    px_set_lane(task->rows.result, node->wide, (size_t)(column - s->start),
                from < 0 ? 0 : px_lane(task->rows.sources[0], node->wide, (size_t)from));
}

/* Copies the row one lane along, and then mends the columns that were fed across an edge: each
 * *seam*, where the tile runs over the frame's edge and starts again, and the row's own end. */
static void slide(const px_strip *s, const px_row_task *task) {
    const px_node *node = task->node;
    bool goes_east = node->direction == PX_EAST;
    px_rows rows = task->rows;
    rows.sources[0] =
        (char *)rows.sources[0] - px_step(node->direction) * (ptrdiff_t)px_lane_bytes(node->wide);
    task->function(&rows, s->chunks);

    for (int seam = s->x->frame - s->x->origin; seam < s->x->length; seam += s->x->frame)
        supply_edge(s, task, goes_east ? seam : seam - 1);
    supply_edge(s, task, goes_east ? 0 : s->x->length - 1);
}

/* How many columns from `column` on have consecutive coordinates. */
static int unbroken_columns(const px_strip *s, int column) {
    int remaining = s->start + s->width - column;
    int to_edge = s->x->frame - px_span_coordinate(s->x, column);
    return PX_MIN(remaining, to_edge);
}

static void make_coordinates(const px_strip *s, const px_row_task *task, int row) {
    int32_t *lanes = task->rows.result;
    bool is_x = px_axis_of(task->node->direction) == PX_AXIS_X;
    for (int done = 0, count; done < s->width; done += count) {
        int first =
            is_x ? px_span_coordinate(s->x, s->start + done) : px_span_coordinate(s->y, row);
        count = unbroken_columns(s, s->start + done);
        s->lanes->ramp(lanes + done, first, is_x, count);
    }
}

/* Finds the first of the array's elements under `count` PEs of a row, from `pe` on. Returns how
 * many of those PEs have one, since the array may end sooner. */
static size_t elements_under(const px_strip *s, const px_node *node, px_pe pe, int count,
                             char **first) {
    px_size size = node->store->size;
    int64_t x = (int64_t)px_span_coordinate(s->x, pe.x) * node->step.x + node->corner.x;
    int64_t y = (int64_t)px_span_coordinate(s->y, pe.y) * node->step.y + node->corner.y;
    *first = node->data;
    if (x >= size.width || y >= size.height || count <= 0)
        return 0;

    *first += ((size_t)y * (size_t)size.width + (size_t)x) * px_types[node->store->type].size;
    return PX_MIN((size_t)count, px_divide_up((uint64_t)(size.width - x), (uint64_t)node->step.x));
}

/* PEs beyond the array read zeros. */
static void read_input(const px_strip *s, const px_row_task *task, int row) {
    const px_node *node = task->node;
    size_t bytes = px_lane_bytes(node->wide);
    for (int done = 0, count; done < s->width; done += count) {
        char *lanes = (char *)task->rows.result + (size_t)done * bytes;
        char *elements;
        count = unbroken_columns(s, s->start + done);
        size_t present = elements_under(s, node, (px_pe){s->start + done, row}, count, &elements);

        if (node->step.x == 1)
            s->lanes->widen(node->store->type, lanes, elements, present);
        for (size_t i = 0; node->step.x > 1 && i < present; i++)
            px_set_lane(lanes, node->wide, i,
                        px_element_read(node->store->type, elements, i * (size_t)node->step.x));

        if (present < (size_t)count)
            memset(lanes + present * bytes, 0, ((size_t)count - present) * bytes);
    }
}

/* A sink's source row, from a column on. */
static void *lanes_from(const px_strip *s, const px_row_task *task, int column) {
    return (char *)task->rows.sources[0] +
           (size_t)(column - s->start) * px_lane_bytes(task->node->wide);
}

static void write_output(const px_strip *s, const px_row_task *task, int row) {
    const px_node *node = task->node;
    int left = s->owned_left;
    char *elements;
    size_t count = elements_under(s, node, (px_pe){left, row}, s->owned_right - left, &elements);
    if (count == 0 || !px_span_owns(s->y, row))
        return;

    const void *lanes = lanes_from(s, task, left);
    if (node->step.x == 1)
        s->lanes->narrow(node->store->type, elements, lanes, count);
    for (size_t i = 0; node->step.x > 1 && i < count; i++)
        px_element_write(node->store->type, elements, i * (size_t)node->step.x,
                         px_lane(lanes, node->wide, i));
}

static void keep(const px_strip *s, const px_row_task *task) {
    px_rows rows = task->rows;
    rows.sources[0] = lanes_from(s, task, s->left);
    rows.result =
        (char *)rows.result + (size_t)(s->left - s->start) * px_lane_bytes(task->node->wide);
    task->function(&rows, px_divide_up((size_t)(s->right - s->left), PX_CHUNK));
}

static void count_nonzero(const px_strip *s, px_row_task *task, int left, int right) {
    if (left < right)
        s->lanes->count_nonzero(task->sums, lanes_from(s, task, left), (size_t)(right - left));
}

uint64_t px_total_count(const uint32_t sums[PX_CHUNK]) {
    uint64_t total = 0;
    for (int i = 0; i < PX_CHUNK; i++)
        total += sums[i];
    return total;
}

/* Counting is quick, so only the first row that has a fault is searched for its column. */
static void check(const px_strip *s, px_row_task *task, int row) {
    if (px_span_owns(s->y, row))
        count_nonzero(s, task, s->owned_left, s->owned_right);
    if (task->found != PX_NO_FAULT || px_total_count(task->sums) == 0)
        return;

    int column = s->owned_left;
    while (*(const uint32_t *)lanes_from(s, task, column) == 0)
        column++;
    uint64_t pe = (uint64_t)row * (uint64_t)s->x->length + (uint64_t)column;
    task->found = pe << 32 | *(const uint32_t *)lanes_from(s, task, column);
}

/* A PICK also makes rows that belong to other bands, and those it must not count. */
static void pick(const px_strip *s, px_row_task *task, int row) {
    uint32_t of_another_band[PX_CHUNK] = {0};
    bool counts = row >= s->top && row < s->bottom;
    s->lanes->picks[task->node->opcode](&task->rows, (size_t)s->width,
                                        counts ? task->sums : of_another_band);
}

void px_interpret_row(const px_strip *s, px_row_task *task, int row) {
    switch (task->node->kind) {
    case PX_NODE_SLIDE:
        slide(s, task);
        break;
    case PX_NODE_PICK:
        pick(s, task, row);
        break;
    case PX_NODE_COORDINATE:
        make_coordinates(s, task, row);
        break;
    case PX_NODE_INPUT:
        read_input(s, task, row);
        break;
    case PX_NODE_LOAD:
        s->lanes->gather(&task->rows, task->node->store, task->node->data, (size_t)s->width);
        break;
    case PX_NODE_KEEP:
        keep(s, task);
        break;
    case PX_NODE_OUTPUT:
        write_output(s, task, row);
        break;
    case PX_NODE_COUNT:
        count_nonzero(s, task, s->left, s->right);
        break;
    case PX_NODE_CHECK:
        check(s, task, row);
        break;
    default: /* FOLD */
        if (px_span_owns(s->y, row))
            task->function(&task->rows, s->chunks);
    }
}

void px_end_task(const px_strip *s, const px_row_task *task) {
    px_node *node = task->node;
    if (node->kind == PX_NODE_COUNT)
        node->value += px_total_count(task->sums);
    if (node->kind == PX_NODE_PICK)
        s->trace->nodes[node->subject].value += px_total_count(task->sums);
    if (node->kind == PX_NODE_CHECK) /* the least is the first in raster order */
        node->value = PX_MIN(node->value, task->found);
    if (node->kind != PX_NODE_FOLD)
        return;

    for (int x = s->owned_left; x < s->owned_right; x++) {
        uint64_t partial = px_lane(task->rows.result, node->wide, (size_t)(x - s->start));
        node->value = px_evaluate(px_operations[node->opcode].combine, node->value, partial, 0);
    }
}
