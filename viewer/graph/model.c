/* The code is read straight through. Each instruction belongs to a node, and each register and
 * array remembers the node that wrote it last. A read by another node makes a plane between them.
 * A state starts out from a node of its own, to which its last writer sends it back.
 */
#include "viewer/graph/graph.h"

#include "base/arena.h"

#include <stdlib.h>

typedef struct {
    size_t node;    /* that wrote it last, counting from 1 */
    size_t read_by; /* likewise, the last node that has been joined to it */
} origin;

typedef struct {
    px_graph *graph;
    const px_run *run;
    const px_contents_at *contents;
    origin registers[PX_FILE_COUNT][PX_MOST_SCALARS], arrays[PX_MOST_ARRAYS], memory;
    struct {
        size_t node;
        size_t ready; /* the instruction before which it has its first value */
    } states[PX_MOST_STATES];
    bool failed;
} graph_builder;

/* The node of that role and name, which is made if there is none yet. */
static size_t node_for(graph_builder *m, px_graph_node wanted) {
    px_graph *g = m->graph;
    for (size_t i = 0; i < g->nodes.count; i++)
        if (g->nodes.items[i].role == wanted.role &&
            strcmp(g->nodes.items[i].name, wanted.name) == 0)
            return i;
    m->failed |= g->nodes.count == PX_MOST_GRAPH_NODES || !PX_PUSH(g->nodes, wanted);
    return m->failed ? 0 : g->nodes.count - 1;
}

/* A region that only moves an array in or out is that array's node. */
static size_t node_of_instruction(graph_builder *m, const px_instruction *in) {
    const px_program *program = m->graph->program;
    const char *region = in->region ? in->region : program->name;
    px_graph_node node = {PX_GRAPH_WORK, region, region, ""};
    for (size_t i = 0; i < program->stages.count; i++) {
        const px_program_stage *stage = &program->stages.items[i];
        if (strcmp(stage->name, region) == 0)
            node =
                (px_graph_node){strcmp(stage->kind, "state") == 0 ? PX_GRAPH_STATE : PX_GRAPH_WORK,
                                region, stage->kind, stage->details, stage->result};
    }

    const px_array *array = px_has_field(in, 'm') ? &program->arrays.items[in->target] : NULL;
    if (array && px_is_output(array) && px_writes_array(in))
        node = (px_graph_node){PX_GRAPH_OUTPUT, array->name, "output", ""};

    /* A `load` is work: it gathers from its array, and does not just bring it in. */
    bool brings_in = px_operation_of(in)->unit == PX_UNIT_FRAME && !px_writes_array(in);
    if (array && array->role == PX_ROLE_INPUT && brings_in)
        node = (px_graph_node){PX_GRAPH_INPUT, array->name, "input",
                               in->target == 0 ? m->graph->settings : ""};
    return node_for(m, node);
}

static void connect(graph_builder *m, origin *from, size_t to, px_graph_plane plane) {
    px_graph *g = m->graph;
    if (!from->node || from->node == to + 1 || from->read_by == to + 1)
        return;
    from->read_by = to + 1;

    plane.from = from->node - 1;
    plane.to = to;
    plane.count = 1;

    /* Planes of one kind between two nodes share an arrow. */
    for (size_t i = 0; i < g->planes.count; i++) {
        px_graph_plane *known = &g->planes.items[i];
        if (known->from == plane.from && known->to == to && known->type == plane.type &&
            known->is_state == plane.is_state && known->size.width == plane.size.width) {
            if (plane.channels == 1) /* otherwise these are its channels */
                known->count++;
            return;
        }
    }
    m->failed |= g->planes.count == PX_MOST_GRAPH_PLANES || !PX_PUSH(g->planes, plane);
}

static px_graph_plane plane_of_array(const graph_builder *m, size_t array) {
    const px_store *store = &m->run->stores[array];
    return (px_graph_plane){.type = store->type, .channels = store->channels, .size = store->size};
}

/* A register that has just come from an input, or is going to an output, has that array's type. */
static px_graph_plane plane_of_register(const graph_builder *m, const px_instruction *in,
                                        px_operand o, const origin *from) {
    const px_program *program = m->graph->program;
    const px_graph_node *writer = &m->graph->nodes.items[from->node - 1];
    if (o.file != PX_SCALAR && writer->role == PX_GRAPH_INPUT)
        return plane_of_array(m, (size_t)px_find_array(program, writer->name));
    if (o.file != PX_SCALAR && in->opcode == PX_OP_OUT && px_same_operand(o, in->sources[0]))
        return plane_of_array(m, in->target);
    return (px_graph_plane){.type = px_type_held(&m->contents[in - program->code.items], o),
                            .channels = 1,
                            .size = o.file == PX_SCALAR ? (px_size){0} : m->run->frame};
}

static void connect_reads(graph_builder *m, const px_instruction *in, size_t node) {
    px_operand uses[PX_MOST_USES];
    for (int i = px_uses(in, uses); i-- > 0;) {
        if (uses[i].kind != PX_REGISTER)
            continue;
        origin *from = &m->registers[uses[i].file][uses[i].number];
        if (from->node)
            connect(m, from, node, plane_of_register(m, in, uses[i], from));
    }

    px_graph_plane word = {.type = PX_TYPE_I32, .channels = 1, .size = m->run->frame};
    if (px_reads_array(in))
        connect(m, &m->arrays[in->target], node, plane_of_array(m, in->target));
    if (px_operation_of(in)->form == PX_FORM_READ)
        connect(m, &m->memory, node, word);
}

static void take_instruction(graph_builder *m, size_t index, const px_profile_entry *cost) {
    px_graph *g = m->graph;
    const px_instruction *in = &g->program->code.items[index];
    size_t number = g->node_of[index] = node_of_instruction(m, in);
    if (m->failed)
        return;

    px_graph_node *node = &g->nodes.items[number];
    node->cycles += cost->cycles;
    node->instructions += px_on_controller(in) ? 0 : cost->executions;
    node->moves += px_operation_of(in)->unit == PX_UNIT_LINK ? cost->executions : 0;
    connect_reads(m, in, number);

    origin here = {number + 1};
    for (int i = 0; i < in->result_count; i++)
        m->registers[in->results[i].file][in->results[i].number] = here;
    if (px_writes_array(in) || node->role == PX_GRAPH_INPUT)
        m->arrays[in->target] = here;
    if (px_operation_of(in)->form == PX_FORM_WRITE)
        m->memory = here;
}

static origin *origin_of_state(graph_builder *m, const px_state_variable *state) {
    px_operand o = state->operand;
    return o.kind == PX_REGISTER ? &m->registers[o.file][o.number] : &m->memory;
}

/* The region in which a pipeline gives a state its first value; NULL for one of assembly. A file
 * that is used twice has two states of each name, in the order of their stages. */
static const char *region_of_state(const px_program *program, size_t number) {
    const char *name = program->states.items[number].name;
    size_t namesakes = 0;
    for (size_t i = 0; name && i < number; i++)
        namesakes += program->states.items[i].name && !strcmp(program->states.items[i].name, name);

    PX_EACH(stage, program->stages) {
        bool is_named = name && stage->result && strcmp(stage->result, name) == 0;
        if (is_named && strcmp(stage->kind, "state") == 0 && namesakes-- == 0)
            return stage->name;
    }
    return NULL;
}

/* Each has its node, whether or not that region ran in this frame. */
static void open_states(graph_builder *m) {
    const px_program *program = m->graph->program;
    for (size_t i = 0; i < program->states.count && !m->failed; i++) {
        const px_state_variable *state = &program->states.items[i];
        const char *region = region_of_state(program, i);
        const char *name = state->name ? state->name : "memory";
        px_graph_node node = {PX_GRAPH_STATE, region ? region : name, "state", "", name};
        m->states[i].node = node_for(m, node);
        *origin_of_state(m, state) = (origin){m->states[i].node + 1};

        for (size_t at = 0; region && at < program->code.count; at++)
            if (program->code.items[at].region && !strcmp(program->code.items[at].region, region))
                m->states[i].ready = at + 1;
    }
}

/* Hands a state's node what was written to it before that instruction. */
static void feed_state(graph_builder *m, size_t number, size_t before, bool is_for_next_frame) {
    const px_state_variable *state = &m->graph->program->states.items[number];
    bool is_scalar = state->operand.kind == PX_REGISTER && state->operand.file == PX_SCALAR;
    px_graph_plane plane = {.type = px_type_held(&m->contents[before], state->operand),
                            .channels = 1,
                            .is_state = is_for_next_frame,
                            .size = is_scalar ? (px_size){0} : m->run->frame};
    connect(m, origin_of_state(m, state), m->states[number].node, plane);
    if (!is_for_next_frame)
        *origin_of_state(m, state) = (origin){m->states[number].node + 1};
}

static char *settings_of(const px_job *job) {
    px_text all = {0};
    for (const px_parameter *p = job->parameters; p && p->name; p++) {
        const char *text = px_setting_text(px_job_settings(job), p->name);
        if (text)
            px_text_add(&all, "%s: %.*s\n", p->name, (int)strcspn(text, "\n"), text);
    }
    return px_text_finish(&all);
}

bool px_build_graph(px_graph *graph, const px_job *job, const px_contents_at *contents,
                    px_error *error) {
    const px_program *program = job->run.program;
    *graph = (px_graph){program, .settings = settings_of(job)};
    graph->node_of = calloc(program->code.count + 1, sizeof *graph->node_of);
    if (!graph->node_of || !graph->settings)
        return px_out_of_memory(error);

    /* An instruction that took no time never ran, or is only a label or a probe. */
    const px_profile_entry *profile = px_simulator_profile(job->run.simulator);
    graph_builder m = {graph, &job->run, contents};
    open_states(&m);
    for (size_t i = 0; i < program->code.count && !m.failed; i++) {
        graph->node_of[i] = PX_NO_NODE;
        if (profile[i].cycles)
            take_instruction(&m, i, &profile[i]);
        for (size_t state = 0; state < program->states.count; state++)
            if (m.states[state].ready == i + 1)
                feed_state(&m, state, i + 1, false);
    }

    for (size_t state = 0; state < program->states.count && !m.failed; state++)
        feed_state(&m, state, program->code.count, true);
    return !m.failed || px_fail(error, "a graph has at most %d nodes and %d planes",
                                PX_MOST_GRAPH_NODES, PX_MOST_GRAPH_PLANES);
}

void px_graph_free(px_graph *graph) {
    free(graph->nodes.items);
    free(graph->planes.items);
    free(graph->node_of);
    free(graph->settings);
    free(graph->points.items);
    *graph = (px_graph){0};
}
