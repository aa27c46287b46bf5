/* Turns each compiled batch into a loop along a row.
 *
 * The nodes are taken in order. A source that the same batch made is already a value of the loop.
 * Any other is read from its row, once. A result is stored only if a later batch reads it. So for
 * t = a * 3 and u = t + (b along -1), where only u is needed later, the loop is:
 *
 *     for (lane = first; lane < end; lane += the lanes in a vector) {
 *         t = multiply [row of a + lane], 3
 *         u = add t, [row of b + lane - 1]
 *         store u to [row of u + lane]
 *     }
 *
 * A ring of one row has a fixed place in scratch memory. Every other row moves as the sweep goes
 * down, so the loop takes its address from a *slot*, a pointer that the sweep keeps up to date.
 */
#include "simulator/fast/native/native.h"
#include "simulator/fast/native/operations.h"
#include "simulator/fast/native/pages.h"

#include <stdlib.h>

enum {
    MOST_READS = PX_MOST_ROW_SOURCES * PX_LARGEST_BATCH,
    CACHE_LINE = 64,
    LEAST_BYTES_TO_PREFETCH = 1 << 20, /* a sweep over fewer finds them in the cache */
};

struct px_host_compiler {
    px_compile_target target; /* first, so that can_compile can find the rest */
    px_assembler assembler;
    px_code_pages pages;

    /* The plan in hand */
    px_trace *trace;
    px_plan *plan;
    bool prefetches;
    px_host_loop loops[PX_TRACE_CAPACITY]; /* by batch, */
    size_t entries[PX_TRACE_CAPACITY];     /* and where each starts in the code */
    int row_count;
    px_row_slot rows[(PX_MOST_ROW_SOURCES + 1) * PX_TRACE_CAPACITY]; /* of all the loops */
    bool shows_nans[PX_TRACE_CAPACITY]; /* by node: see find_shown_nans */
    int foremost[PX_TRACE_CAPACITY];    /* by node: see find_foremost_rows */

    /* The batch in hand */
    px_host_loop *loop;
    px_chunk made[PX_TRACE_CAPACITY]; /* by node */
    int read_count;
    px_view read_views[MOST_READS];   /* what it has read from memory, */
    px_chunk read_chunks[MOST_READS]; /* and the values that it got */
    px_host_value delivered, owned;   /* the plan's `columns`, once they have been read */
    const px_node *counters[PX_MOST_HOST_REGISTERS]; /* whose sums the resident values are */
};

/* Whether the PEs along the axis all have elements of the array, and consecutive ones. */
static bool lies_within(const px_span *span, int corner, int length) {
    return !px_span_is_broken(span) && corner + span->origin + span->length <= length;
}

static bool can_compile(const px_compile_target *target, const px_trace *trace, const px_node *node,
                        px_type lanes) {
    const px_host_compiler *c = (const px_host_compiler *)target;
    switch (node->kind) {
    case PX_NODE_COMPUTE:
        return px_has_host_code(c->assembler.encoder, trace, node, lanes);
    case PX_NODE_INPUT:
    case PX_NODE_OUTPUT:
        return node->step.x == 1 && node->step.y == 1 &&
               lies_within(&trace->spans[PX_AXIS_X], node->corner.x, node->store->size.width) &&
               lies_within(&trace->spans[PX_AXIS_Y], node->corner.y, node->store->size.height);
    default:
        return node->kind == PX_NODE_KEEP || node->kind == PX_NODE_COUNT ||
               node->kind == PX_NODE_CHECK;
    }
}

px_host_compiler *px_host_compiler_create(const px_encoder *encoder) {
    px_host_compiler *c = calloc(1, sizeof *c);
    if (c) {
        c->target = (px_compile_target){encoder->vector_bytes, can_compile};
        c->assembler.encoder = encoder;
    }
    return c;
}

void px_host_compiler_free(px_host_compiler *c) {
    if (!c)
        return;
    px_free_code(&c->pages);
    free(c->assembler.bytes.items);
    free(c);
}

const px_compile_target *px_host_target(const px_host_compiler *c) {
    return &c->target;
}

/* The mesh has one NaN, and the host makes many. Arithmetic on reals cannot tell them apart, so
 * they are unified only in a value that *shows* them: one whose bits some reader can see. */
static void find_shown_nans(px_host_compiler *c) {
    memset(c->shows_nans, 0, sizeof c->shows_nans);
    for (int i = c->trace->count; i-- > 0;) {
        const px_node *node = &c->trace->nodes[i];
        bool is_compiled = node->kind == PX_NODE_COMPUTE && c->plan->formats[i].lanes;
        bool copies = node->opcode == PX_OP_MOV || node->opcode == PX_OP_MOV_I64;
        bool chooses = node->opcode == PX_OP_SELECT || node->opcode == PX_OP_SELECT_I64;

        for (int s = 0; s < node->source_count; s++) {
            bool *shows = &c->shows_nans[node->sources[s].node];
            if (!is_compiled)
                *shows = true;
            else if (copies || (chooses && s > 0)) /* the bits pass through */
                *shows |= c->shows_nans[i];
            else
                *shows |= !px_is_real(px_operations[node->opcode].sources[s]);
        }
    }
}

/* For each plane, the lowest row that any reader takes, counted down from the sweep's. That reader
 * is the one that meets each row first. */
static void find_foremost_rows(px_host_compiler *c) {
    for (int i = 0; i < c->trace->count; i++) {
        const px_node *node = &c->trace->nodes[i];
        c->foremost[i] = INT32_MIN;
        for (int s = 0; s < node->source_count; s++) {
            int *row = &c->foremost[node->sources[s].node];
            *row = PX_MAX(*row, node->lead + node->sources[s].rise);
        }
    }
}

/* Addresses */

/* Views that differ only in `along` share a slot, since that goes into the instruction's offset. */
static px_host_address in_slot(px_host_compiler *c, px_slot_kind kind, px_view view, px_type type) {
    int bytes = (int)px_types[type].size;
    px_host_address address = {PX_FIRST_ROW_SLOT, bytes, (ptrdiff_t)view.along * bytes};
    view.along = 0;
    for (int i = 0; i < c->loop->row_count; i++, address.slot++)
        if (c->loop->rows[i].kind == kind && px_same_view(c->loop->rows[i].view, view))
            return address;

    px_row_slot *slot = &c->rows[c->row_count++];
    *slot = (px_row_slot){kind, view, type};
    if (kind == PX_SLOT_SOURCE || kind == PX_SLOT_SINK)
        slot->spare = px_reserve_scratch(c->plan, px_row_pitch(c->plan, type));
    c->loop->row_count++;
    return address;
}

/* In a plane or an array. The hardware does not foresee the next row of a strip, which lies pages
 * away, so the first to meet each row prefetches the one after. */
static px_host_address in_frame(px_host_compiler *c, px_slot_kind kind, px_view view,
                                bool is_foremost) {
    const px_store *store = c->trace->nodes[view.node].store;
    px_type type = store ? store->type : c->plan->formats[view.node].row;
    px_host_address address = in_slot(c, kind, view, type);
    if (!c->prefetches || !is_foremost)
        return address;

    px_assembler *a = &c->assembler;
    size_t width = store ? (size_t)store->size.width : c->trace->planes->stride;
    px_host_address next = address;
    next.offset += (ptrdiff_t)width * address.scale;
    for (int done = 0; done < c->loop->turn * address.scale; done += CACHE_LINE) {
        px_host_apply(a, a->encoder->prefetch, 0, px_host_memory(a, next, false), 0);
        next.offset += CACHE_LINE;
    }
    return address;
}

static px_host_address in_ring(px_host_compiler *c, px_view view) {
    const px_node *node = &c->trace->nodes[view.node];
    const px_format *format = &c->plan->formats[view.node];
    int bytes = (int)px_types[format->row].size;
    px_host_address address = {PX_SLOT_SCRATCH, bytes,
                               (ptrdiff_t)node->offset + (ptrdiff_t)view.along * bytes};

    /* With a rise, even a ring of one row needs a slot, to point at zeros beyond the edge. */
    if (node->lead != node->oldest || view.rise != 0)
        address = in_slot(c, PX_SLOT_ROW, view, format->row);
    if (format->holds_masks && c->assembler.encoder->mask_registers > 0)
        address.scale = 1; /* these need only a bit for each lane */
    return address;
}

/* Values */

static px_chunk load_chunk(px_assembler *a, px_type type, px_host_address address) {
    px_chunk chunk = {0};
    for (int half = 0; half <= px_is_wide(type); half++) {
        chunk.vectors[half] = px_simd_load(a, type, address);
        address.offset += a->encoder->vector_bytes;
    }
    return chunk;
}

static void store_chunk(px_assembler *a, px_type type, px_host_address address, px_chunk *chunk) {
    for (int half = 0; half <= px_is_wide(type); half++) {
        px_simd_store(a, type, address, px_as_vector(a, chunk, half));
        address.offset += a->encoder->vector_bytes;
    }
}

static px_chunk read_view(px_host_compiler *c, px_view view, int lead) {
    px_assembler *a = &c->assembler;
    const px_node *node = &c->trace->nodes[view.node];
    const px_format *format = &c->plan->formats[view.node];
    if (node->kind == PX_NODE_CONSTANT) {
        px_type type = node->wide ? PX_TYPE_I64 : px_integer_type((size_t)a->lane_bytes, true);
        px_host_value value = px_host_constant(a, type, node->value);
        return (px_chunk){{value, value}, .constant = node};
    }

    if (node->kind == PX_NODE_PLANE) {
        bool is_foremost = lead + view.rise == c->foremost[view.node];
        px_slot_kind kind = node->store ? PX_SLOT_SOURCE : PX_SLOT_ROW;
        return load_chunk(a, format->row, in_frame(c, kind, view, is_foremost));
    }
    if (format->holds_masks)
        return (px_chunk){.mask = px_host_memory(a, in_ring(c, view), true)};
    return load_chunk(a, format->row, in_ring(c, view));
}

/* A source: made in this loop, or read in it already, or else read now. */
static px_chunk *chunk_of(px_host_compiler *c, const px_node *reader, px_view view) {
    const px_node *node = &c->trace->nodes[view.node];
    if (px_makes_rows(node) && node->batch == reader->batch)
        return &c->made[view.node];

    for (int i = 0; node->kind != PX_NODE_CONSTANT && i < c->read_count; i++)
        if (px_same_view(c->read_views[i], view))
            return &c->read_chunks[i];

    px_chunk *chunk = &c->read_chunks[c->read_count];
    c->read_views[c->read_count++] = view;
    *chunk = read_view(c, view, reader->lead);
    chunk->is_flag = px_is_flag(node, &c->plan->formats[view.node]);
    return chunk;
}

/* The type that a node works in. In a loop with larger lanes than it needs, a signed type holds all
 * that its own can. */
static px_type lanes_of(const px_format *format) {
    bool is_own_size = (int)px_types[format->lanes].size == format->loop_bytes;
    return is_own_size ? format->lanes : px_integer_type((size_t)format->loop_bytes, true);
}

/* Nodes */

/* 1 in the lanes that a COUNT or a CHECK takes, and 0 in the others. */
static px_host_value columns_of(px_host_compiler *c, const px_node *sink) {
    bool skips_halo = sink->kind == PX_NODE_CHECK;
    px_host_value *columns = skips_halo ? &c->owned : &c->delivered;
    px_slot_kind kind = skips_halo ? PX_SLOT_OWNED : PX_SLOT_DELIVERED;
    if (!*columns)
        *columns =
            px_simd_load(&c->assembler, PX_TYPE_U8, in_slot(c, kind, (px_view){0}, PX_TYPE_U8));
    return *columns;
}

/* Whether two sinks can add to the same sums. Any CHECKs can, since the loop tells only whether
 * there is a fault at all. COUNTs can if they serve one instruction, as when a loop repeats it. */
static bool share_sums(const px_node *a, const px_node *b) {
    return a->kind == b->kind && (a->kind == PX_NODE_CHECK ||
                                  (a->subject == b->subject && a->is_one_tally && b->is_one_tally));
}

/* A COUNT or a CHECK adds 1 to its sums wherever its source is not zero. */
static void compile_count(px_host_compiler *c, px_node *node, px_chunk *source) {
    px_assembler *a = &c->assembler;
    px_host_value columns = columns_of(c, node);
    px_host_value mask = px_as_mask(a, source);

    /* *Resident* sums stay in a register for the whole loop. A node that joins another's gets no
     * offset and finds nothing itself: the other reports for both. */
    for (int i = 0; i < a->resident_count; i++) {
        if (share_sums(c->counters[i], node)) {
            px_simd_count(a, a->residents[i], mask, columns);
            return;
        }
    }

    /* New sums. They stay in a register if one is left, and are otherwise stored in each turn. */
    node->offset = px_reserve_scratch(c->plan, PX_CHUNK * sizeof(uint32_t));
    px_host_address home = {PX_SLOT_SCRATCH, .offset = (ptrdiff_t)node->offset};
    px_host_value resident = px_host_resident(a, home);
    if (resident) {
        c->counters[a->resident_count - 1] = node;
        px_simd_count(a, resident, mask, columns);
        return;
    }
    px_host_value sums = px_simd_count(a, px_simd_load(a, PX_TYPE_I32, home), mask, columns);
    px_simd_store(a, PX_TYPE_I32, home, sums);
}

static void compile_sink(px_host_compiler *c, int number, px_chunk *source) {
    px_assembler *a = &c->assembler;
    px_node *node = &c->trace->nodes[number];
    const px_format *format = &c->plan->formats[number];
    if (node->kind == PX_NODE_COUNT || node->kind == PX_NODE_CHECK) {
        compile_count(c, node, source);
        return;
    }

    px_chunk elements = px_saturate(a, lanes_of(format), source, format->bounds, format->row);
    store_chunk(a, format->row, in_frame(c, PX_SLOT_SINK, (px_view){number}, true), &elements);
}

static void compile_node(px_host_compiler *c, int number) {
    px_assembler *a = &c->assembler;
    const px_node *node = &c->trace->nodes[number];
    const px_format *format = &c->plan->formats[number];
    px_chunk *made = &c->made[number];

    px_chunk *sources[PX_MOST_ROW_SOURCES] = {0};
    for (int s = 0; s < node->source_count; s++)
        sources[s] = chunk_of(c, node, node->sources[s]);
    if (px_is_sink(node)) {
        compile_sink(c, number, sources[0]);
        return;
    }

    if (node->kind == PX_NODE_INPUT) {
        px_host_address elements = in_frame(c, PX_SLOT_SOURCE, (px_view){number}, true);
        *made = load_chunk(a, node->store->type, elements);
    } else {
        px_type type = px_operations[node->opcode].type;
        *made = px_host_operate(a, node->opcode, lanes_of(format), sources);
        if (px_is_real(type) && c->shows_nans[number])
            px_unify_nans(a, made, type);
    }
    made->is_flag = px_is_flag(node, format);
    if (!px_has_rows(c->plan, node))
        return;

    px_host_address row = in_ring(c, (px_view){number});
    if (format->holds_masks)
        px_host_apply(a, a->encoder->store_mask, px_as_mask(a, made), px_host_memory(a, row, true),
                      0);
    else
        store_chunk(a, format->row, row, made);
}

/* The plan */

static void compile_batch(px_host_compiler *c, int number) {
    const px_batch *batch = &c->plan->batches[number];
    c->loop = &c->loops[number];
    *c->loop = (px_host_loop){.turn = c->target.vector_bytes / batch->lane_bytes,
                              .rows = c->rows + c->row_count};
    c->read_count = 0;
    c->delivered = c->owned = 0;

    px_begin_host_loop(&c->assembler, batch->lane_bytes);
    for (int at = batch->first; at < batch->end; at++)
        compile_node(c, c->plan->order[at]);
    c->entries[number] = px_end_host_loop(&c->assembler, PX_FIRST_ROW_SLOT + c->loop->row_count);
}

/* Of all the planes and arrays that the sweep reads or writes. */
static size_t bytes_streamed(const px_trace *trace) {
    size_t per_pe = 0;
    for (const px_node *node = trace->nodes; node < trace->nodes + trace->count; node++)
        if (node->data && (node->readers || px_is_sink(node)))
            per_pe += node->store ? px_types[node->store->type].size : px_lane_bytes(node->wide);
    return per_pe * px_area(trace->planes->size);
}

const px_host_loop *px_compile_plan(px_host_compiler *c, px_trace *trace, px_plan *plan) {
    px_assembler *a = &c->assembler;
    c->trace = trace;
    c->plan = a->plan = plan;
    c->prefetches = bytes_streamed(trace) > LEAST_BYTES_TO_PREFETCH;
    a->bytes.count = 0;
    c->row_count = a->spill_count = 0;
    find_shown_nans(c);
    find_foremost_rows(c);

    for (int b = 0; b < plan->batch_count; b++)
        if (plan->batches[b].is_compiled)
            compile_batch(c, b);

    if (plan->scratch_bytes > INT32_MAX) /* which an instruction's offset cannot reach */
        return NULL;
    if (!a->failed && a->bytes.count > 0)
        a->failed = !px_install_code(&c->pages, a->bytes.items, a->bytes.count);
    for (int b = 0; !a->failed && b < plan->batch_count; b++)
        if (plan->batches[b].is_compiled)
            c->loops[b].function = (px_host_function *)(void *)(c->pages.code + c->entries[b]);
    return a->failed ? NULL : c->loops;
}
