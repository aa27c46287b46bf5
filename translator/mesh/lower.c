/* Lowers expressions, assignments and conditions.
 *
 * A condition is if-converted. Every PE works out both arms, and then selects each variable's value
 * from the arm that it should have taken. What cannot be undone so, or might fault, runs under a
 * predicate instead; that is, accesses to memory, and loops.
 *
 *     if (v > 0) {                gt      c, v, 0
 *         n = n + 1;              add     n1, n, 1
 *         a[i] = v;               store   a, i, v       only where c
 *     } else {
 *         n = 0;
 *     }                           select  n2, c, n1, 0  and from here on n stands for n2
 */
#include "translator/mesh/lower.h"

/* In operations. Below this size both arms cost less than a branch around one of them. */
enum { LEAST_BRANCH = 48 };

/* Predicates */

static bool is_always_true(px_operand condition) {
    return condition.kind == PX_CONSTANT && condition.bits;
}

/* a && b, in a register, as a guard must be. An absent `a` is true. */
static px_operand both(px_lowering *l, px_operand a, px_operand b) {
    px_operand result = a.kind == PX_ABSENT ? b : px_select(l->b, a, b, px_i32(0));
    if (result.kind == PX_REGISTER)
        return result;
    return px_variable(l->b, px_varies(result) ? PX_WORD : PX_SCALAR, result);
}

/* Those of `outer`'s PEs in which the condition holds. */
static px_predicate narrow(px_lowering *l, px_predicate outer, px_operand condition) {
    if (is_always_true(condition))
        return outer;

    px_operand where = both(l, outer.where, condition);
    if (px_varies(condition))
        return (px_predicate){where, px_reduce(l->b, PX_OP_ANY, where, px_everywhere())};
    return (px_predicate){where, both(l, outer.any, condition)};
}

static px_operand negation(px_lowering *l, px_operand condition) {
    return px_eq(l->b, condition, px_i32(0));
}

/* Memory */

px_operand px_channel_in(const px_lowering *l, size_t array, int channel) {
    bool runs_per_channel = l->b->program->arrays.items[array].channels == PX_CHANNELS_FOLLOW;
    return runs_per_channel ? px_property_of(0, PX_PROPERTY_CHANNEL) : px_i32(channel);
}

/* The instruction that reaches an element, still without a value or a result. Array memory has
 * `load` and `store`, and PE memory has `read` and `write`. */
static px_instruction access_to(px_lowering *l, const px_expr *element, bool writes) {
    static const px_opcode opcodes[2][2][2] = {
        {{PX_OP_READ, PX_OP_READ_64}, {PX_OP_WRITE, PX_OP_WRITE_64}},
        {{PX_OP_LOAD, PX_OP_LOAD_64}, {PX_OP_STORE, PX_OP_STORE_64}}};
    const px_object *array = element->object->whole ? element->object->whole : element->object;
    px_array_home home = l->homes[array->number];
    bool is_wide = px_is_wide(element->type);

    px_operand index = px_lower_operand(l, element->operands[0]);
    px_instruction access = {opcodes[home.is_port][writes][is_wide], .guard = l->predicate.where,
                             .source_count = 1, .sources = {index}};
    if (home.is_port) {
        access.target = home.at;
        access.detail = px_channel_in(l, home.at, element->object->channel);
    } else {
        px_operand words = px_shl(l->b, index, px_i32(is_wide ? 1 : 0));
        access.sources[0] = px_add(l->b, words, px_constant(home.at));
    }
    return access;
}

static bool is_layer_at_port(const px_lowering *l, const px_expr *element) {
    return element->object->holds_layers && l->homes[element->object->number].is_port;
}

/* The host lays a plane's layers one below another. */
static px_patch patch_of_layer(px_lowering *l, const px_expr *element) {
    px_operand layer = px_lower_operand(l, element->operands[0]);
    px_operand top = px_mul(l->b, layer, px_frame_length(PX_AXIS_Y));
    return (px_patch){l->homes[element->object->number].at, px_i32(0), {px_i32(0), top}};
}

static px_operand read_element(px_lowering *l, const px_expr *element) {
    px_register_file file = px_file_for(element->type);
    if (is_layer_at_port(l, element))
        return px_in(l->b, patch_of_layer(l, element), file);

    px_instruction read = access_to(l, element, false);
    if (element->object->holds_layers)
        read.guard = px_everywhere();

    /* The controller loads a uniform element such as weights[k] once, if any PE wants it. */
    bool is_in_array_memory = px_has_field(&read, 'm');
    if (is_in_array_memory && !px_varies(read.sources[0])) {
        file = PX_SCALAR;
        read.guard = l->predicate.any;
    }

    /* Where the guard fails the register is left alone, so it needs a value beforehand. */
    read.result_count = 1;
    if (read.guard.kind == PX_ABSENT)
        read.results[0] = px_fresh(l->b, file);
    else
        read.results[0] = px_variable(l->b, file, px_i32(0));
    px_append(l->b, read);
    return read.results[0];
}

static void write_element(px_lowering *l, const px_stmt *s) {
    /* memory.c writes a histogram's update as a[i] = a[i] + term, with one node for both a[i]. */
    bool accumulates = s->target->object->is_tally && s->value->op == PX_C_ADD &&
                       s->value->operands[0] == s->target;
    px_operand value = px_lower_operand(l, accumulates ? s->value->operands[1] : s->value);

    if (is_layer_at_port(l, s->target)) {
        px_operand whole = px_variable(l->b, px_file_for(s->target->type), value);
        px_out(l->b, patch_of_layer(l, s->target), whole);
        return;
    }

    px_instruction write = access_to(l, s->target, true);
    if (accumulates)
        write.opcode = px_is_wide(s->target->type) ? PX_OP_ACCUMULATE_64 : PX_OP_ACCUMULATE;
    write.sources[write.source_count++] = value;
    px_append(l->b, write);
}

/* Expressions */

static px_lazy lower_conversion(px_lowering *l, const px_expr *e) {
    /* (int)((long)a * b + c) needs no wide arithmetic. If px_low_word only gives back this same
     * conversion, then there is no more to be saved. */
    const px_expr *from = e->operands[0];
    bool is_integral = !px_is_real(from->type) && !px_is_real(e->type);
    if (is_integral && px_is_wide(from->type) && !px_is_wide(e->type)) {
        const px_expr *low = px_low_word(l->ir, from);
        if (low->op != PX_C_CONVERT || low->operands[0] != from)
            from = low;
    }

    px_lazy value = px_lower_expr(l, from);
    px_conversion conversion = px_conversion_of(e->type, from->type);
    for (int i = 0; i < conversion.count; i++) {
        uint32_t second = conversion.steps[i].second;
        px_lazy sources[2] = {value, px_here(px_constant(second))};
        value = px_lazy_apply(l, conversion.steps[i].opcode, second ? 2 : 1, sources);
    }
    return value;
}

/* One arm of `test ? yes : no`. It needs a predicate only if it reads memory, as in
 * i < n ? a[i] : 0. Otherwise the test is not forced, and may still share its arms' shifts. */
static px_lazy lower_select_arm(px_lowering *l, const px_expr *arm, px_lazy test, bool is_yes) {
    px_predicate outer = l->predicate;
    bool reads_memory = !px_is_invariant((px_usage){0}, arm);
    if (reads_memory) {
        px_operand condition = px_force(l, test);
        l->predicate = narrow(l, outer, is_yes ? condition : negation(l, condition));
    }

    px_lazy value = px_lower_expr(l, arm);
    l->predicate = outer;
    return value;
}

static px_lazy lower_select(px_lowering *l, const px_expr *e) {
    px_lazy test = px_lower_expr(l, e->operands[0]);
    if (test.operand.kind == PX_CONSTANT)
        return px_lower_expr(l, e->operands[test.operand.bits ? 1 : 2]);

    px_lazy yes = lower_select_arm(l, e->operands[1], test, true);
    px_lazy no = lower_select_arm(l, e->operands[2], test, false);
    return px_lazy_select(l, e->type, test, yes, no);
}

/* A function of <math.h>; or one of results.c's reductions, as reduce(value, where). */
static px_lazy lower_call(px_lowering *l, const px_expr *e) {
    px_lazy sources[2] = {0};
    for (int i = 0; i < e->count; i++)
        sources[i] = px_lower_expr(l, e->operands[i]);
    if (px_operations[e->function].form != PX_FORM_REDUCE)
        return px_lazy_apply(l, e->function, e->count, sources);

    px_operand where = px_force(l, sources[1]);
    if (is_always_true(where))
        where = px_everywhere();
    return px_here(px_reduce(l->b, e->function, px_force(l, sources[0]), where));
}

static px_lazy lower_operation(px_lowering *l, const px_expr *e) {
    switch (e->op) {
    case PX_C_CONSTANT:
        return px_here(px_constant(e->bits));
    case PX_C_VARIABLE:
        if (l->values[e->object->number].operand.kind == PX_ABSENT)
            return px_here(px_i32(0)); /* it was never assigned, so any value will do */
        return l->values[e->object->number];
    case PX_C_ELEMENT:
        return px_here(read_element(l, e));
    case PX_C_CONVERT:
        return lower_conversion(l, e);
    case PX_C_SELECT:
        return lower_select(l, e);
    case PX_C_CALL:
        return lower_call(l, e);
    case PX_C_NEIGHBOUR:
        return px_lazy_neighbour(l, px_lower_expr(l, e->operands[0]), e->type, e->hop);
    default:
        break;
    }

    px_lazy operands[2] = {0};
    for (int i = 0; i < e->count; i++)
        operands[i] = px_lower_expr(l, e->operands[i]);
    return px_lower_operator(l, e->op, e->operands[0]->type, operands[0], operands[1]);
}

px_lazy px_lower_expr(px_lowering *l, const px_expr *e) {
    px_position outer = l->b->position;
    l->b->position = px_position_within(l, e);
    px_lazy value = lower_operation(l, e);
    l->b->position = outer;
    return value;
}

px_operand px_lower_operand(px_lowering *l, const px_expr *e) {
    return px_force(l, px_lower_expr(l, e));
}

/* Statements */

/* An arena frees nothing, and a new table for each `if` of a large body would fill the memory. */
px_lazy *px_save_values(px_lowering *l) {
    if (l->spare_tables.count == 0)
        PX_ADD(l->ir->arena, l->spare_tables, PX_NEW(l->ir->arena, px_lazy, l->object_count));
    px_lazy *copy = l->spare_tables.items[--l->spare_tables.count];
    return memcpy(copy, l->values, l->object_count * sizeof *copy);
}

/* An inlet's `if (test) variable = window[place]` is one guarded load. */
static bool lower_inflow(px_lowering *l, const px_stmt *s, px_operand condition) {
    const px_stmt *load = s->entry == PX_ENTRY_AFRESH ? s->body.items[0] : NULL;
    if (!load || load->value->op != PX_C_ELEMENT || !px_varies(condition))
        return false;

    px_instruction read = access_to(l, load->value, false);
    read.guard = both(l, px_everywhere(), condition);
    read.result_count = 1;
    read.results[0] =
        px_variable(l->b, px_file_for(load->value->type), px_lower_operand(l, load->target));
    px_append(l->b, read);

    /* The builder shares work only on registers that are written once. */
    l->values[load->target->object->number] =
        px_here(px_variable(l->b, read.results[0].file, read.results[0]));
    return true;
}

static void if_convert(px_lowering *l, const px_stmt *s, px_operand condition) {
    /* PX_ENTRY_AFRESH is for the PEs at the edge, which load for the others (systolic.c). */
    px_predicate outer = l->predicate;
    px_predicate entering = s->entry == PX_ENTRY_AFRESH ? (px_predicate){0} : outer;

    /* Each arm has its own table of the variables' values, and both start from the present ones. */
    px_lazy *else_values = l->values;
    px_lazy *then_values = px_save_values(l);
    l->values = then_values;
    l->predicate = narrow(l, entering, condition);
    px_lower_body(l, s->body);

    l->values = else_values;
    if (s->otherwise.count) {
        l->predicate = narrow(l, entering, negation(l, condition));
        px_lower_body(l, s->otherwise);
    }

    /* This emits a select only for the variables in which the tables differ. */
    l->predicate = outer;
    for (size_t i = 0; i < l->object_count; i++) {
        const px_object *variable = l->ir->objects.items[i];
        size_t mark = px_mark(l->b);
        l->values[i] =
            px_lazy_select(l, variable->type, px_here(condition), then_values[i], else_values[i]);
        if (px_mark(l->b) > mark)
            l->values[i] = px_named(l, l->values[i], variable);
    }
    PX_ADD(l->ir->arena, l->spare_tables, then_values);
}

static void lower_if(px_lowering *l, const px_stmt *s) {
    px_operand condition = px_lower_operand(l, s->value);
    bool may_branch = !px_varies(condition) && s->entry == PX_ENTRY_NESTED;

    if (s->entry == PX_ENTRY_BAND) {
        /* This is spmd.c's `if (active)`, around a band's whole body. Nobody uses what inactive PEs
         * leave in their variables, so it needs no selects. Some PE is sure to be active. */
        px_predicate outer = l->predicate;
        px_region(l->b, px_keep(l->b, "loop at line %d", s->position.line));
        l->predicate.where = narrow(l, outer, condition).where;
        px_lower_body(l, s->body);
        l->predicate = outer;
    } else if (condition.kind == PX_CONSTANT) {
        px_lower_body(l, condition.bits ? s->body : s->otherwise);
    } else if (may_branch && px_body_size(s->body) + px_body_size(s->otherwise) >= LEAST_BRANCH) {
        px_lower_control(l, s);
    } else if (!lower_inflow(l, s, condition)) {
        if_convert(l, s, condition);
    }
}

/* A statement of the translator's own may have no position, and takes that of the one around it. */
void px_lower_body(px_lowering *l, px_body body) {
    px_position outer = l->statement;
    for (size_t i = 0; i < body.count && !l->b->failed; i++) {
        const px_stmt *s = body.items[i];
        l->b->position = l->statement = s->position.line ? s->position : outer;

        if (s->kind == PX_DO_DECLARE)
            l->values[s->object->number] = (px_lazy){0};
        else if (s->kind == PX_DO_IF)
            lower_if(l, s);
        else if (s->kind == PX_DO_FOR || s->kind == PX_DO_REPEAT)
            px_lower_control(l, s);
        else if (s->target->op == PX_C_VARIABLE)
            l->values[s->target->object->number] =
                px_named(l, px_lower_expr(l, s->value), s->target->object);
        else
            write_element(l, s);
    }
    l->b->position = l->statement = outer;
}
