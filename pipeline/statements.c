/* Names and statements.
 *
 * Statements are carried out as an interpreter would. `x = x + 1` binds the name again to a new
 * value, `repeat 3 { ... }` runs its block three times, and `if` runs the branch that its constant
 * chooses. What is left behind is the code that the expressions emitted. */
#include "pipeline/compiler.h"

#include <math.h>
#include <stdlib.h>

static const char CONDITION[] = "a condition";

static int stages_of_kind(const px_pipe_compiler *c, const char *kind) {
    PX_EACH_MATCH(number, c->stages_by_kind, px_hash_name(kind))
        if (strcmp(c->b.program->stages.items[number - 1].kind, kind) == 0)
            return c->ordinals.items[number - 1];
    return 0;
}

size_t px_begin_stage(px_pipe_compiler *c, px_lexeme at, const char *name, const char *details) {
    int ordinal = stages_of_kind(c, name) + 1;
    PX_ADD(c->r.arena, c->ordinals, ordinal);
    px_lookup_add(c->r.arena, &c->stages_by_kind, px_hash_name(name));

    /* Stages of one kind are named "sobel", "sobel 2" and so on. */
    const char *kind = px_keep(&c->b, "%s", name);
    const char *numbered = ordinal > 1 ? px_keep(&c->b, "%s %d", name, ordinal) : kind;
    px_program_stage stage = {numbered, kind, px_keep(&c->b, "%s", details)};
    if (!PX_PUSH(c->b.program->stages, stage))
        px_arena_give_up(c->r.arena);

    px_region(&c->b, stage.name);
    c->b.position = c->scope.calls ? c->scope.position : at.position;
    return c->b.program->stages.count;
}

bool px_is_numeric(px_pipe_compiler *c, px_pipe_value v, px_lexeme at) {
    if (v.kind == PX_TEXT)
        px_pipe_error(c, at, "this is text, where an image or a number is needed");
    if (v.kind == PX_FINAL)
        px_pipe_error(c, at,
                      "%s's '%s' is no plain image, so it can only be an output; "
                      "`pixmesh list %s` names the others, which go after a dot",
                      v.application->kernel->name, v.output->name, v.application->kernel->name);
    return v.kind == PX_NUMERIC;
}

px_pipe_binding *px_find_binding(const px_pipe_compiler *c, const char *name) {
    PX_EACH_MATCH(number, c->bindings_by_name, px_hash_name(name))
        if (number > c->scope.first_binding &&
            px_same_name(c->bindings.items[number - 1].name.text, name))
            return &c->bindings.items[number - 1];
    return NULL;
}

/* x, y, width or height. Unknown for any other name. */
static px_pipe_value place_named(const char *name) {
    static const char *const names[] = {"x", "y", "width", "height", NULL};
    const px_operand operands[] = {px_coordinate(PX_AXIS_X), px_coordinate(PX_AXIS_Y),
                                   px_property_of(0, PX_PROPERTY_WIDTH),
                                   px_property_of(0, PX_PROPERTY_HEIGHT)};
    int found = px_find_name(names, name);
    if (found < 0)
        return PX_NO_VALUE;
    return (px_pipe_value){PX_NUMERIC, operands[found], .is_grey = true,
                           .is_image = px_varies(operands[found]), .magnitude = PX_LONGEST_SIDE};
}

px_pipe_value px_look_up(px_pipe_compiler *c, px_lexeme name) {
    px_pipe_binding *binding = px_find_binding(c, name.text);
    if (binding) {
        binding->is_used = true;
        return binding->value;
    }

    if (px_same_name(name.text, "true") || px_same_name(name.text, "false"))
        return px_pipe_number(c, px_same_name(name.text, "true"), false);
    if (px_same_name(name.text, "white"))
        return (px_pipe_value){PX_NUMERIC, px_pipe_maximum(), .is_pixels = true, .is_grey = true};

    px_pipe_value place = place_named(name.text);
    if (place.kind && px_is_version_2(c))
        return place;

    px_diagnostic *d = px_pipe_error(c, name, "unknown name '%s'%s", name.text,
                                     place.kind ? "; it is built in from `pipe 2` on" : "");
    if (!d)
        return PX_NO_VALUE;
    const char **known = PX_NEW(c->r.arena, const char *, c->bindings.count + 1);
    for (size_t i = c->scope.first_binding; i < c->bindings.count; i++)
        known[i - c->scope.first_binding] = c->bindings.items[i].name.text;
    px_propose(&c->r, d, name.text, known);

    /* To warn that the intended name is never used would only echo this error. */
    if (d->fix)
        px_find_binding(c, d->fix)->is_used = true;
    return PX_NO_VALUE;
}

static px_pipe_value number_from(px_pipe_compiler *c, px_lexeme word) {
    char *rest;
    double value = strtod(word.text, &rest);
    if (*rest || strpbrk(word.text, "xX")) /* strtod would take hexadecimal */
        return px_pipe_fail(c, word, "'%.40s' is not a number; a size is written \"640x480\"",
                            word.text);

    bool is_whole = !word.text[strspn(word.text, "0123456789")];
    if (!isfinite(value) || (is_whole && value > INT32_MAX))
        return px_pipe_fail(c, word, "'%.40s' is too large", word.text);
    return px_pipe_number(c, value, !is_whole);
}

bool px_is_constant(px_pipe_compiler *c, px_pipe_value v, px_lexeme at, const char *what) {
    bool is_known = px_is_known_number(v);
    if (!is_known && px_is_numeric(c, v, at))
        px_pipe_error(c, at, "%s must be a number that is known before the run%s", what,
                      what == CONDITION ? "; select(...) chooses by the pixels" : "");
    return is_known;
}

bool px_take_step(px_pipe_compiler *c, px_lexeme at) {
    if (++c->steps == PX_MOST_PIPE_STEPS)
        px_pipe_error(c, at, "with its repeats written out, the pipeline has over %d steps",
                      PX_MOST_PIPE_STEPS);
    return c->steps < PX_MOST_PIPE_STEPS && !c->b.failed;
}

/* (1, 2) is the point "1,2", and ((1, 2), (3, 4)) is the table "1,2;3,4". */
static px_pipe_value tuple_from(px_pipe_compiler *c, const px_phrase *e) {
    enum { CHARACTERS_IN_A_STEP = 256, LONGEST_ROW = PX_LONGEST_PIPE / 64 };
    px_text text = {0};
    size_t charged = 0;
    bool ok = true;
    PX_EACH(part, e->parts) {
        /* Text costs steps too, since `t = (t, t)` in a repeat doubles it each time. */
        for (; charged < text.characters.count / CHARACTERS_IN_A_STEP; charged++)
            ok &= px_take_step(c, e->word);
        if (!ok && c->steps >= PX_MOST_PIPE_STEPS)
            break;

        px_pipe_value v = px_evaluate_phrase(c, *part);
        bool is_first = part == e->parts.items;
        if (v.kind == PX_TEXT)
            px_text_add(&text, "%s%.*s", is_first ? "" : ";", LONGEST_ROW, v.text);
        else if (px_is_constant(c, v, (*part)->word, "each entry"))
            px_text_add(&text, "%s%.15g", is_first ? "" : ",", px_constant_of(v));
        else
            ok = false;
    }

    const char *all = px_adopt(c->r.arena, &text);
    return ok ? (px_pipe_value){PX_TEXT, .text = all} : PX_NO_VALUE;
}

px_pipe_value px_evaluate_phrase(px_pipe_compiler *c, const px_phrase *e) {
    if (e->parts.count && !px_take_step(c, e->word))
        return PX_NO_VALUE;

    switch (e->kind) {
    case PX_PIPE_NUMBER:
        return number_from(c, e->word);
    case PX_PIPE_STRING:
        return (px_pipe_value){PX_TEXT, .text = e->word.text};
    case PX_PIPE_NAME:
        return e->member.kind ? px_pipe_member(c, px_look_up(c, e->word), e)
                              : px_look_up(c, e->word);
    case PX_PIPE_OPERATION:
        return px_pipe_operate(c, e);
    case PX_PIPE_CALL:
        return px_pipe_call(c, e);
    case PX_PIPE_TUPLE:
        return tuple_from(c, e);
    default:
        return PX_NO_VALUE;
    }
}

void px_bind_name(px_pipe_compiler *c, px_lexeme name, px_pipe_value value, bool is_fixed) {
    if (!name.kind) /* the parser has reported that */
        return;

    px_pipe_binding *old = px_find_binding(c, name.text);
    if (old && c->conditions > 0)
        old->is_used = true; /* as it would be with settings that skip this branch */
    if (old && (old->is_fixed || is_fixed))
        px_pipe_error(c, name, "'%s' is already %s, on line %d", name.text,
                      old->is_fixed ? "an input or a parameter" : "defined",
                      old->name.position.line);

    PX_ADD(c->r.arena, c->bindings, (px_pipe_binding){name, value, .is_fixed = is_fixed});
    px_lookup_add(c->r.arena, &c->bindings_by_name, px_hash_name(name.text));

    /* The viewer and the graph label a value with the first name that it is given. */
    px_name_value(&c->b, value.operand, px_keep(&c->b, "%.60s", name.text));
    px_program_stage *stages = c->b.program->stages.items;
    if (value.stage && !stages[value.stage - 1].result)
        stages[value.stage - 1].result = px_keep(&c->b, "%s", name.text);
}

/* `param sigma = 1.5 "how soft"`: declares it with the default's type, and gives its setting. */
static px_pipe_value read_parameter(px_pipe_compiler *c, const px_phrase *s) {
    px_pipe_value v = px_evaluate_phrase(c, s->parts.items[0]);
    px_parameter parameter = {px_keep(&c->b, "%s", s->word.text), PX_PARAMETER_TEXT, "TEXT",
                              .summary = px_keep(&c->b, "%s", s->label.kind ? s->label.text : "")};
    if (v.kind == PX_TEXT) {
        parameter.fallback = px_program_keep(c->b.program, v.text, strlen(v.text));
    } else if (px_is_constant(c, v, s->parts.items[0]->word, "the default")) {
        parameter.kind = v.is_real ? PX_PARAMETER_REAL : PX_PARAMETER_INTEGER;
        parameter.placeholder = v.is_real ? "X" : "N";
        parameter.fallback = px_keep(&c->b, "%.15g", px_constant_of(v));
    } else {
        return PX_NO_VALUE;
    }

    const char *setting = px_argument_text(c, &c->scope, parameter.name);
    if (!c->scope.calls) {
        px_add_parameter(&c->b, parameter);
        setting = px_setting_text(c->request->settings, parameter.name);
    }
    px_argument argument = {0};
    px_error error;
    if (!px_parse_argument(&parameter, setting, &argument, &error))
        px_pipe_error(c, s->word, "%s", error.message);
    if (v.kind != PX_TEXT)
        return px_pipe_number(c, argument.real, v.is_real);
    const char *text = argument.text ? argument.text : "";
    return (px_pipe_value){PX_TEXT, .text = text, .is_setting = argument.given};
}

/* In a pipeline that another one uses. */
static px_pipe_value receive_input(px_pipe_compiler *c, px_lexeme name) {
    px_pipe_value v = px_find_argument(&c->scope, name.text)->value;
    if (!px_is_version_2(c) && !v.is_pixels)
        return (px_pipe_value){PX_NUMERIC, px_as_pixels(c, v), .is_pixels = true,
                               .is_grey = v.is_grey, .is_image = true};
    v.is_image = true;
    return v;
}

static px_pipe_value read_input(px_pipe_compiler *c, px_lexeme name) {
    if (c->scope.calls)
        return receive_input(c, name);

    int array = px_find_array(c->b.program, name.text);
    px_pipe_value v = {PX_NUMERIC, .is_pixels = true, .is_image = true, .text = name.text,
                       .stage = px_begin_stage(c, name, name.text, "")};

    v.is_grey = c->b.program->arrays.items[0].channels == 1;

    /* The first input decides the passes. A later one may be grey, and serves each of them. */
    px_patch patch = {(size_t)PX_MAX(array, 0), px_pipe_channel(false)};
    if (array > 0)
        patch.channel = px_binary(&c->b, PX_OP_REM, patch.channel,
                                  px_property_of(patch.array, PX_PROPERTY_CHANNELS));
    v.operand = px_in(&c->b, patch, PX_WORD);
    return array >= 0 ? v : PX_NO_VALUE;
}

void px_forget_bindings(px_pipe_compiler *c, size_t count) {
    c->bindings.count = count;
    px_lookup_truncate(&c->bindings_by_name, count);
}

void px_forget_work(px_pipe_compiler *c, size_t applications, size_t greys) {
    c->applications.count = applications;
    c->greys.count = greys;
    px_lookup_truncate(&c->applications_by_call, applications);
    px_lookup_truncate(&c->greys_by_colour, greys);
}

/* Code that will not run is checked all the same, and then forgotten. */
static void check_only(px_pipe_compiler *c, const px_phrase *block) {
    px_program *program = c->b.program;
    px_program before = *program;
    px_array first_input = program->arrays.items[0];
    size_t bindings = c->bindings.count;
    size_t applications = c->applications.count;
    size_t greys = c->greys.count;
    size_t states = c->states.count;
    bool was_dead = c->is_dead;

    c->is_dead = true;
    px_run_block(c, block, true);
    c->is_dead = was_dead;

    px_take_back(&c->b, before.code.count);
    program->stages.count = c->ordinals.count = before.stages.count;
    program->arrays.count = before.arrays.count;
    program->arrays.items[0] = first_input;
    program->frame_shape = before.frame_shape;
    program->states.count = before.states.count;
    program->memory_words = before.memory_words;
    c->states.count = states;

    px_forget_bindings(c, bindings);
    px_forget_work(c, applications, greys);
    px_lookup_truncate(&c->stages_by_kind, before.stages.count);
}

/* A condition or a count. After an error it is 1, so that the block is still checked. */
static double control_value(px_pipe_compiler *c, const px_phrase *e, const char *what) {
    px_pipe_value v = px_evaluate_phrase(c, e);
    return px_is_constant(c, v, e->word, what) ? px_constant_of(v) : 1;
}

/* The parts are the condition, a block, and perhaps the `else`: a block or another `if`. */
static void run_if(px_pipe_compiler *c, const px_phrase *s) {
    bool holds = control_value(c, s->parts.items[0], CONDITION) != 0;
    size_t taken = holds ? 1 : 2;
    size_t skipped = holds ? 2 : 1;

    /* The skipped branch comes first, since it must not see what the other one binds. */
    c->conditions++;
    if (skipped < s->parts.count)
        check_only(c, s->parts.items[skipped]);
    if (taken < s->parts.count && (!holds || px_take_step(c, s->word)))
        px_run_block(c, s->parts.items[taken], true);
    c->conditions--;
}

static void run_repeat(px_pipe_compiler *c, const px_phrase *s) {
    double count = control_value(c, s->parts.items[0], "the count");
    if (s->parts.count < 2) /* the statement is broken */
        return;
    if (!(count >= 0 && count == floor(count) && count <= PX_MOST_PIPE_STEPS))
        px_pipe_error(c, s->parts.items[0]->word,
                      "the count must be a whole number from 0 to %d, not %g", PX_MOST_PIPE_STEPS,
                      count);
    if (count == 0)
        check_only(c, s->parts.items[1]);

    size_t errors = c->r.errors;
    for (int trip = 0; trip < count && c->r.errors == errors && px_take_step(c, s->word); trip++)
        px_run_block(c, s->parts.items[1], true);
}

void px_run_block(px_pipe_compiler *c, const px_phrase *block, bool is_nested) {
    if (block->kind == PX_PIPE_IF) /* of an `else if` */
        run_if(c, block);

    for (size_t i = 0; block->kind == PX_PIPE_BLOCK && i < block->parts.count; i++) {
        const px_phrase *s = block->parts.items[i];
        if (!px_take_step(c, s->word))
            return;

        bool declares =
            s->kind == PX_PIPE_INPUT || s->kind == PX_PIPE_PARAMETER || s->kind == PX_PIPE_OUTPUT;
        if (declares && is_nested)
            px_pipe_error(c, s->word,
                          "inputs, parameters and outputs cannot be declared within braces");
        else if (is_nested && (s->kind == PX_PIPE_STATE || s->kind == PX_PIPE_USE))
            px_pipe_error(c, s->word, "'state' and 'use' cannot stand within braces");
        else if (s->kind == PX_PIPE_STATE)
            px_run_state(c, s);
        else if (s->kind == PX_PIPE_UNTIL)
            px_run_until(c, s);
        else if (s->kind == PX_PIPE_INPUT)
            px_bind_name(c, s->word, read_input(c, s->word), true);
        else if (s->kind == PX_PIPE_PARAMETER)
            px_bind_name(c, s->word, read_parameter(c, s), true);
        else if (s->kind == PX_PIPE_IF)
            run_if(c, s);
        else if (s->kind == PX_PIPE_REPEAT)
            run_repeat(c, s);
        else if (px_assigns(s))
            px_bind_name(c, s->word, px_evaluate_phrase(c, s->parts.items[0]), false);
    }
}
