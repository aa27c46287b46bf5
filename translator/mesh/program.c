/* Makes a whole program of a stage. It declares the ports, takes in the mailbox's words and the
 * planes, runs the lowered body, and gives back the words and the planes that were written. */
#include "translator/mesh/lower.h"

#include <ctype.h>

enum { LONGEST_STEM = 24, LONGEST_QUOTE = 60 };

/* Declarations */

/* An outer array's name may be any C, so `image->rows` gives image_rows_plane. */
static const char *port_name(px_builder *b, const px_port *port) {
    static const char *const kinds[] = {"plane", "memory", "copy", "stamps", "slots"};
    char stem[LONGEST_STEM + 1] = "";
    size_t length = 0;
    for (const char *c = port->array->name; *c && length < LONGEST_STEM; c++)
        if (isalpha((unsigned char)*c) || (length && isdigit((unsigned char)*c)))
            stem[length++] = *c;
        else if (length && stem[length - 1] != '_')
            stem[length++] = '_';

    const char *name = px_keep(b, "%s_%s", stem, kinds[port->kind]);
    bool is_taken = px_find_array(b->program, name) >= 0;
    return is_taken ? px_keep(b, "%s_%zu", name, b->program->arrays.count) : name;
}

/* NULL unless the port is for a parameter of an image function. */
static const px_image_parameter *parameter_for(const px_stage *stage, const px_port *port) {
    PX_EACH(parameter, stage->parameters)
        if (parameter->array == port->array)
            return parameter;
    return NULL;
}

/* Gives the port's number among the program's arrays. */
static size_t declare_port(px_lowering *l, const px_port *port) {
    const px_image_parameter *parameter = parameter_for(l->stage, port);
    if (parameter)
        return parameter->number; /* signature.c has declared it */

    /* A host gives each array its size. An image function's own arrays have none to do so. */
    px_array array = {port_name(l->b, port), .role = PX_ROLE_SCRATCH, .type = port->object->type,
                      .channels = 1};
    if (l->stage->kind == PX_STAGE_IMAGE) {
        int count = (int)port->count->bits;
        array.size.width = PX_MIN(count, PX_LONGEST_SIDE);
        array.size.height = (int)px_divide_up((uint64_t)count, PX_LONGEST_SIDE);
    }
    return px_declare(l->b, array);
}

static void declare_arrays(px_lowering *l) {
    PX_EACH(port, l->stage->ports)
        l->homes[(*port)->object->number] =
            (px_array_home){.is_port = true, .at = declare_port(l, *port)};

    PX_EACH(own, l->stage->privates)
        if (!own->slots)
            l->homes[own->object->number].at = (size_t)own->address;
    l->b->program->memory_words = (int)l->stage->local_words;
}

/* What comes in and goes out */

static px_operand get_word(px_builder *b, size_t word, const char *name) {
    px_operand value = px_fresh(b, PX_SCALAR);
    const char *note = px_keep(b, "%.*s", LONGEST_QUOTE, name);
    px_append(b, (px_instruction){PX_OP_GET, .result_count = 1, .results = {value},
                                  .source_count = 1, .sources = {px_constant(word)}, .note = note});
    return value;
}

static void put_word(px_lowering *l, size_t word, px_operand value, px_operand guard) {
    if (px_varies(value))
        px_refuse(l->b, PX_ERROR_INPUT, "it leaves a variable with a different value in each PE");
    px_append(l->b, (px_instruction){PX_OP_PUT, guard, .source_count = 2,
                                     .sources = {px_constant(word), value}});
}

/* The origin of an image function's plane is its channel. */
static px_patch patch_of(const px_lowering *l, const px_port *port) {
    size_t array = l->homes[port->object->number].at;
    int64_t channel = 0;
    if (l->stage->kind == PX_STAGE_IMAGE)
        px_is_number(port->plane->origin, &channel);
    return (px_patch){array, px_channel_in(l, array, (int)channel)};
}

/* Layers come and go as the body says (layers.c). */
static bool is_single_plane(const px_port *port) {
    return port->plane && port->plane->depth.motion == PX_STILL;
}

/* What has no line of its own belongs to the loop as a whole. */
static void go_to(px_lowering *l, px_position position) {
    l->b->position = position.line ? position : l->statement;
}

static void take_in(px_lowering *l) {
    px_stage *stage = l->stage;
    px_region(l->b, "in");
    PX_EACH(in, stage->live_ins) {
        px_operand value = in->operand;
        if (value.kind == PX_ABSENT)
            value = get_word(l->b, in->word, in->variable->name);
        l->values[in->variable->number] = px_named(l, px_here(value), in->variable);
    }

    /* An image function's outputs and its own arrays start as zeros. Other planes are read in. */
    PX_EACH(plane, stage->planes)
        l->values[(*plane)->entry->number] = px_here(px_i32(0));
    PX_EACH(each, stage->ports) {
        const px_port *port = *each;
        const px_image_parameter *parameter = parameter_for(stage, port);
        if (!is_single_plane(port) || port->plane->cover.band ||
            (parameter && !parameter->has_contents))
            continue;

        const px_grid_plane *plane = port->plane;
        go_to(l, plane->first_read.line ? plane->first_read : plane->last_write);
        px_operand value = px_in(l->b, patch_of(l, port), px_file_for(port->type));
        l->values[plane->entry->number] = px_named(l, px_here(value), plane->entry);
    }

    if (stage->order_dependent)
        l->values[stage->order_dependent->number] = px_here(px_i32(0));
}

/* The PEs whose elements of the plane go out. */
static px_operand covered_pes(px_lowering *l, const px_grid_plane *plane) {
    if (!plane->cover.band)
        return px_everywhere();
    px_operand is_within = px_force(l, l->values[plane->cover.is_within->number]);
    return is_within.kind == PX_CONSTANT ? px_everywhere() : is_within;
}

static void give_back(px_lowering *l) {
    px_stage *stage = l->stage;

    /* This word is put only if it is set, so that a later tile cannot clear it. */
    if (stage->order_dependent) {
        px_operand value = px_force(l, l->values[stage->order_dependent->number]);
        px_operand flag = px_variable(l->b, PX_SCALAR, value);
        put_word(l, PX_WORD_ORDER_DEPENDENT, flag, flag);
    }

    PX_EACH(in, stage->live_ins)
        if (in->is_live_out)
            put_word(l, in->word, px_force(l, l->values[in->variable->number]), px_everywhere());

    PX_EACH(each, stage->ports) {
        const px_port *port = *each;
        if (!is_single_plane(port) || !port->plane->is_written)
            continue;

        go_to(l, port->plane->last_write);

        /* Forcing the value is still the loop's work. Only the last instruction is output. */
        px_operand value = px_force(l, l->values[port->plane->entry->number]);
        px_patch to = patch_of(l, port);
        px_operand where = covered_pes(l, port->plane);
        const char *region = l->b->region;
        px_region(l->b, "out");
        px_append(l->b, (px_instruction){px_is_wide(port->type) ? PX_OP_OUT_64 : PX_OP_OUT, where,
                                         .source_count = 1, .sources = {value},
                                         .detail = to.channel, .target = to.array});
        px_region(l->b, region);
    }
}

/* The whole program */

bool px_finish_stage(px_stage *stage, px_array_set wanted) {
    px_mesh_nest *nest = stage->nest;
    px_ir *ir = stage->ir;
    px_builder *b = &stage->builder;

    /* The plane of an image function's own array never leaves the mesh, so it needs no port. */
    PX_EACH(plane, stage->planes)
        if ((*plane)->array->is_outer && (*plane)->depth.motion == PX_STILL)
            px_port_for(stage, (px_port){PX_PORT_PLANE, (*plane)->array, .type = (*plane)->type,
                                         .plane = *plane});
    if (nest->refusal.text)
        return false;

    px_lowering l = {stage, ir, b, .object_count = ir->objects.count, .statement = nest->position};
    b->position = nest->position;
    l.homes = PX_NEW(ir->arena, px_array_home, l.object_count);
    l.values = PX_NEW(ir->arena, px_lazy, l.object_count);
    declare_arrays(&l);
    take_in(&l);
    px_region(b, "set-up");
    px_lower_body(&l, stage->prologue);
    px_lower_body(&l, stage->body);
    give_back(&l);
    px_write_names(&l);

    b->model = nest->model;
    b->updates_in_place = true;
    b->program = px_builder_finish(b, wanted, nest->model->registers);
    if (!b->program) {
        px_refuse_nest(nest, "%s", b->error->message);
        return false;
    }

    /* The assembler would refuse a program with no instructions. */
    if (b->program->code.count == 0 && !PX_PUSH(b->program->code, (px_instruction){PX_OP_HALT}))
        px_arena_give_up(ir->arena);
    px_quote_lines(b->program, nest->source, ir->arena);
    return true;
}
