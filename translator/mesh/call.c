/* Prints a nest as calls to libpixmesh, which runtime/pixmesh_nest.h describes:
 *
 *     { px_nest *px_nest_7 = px_nest_open(...);
 *       if (PX_NEST_ASSUME(px_nest_7, w <= stride)) {
 *           px_nest_variable(...); px_nest_array(...); px_nest_stage(..., "the assembly"); ...
 *       }
 *       if (!px_nest_run(px_nest_7))
 *           the user's loop }
 *
 * The C is that of 1989 with gcc's extensions, so that it suits whichever standard the user
 * compiles to. */
#include "translator/mesh/stage.h"

#include <inttypes.h>

enum { INDENT = 4 };

typedef struct {
    const px_mesh_nest *nest;
    px_ir *ir;
    const char *handle;
    int indent;
    px_text text;
    px_exprs conditions; /* which must hold before the host works out the calls' arguments */
} printer;

static PX_PRINTF(2, 3) void line(printer *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    px_text_add(&p->text, "%*s%s\n", p->indent, "",
                px_sprint_list(p->ir->arena, format, arguments));
    va_end(arguments);
}

static const char *quoted(const printer *p, const char *text) {
    return px_string_literal(p->ir->arena, text, strlen(text));
}

/* The C for an expression that the host works out. None of its divisors may be 0. */
static const char *c_of(printer *p, const px_expr *e) {
    px_note_divisors(p->ir, &p->conditions, e);
    return px_expr_text(p->ir, e);
}

static void print_variable(printer *p, const px_object *variable) {
    const char *type = px_c_type(variable->type);
    const char *name = px_spelling_of(variable);

    /* One that has no address is passed in a temporary array. */
    const char *address = px_sprint(p->ir->arena, "&%s", name);
    if (variable->has_no_address)
        address = px_sprint(p->ir->arena, "__extension__ (%s[1]){(%s)%s}", type, type, name);

    bool is_written = !variable->has_no_address && px_used(p->nest->usage, variable, PX_WRITTEN);
    const char *flags = is_written ? "PX_NEST_WRITTEN" : "0";
    if (variable == p->ir->alarm)
        flags = "PX_NEST_WRITTEN | PX_NEST_ALARM";
    line(p, "px_nest_variable(%s, %s, %s, \"%s\", %s);", p->handle, quoted(p, variable->name),
         address, px_types[variable->type].name, flags);
}

static void print_table(printer *p, const px_host_array *host) {
    const px_object *array = host->array;
    line(p, "px_nest_rows(%s, %s, %s, %d, %zu, %s);", p->handle, quoted(p, array->name),
         array->name, array->pitch_count, px_types[array->type].size,
         host->is_written ? "PX_NEST_WRITTEN" : "0");

    for (int level = 0; level <= array->pitch_count; level++)
        PX_EACH(extent, host->by_level[level])
            line(p, "if (%s) px_nest_touch_rows(%s, %d, %s, %s);", c_of(p, extent->when), p->handle,
                 level, c_of(p, extent->least), c_of(p, extent->most));
    for (int level = 0; level < array->pitch_count; level++)
        line(p, "%s = px_nest_pitch(%s, %d);", array->pitches[level]->object->name, p->handle,
             level);
}

static void print_array(printer *p, const px_host_array *host) {
    static const char *const flags[2][2] = {{"0", "PX_NEST_OPEN"},
                                            {"PX_NEST_WRITTEN", "PX_NEST_WRITTEN | PX_NEST_OPEN"}};
    const px_object *array = host->array;
    line(p, "px_nest_array(%s, %s, %s, %zu, %" PRId64 ", %s);", p->handle, quoted(p, array->name),
         array->name, px_types[array->type].size, array->length,
         flags[host->is_written][host->is_open]);

    PX_EACH(extent, host->extents) {
        bool is_sure = extent->when->op == PX_C_CONSTANT;
        if (!is_sure)
            line(p, "if (%s)", c_of(p, extent->when));
        line(p, "%*spx_nest_touch(%s, %s, %s);", is_sure ? 0 : INDENT, "", p->handle,
             c_of(p, extent->least), c_of(p, extent->most));
    }
}

/* How the library knows an array: -1 for one that the loop declares. */
static int number_of(const printer *p, const px_object *array) {
    const px_host_array *host = px_find_host_array(p->nest, array);
    return host ? (int)(host - p->nest->arrays.items) : -1;
}

/* A plane's origin and strides are in the loops' counters, but the library counts PEs from 0. */
static void print_plane(printer *p, const px_stage *stage, const px_grid_plane *plane) {
    px_ir *ir = p->ir;
    const px_expr *origin = px_polynomial_expr(ir, plane->origin);
    const px_expr *depth = px_polynomial_expr(ir, plane->depth.stride);
    if (plane->layers.count)
        origin = px_long_add(ir, origin, px_long_mul(ir, depth, plane->layers.first));

    const char *strides[2];
    for (int axis = PX_AXIS_Y; axis >= PX_AXIS_X; axis--) {
        const px_side *side = &stage->sides[axis];
        const px_expr *stride = px_polynomial_expr(ir, plane->strides[axis]);
        origin = px_size_arithmetic(ir, PX_C_ADD, origin,
                                    px_size_arithmetic(ir, PX_C_MUL, stride, side->first));
        strides[axis] = c_of(p, px_size_arithmetic(ir, PX_C_MUL, stride, px_long(ir, side->step)));
    }

    line(p, "px_nest_plane(%s, %d /* %s */, %s, %s, %s);", p->handle, number_of(p, plane->array),
         px_comment_text(ir->arena, plane->array->name), c_of(p, origin), strides[0], strides[1]);
    if (plane->layers.count)
        line(p, "px_nest_layers(%s, %s, %s);", p->handle, c_of(p, plane->layers.count),
             c_of(p, depth));
    for (px_axis axis = PX_AXIS_X; axis <= PX_AXIS_Y; axis++)
        if (plane->in_use[axis].least)
            line(p, "px_nest_confine(%s, '%c', %s, %s);", p->handle, "xy"[axis],
                 c_of(p, plane->in_use[axis].least), c_of(p, plane->in_use[axis].most));
}

static void print_port(printer *p, const px_port *port) {
    static const char *const kinds[] = {[PX_PORT_WINDOW] = "WINDOW", "COPY", "STAMPS", "SLOTS"};
    line(p, "px_nest_port(%s, PX_NEST_%s, %d /* %s */, %zu, %s);", p->handle, kinds[port->kind],
         number_of(p, port->array), px_comment_text(p->ir->arena, port->array->name),
         px_types[port->type].size, port->length ? c_of(p, port->length) : "0");
}

static const char *flags_of(const printer *p, const px_stage *stage) {
    const struct {
        bool is_set;
        const char *name;
    } flags[] = {{stage->levels == 1, "LINEAR"},
                 {stage->keeps_order, "IN_ORDER"},
                 {stage->has_scan, "SCAN"},
                 {stage->has_wavefront, "WAVEFRONT"},
                 {stage->has_fixed_rows, "FIXED_ROWS"},
                 {stage->needs_whole_rows, "WHOLE_ROWS"},
                 {stage->needs_whole_grid, "WHOLE_GRID"}};

    const char *text = "";
    for (size_t i = 0; i < PX_COUNT(flags); i++)
        if (flags[i].is_set)
            text =
                px_sprint(p->ir->arena, "%s%sPX_NEST_%s", text, *text ? " | " : "", flags[i].name);
    return *text ? text : "0";
}

static void print_stage(printer *p, const px_stage *stage) {
    line(p, "px_nest_stage(%s, %s, %s, %s, __extension__", p->handle,
         c_of(p, stage->sides[0].count), c_of(p, stage->sides[1].count), flags_of(p, stage));

    /* A string literal for each line. The last one closes the call. */
    for (const char *at = stage->assembly; *at;) {
        size_t length = strcspn(at, "\n") + 1;
        line(p, "%*s%s%s", INDENT, "", px_string_literal(p->ir->arena, at, length),
             at[length] ? "" : ");");
        at += length;
    }

    for (int axis = 0; axis < 2; axis++) {
        const px_side *side = &stage->sides[axis];
        if (side->reach)
            line(p, "px_nest_reach(%s, '%c', %d, %d, %d, \"%s\");", p->handle, axis ? 'y' : 'x',
                 side->reach, side->margin[0], side->margin[1], px_edge_names[side->edge]);
    }

    PX_EACH(port, stage->ports)
        if ((*port)->plane)
            print_plane(p, stage, (*port)->plane);
        else
            print_port(p, *port);
}

typedef PX_VECTOR(const char *) conditions;

/* Leaves out NULL, and what is there already. */
static void add_condition(const printer *p, conditions *all, const char *text) {
    if (!text)
        return;
    PX_EACH(known, *all)
        if (strcmp(*known, text) == 0)
            return;
    PX_ADD(p->ir->arena, *all, text);
}

/* Each makes it safe to work out those after it: first that pointers can be followed, then that
 * divisors are not 0, and last the assumptions. */
static conditions conditions_of(printer *p) {
    conditions all = {0};
    PX_EACH(variable, p->nest->variables)
        add_condition(p, &all, (*variable)->guard);
    PX_EACH(host, p->nest->arrays)
        add_condition(p, &all, host->array->guard);

    PX_EACH(assumption, p->nest->assumptions)
        px_note_divisors(p->ir, &p->conditions, *assumption);
    px_add_exprs(p->ir, &p->conditions, p->nest->assumptions);
    PX_EACH(condition, p->conditions)
        if ((*condition)->op != PX_C_CONSTANT || !(*condition)->bits)
            add_condition(p, &all, px_expr_text(p->ir, *condition));
    return all;
}

/* The calls that describe the nest to the library. */
static const char *description_of(printer *p) {
    /* The arrays come first, since their pitches are among the variables. */
    PX_EACH(host, p->nest->arrays)
        if (host->array->pitch_count)
            print_table(p, host);
        else
            print_array(p, host);
    PX_EACH(variable, p->nest->variables)
        print_variable(p, *variable);
    PX_EACH(stage, p->nest->stages)
        print_stage(p, *stage);
    PX_EACH(site, p->nest->followers)
        line(p, "px_nest_follower(%s, %d);", p->handle, (*site)->position.line);

    const char *text = px_adopt(p->ir->arena, &p->text);
    p->text = (px_text){0};
    return text;
}

const char *px_print_call(const px_mesh_nest *nest, int indent) {
    px_arena *arena = nest->ir->arena;
    bool is_resident = nest->stages.items[0]->kind != PX_STAGE_TILED;
    const char *stem = is_resident ? "steps" : "nest";
    const char *flags = is_resident ? "PX_NEST_RESIDENT" : "0";
    const char *otherwise = "the host runs it as it was written";
    if (nest->followers.count) {
        stem = "series";
        flags = "PX_NEST_RESIDENT | PX_NEST_FIRST_CHOICE";
        otherwise = "they run one by one";
    } else if (nest->is_first_choice) {
        stem = "choice";
        flags = "PX_NEST_FIRST_CHOICE";
        otherwise = "there is another plan";
    }
    const char *handle = px_sprint(arena, "px_%s_%d", stem, nest->position.line);
    printer p = {nest, nest->ir, handle, .indent = indent + 2 * INDENT};

    /* The description comes after the conditions, but it is made first, since it adds to them. */
    const char *description = description_of(&p);
    conditions all = conditions_of(&p);

    p.indent -= INDENT;
    if (nest->followers.count)
        px_text_add(&p.text, "{ /* The loops below, on the mesh, where their arrays stay. */\n");
    else
        px_text_add(&p.text, "{ /* The loop below, on the mesh%s. */\n",
                    is_resident ? ", where its arrays stay from trip to trip" : "");
    line(&p, "px_nest *%s = px_nest_open(%d, %s, %d, %s);", p.handle, PX_MAILBOX_VERSION,
         quoted(&p, nest->source.name), nest->position.line, flags);

    PX_EACH(condition, all)
        line(&p, "%sPX_NEST_ASSUME(%s, %s)%s", condition == all.items ? "if (" : "    ", p.handle,
             *condition, condition + 1 == all.items + all.count ? ") {" : " &&");
    if (!all.count)
        line(&p, "{");
    px_text_add(&p.text, "%s", description);
    line(&p, "}");

    line(&p, "if (!px_nest_run(%s)) /* then %s: */", p.handle, otherwise);
    return px_adopt(arena, &p.text);
}
