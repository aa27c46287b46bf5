/* Which runs the study makes. */
#include "runtime/machine_file.h"
#include "study/claims/claims.h"
#include "study/table.h"

#include <stdlib.h>

enum { EXAMPLE_SIDE = 64, FLOOR_SIDE = 128, OBLONG_RATIO = 4 };
enum { ANGLE = 35, FINE_ANGLE_STEP = 5, COARSE_ANGLE_STEP = 45 };
enum { LARGEST_QUADRATIC_SIDE = 64 }; /* beyond which a cost of MN moves takes too long to run */

const char *const px_method_names[PX_METHOD_COUNT] = {"gather", "route", "sort",  "memory",
                                                      "shear",  "paper", "queued"};

#define RIGID .is_affine = true, .is_rotation = true

const px_test_map px_example_maps[] = {
    {"translate 16,8", {{"translate", "16,8"}}, RIGID},
    {"rotate 180°", {{"rotate", "180"}}, RIGID},
    {"rotate 10°", {{"rotate", "10"}}, RIGID},
    {"35° clockwise about 0,0 (the paper's example)",
     {{"rotate", "-35"}, {"center", "0,0"}},
     RIGID},
    {"rotate 80°", {{"rotate", "80"}}, RIGID},
    {"rotate 90°", {{"rotate", "90"}}, RIGID},
    {0},
};

const px_test_map px_hard_maps[] = {
    {"half turn", {{"rotate", "180"}}, RIGID},
    {"quarter turn clockwise", {{"rotate", "-90"}}, RIGID},
    {"transposition", {{"map", "transpose"}}, .is_affine = true},
    {"shrink to 1/4", {{"scale", "0.25"}}, .is_affine = true},
    {"random permutation", .settings = {{"map", "random"}}},
    {"all to one", .settings = {{"map", "all-to-one"}}},
    {0},
};

const px_test_map px_floor_maps[] = {
    [PX_LENS_MAP] = {"lens", .settings = {{"map", "lens"}}},
    [PX_TURN_MAP] = {"turn by 35°", {{"rotate", "35"}}, RIGID},
    {"perspective", .settings = {{"map", "perspective"}}},
    {"swirl", .settings = {{"map", "swirl"}}},
    {"random permutation", .settings = {{"map", "random"}}},
    {"turn by 60°, mirrored border", .settings = {{"rotate", "60"}, {"border", "mirror"}}},
    {"turn by 90°", {{"rotate", "90"}}, RIGID},
    {"turn by −90°", {{"rotate", "-90"}}, RIGID},
    {0},
};

const int px_port_widths[] = {16, 64, 256, 1024, 4096, 0};

px_experiment px_rotation_pattern(px_method method) {
    return (px_experiment){PX_SQUARE, method, .angle = ANGLE};
}

px_experiment px_floor_pattern(px_topic topic, px_method method, const px_test_map *map) {
    return (px_experiment){topic, method, map, .bilinear = true};
}

px_experiment px_cost_pattern(px_topic topic, px_method method, int map) {
    return (px_experiment){topic, method, &px_floor_maps[map], .bilinear = true, .own_wires = true};
}

bool px_can_do(px_method method, const px_test_map *map) {
    return (method != PX_GATHER || map->is_affine) && (method != PX_SHEAR || map->is_rotation);
}

bool px_has_more_wires(const px_machine *machine) {
    return machine->torus != PX_TORUS_NONE || machine->diagonals;
}

int px_floor_side(const px_claims *claims) {
    return PX_MIN(FLOOR_SIDE, claims->largest_side);
}

/* The side that is run and comes nearest to the machine's own, without being larger. */
int px_costed_side(const px_claims *claims, size_t machine) {
    int own = claims->machines.items[machine].model.mesh.width;
    int side = claims->largest_side;
    while (own > 0 && side > own && side > PX_SMALLEST_SIDE)
        side /= 2;
    return side;
}

/* The experiment on frames that double in side. */
static bool add_sizes(px_claims *claims, px_experiment e, int smallest, int largest) {
    if (e.map && !px_can_do(e.method, e.map))
        return true;

    bool is_oblong = e.topic == PX_OBLONG || e.topic == PX_OBLONG_FLOOR;
    bool ok = true;
    for (int side = smallest; ok && side <= PX_MIN(largest, claims->largest_side); side *= 2) {
        e.size = (px_size){side, is_oblong ? side / OBLONG_RATIO : side};
        ok = PX_PUSH(claims->experiments, e);
    }
    return ok;
}

/* The runs that test the paper's own claim. */
static bool plan_claim(px_claims *claims, px_method method) {
    int largest = claims->largest_side;
    px_experiment e = px_rotation_pattern(method);
    bool ok = add_sizes(claims, e, PX_SMALLEST_SIDE, largest);
    e.topic = PX_OBLONG;
    ok = ok && add_sizes(claims, e, PX_SMALLEST_SIDE, largest);

    e.topic = PX_ANGLE;
    bool ignores_angle = method == PX_SORT || method == PX_MEMORY;
    int step = ignores_angle ? COARSE_ANGLE_STEP : FINE_ANGLE_STEP;
    for (e.angle = 0; e.angle <= 180; e.angle += step)
        ok = ok && add_sizes(claims, e, EXAMPLE_SIDE, EXAMPLE_SIDE);

    e.angle = 0;
    e.topic = PX_EXAMPLE;
    for (e.map = px_example_maps; method == PX_PAPER && e.map->title; e.map++)
        ok = ok && add_sizes(claims, e, EXAMPLE_SIDE, EXAMPLE_SIDE);

    e.topic = PX_HARD;
    for (e.map = px_hard_maps; e.map->title; e.map++) {
        /* Where all pixels go to one PE, as in the last map, they queue for it one by one. */
        bool is_quadratic = method == PX_QUEUED && !e.map[1].title;
        int limit = is_quadratic ? LARGEST_QUADRATIC_SIDE : largest;
        ok = ok && add_sizes(claims, e, PX_SMALLEST_SIDE, limit);
    }
    return ok;
}

static bool plan_floor(px_claims *claims, px_method method) {
    int side = px_floor_side(claims);
    bool ok = true;
    for (const px_test_map *map = px_floor_maps; ok && map->title; map++) {
        px_experiment square = px_floor_pattern(PX_FLOOR, method, map);
        ok = add_sizes(claims, square, side, side) &&
             add_sizes(claims, px_floor_pattern(PX_OBLONG_FLOOR, method, map), side, side);

        square.own_wires = true;
        if (px_has_more_wires(&claims->machines.items[0].model))
            ok = ok && add_sizes(claims, square, side, side);
    }
    return ok;
}

/* Each width of port, with nearest and then bilinear sampling. */
static bool plan_ports(px_claims *claims, px_method method) {
    px_experiment e = {PX_PORT, method, .angle = ANGLE, .own_wires = true};
    bool ok = true;
    for (int i = 0; ok && px_port_widths[i / 2]; i++) {
        e.port_bits = px_port_widths[i / 2];
        e.bilinear = i % 2;
        ok = add_sizes(claims, e, PX_SMALLEST_SIDE, claims->largest_side);
    }
    return ok;
}

/* With one frame and with two, whose difference is what each further frame costs. */
static bool add_frames(px_claims *claims, px_experiment e, int smallest) {
    px_experiment second = e;
    second.two_frames = true;
    return add_sizes(claims, e, smallest, claims->largest_side) &&
           add_sizes(claims, second, smallest, claims->largest_side);
}

static bool plan_costs(px_claims *claims, px_method method, int map) {
    bool ok = add_frames(claims, px_cost_pattern(PX_TILES, method, map), 2 * PX_BLOCK_MESH_SIDE);
    if (method == PX_ROUTE)
        ok = ok &&
             add_frames(claims, px_cost_pattern(PX_BLOCKS, method, map), 2 * PX_BLOCK_MESH_SIDE);

    px_experiment e = px_cost_pattern(PX_PRESET, method, map);
    for (e.machine = 0; ok && e.machine < claims->machines.count; e.machine++)
        ok = add_frames(claims, e, PX_SMALLEST_SIDE);
    return ok;
}

static bool plan_method(px_claims *claims, px_method method) {
    bool ok = plan_claim(claims, method);
    if (method < PX_MEMORY)
        ok = ok && plan_floor(claims, method);
    if (method <= PX_MEMORY)
        ok = ok && plan_ports(claims, method);
    for (int map = 0; method <= PX_MEMORY && method != PX_SORT && map < PX_COSTED_MAPS; map++)
        ok = ok && plan_costs(claims, method, map);
    return ok;
}

static const char *sampling_of(const px_experiment *e) {
    return e->bilinear ? "bilinear" : "nearest";
}

static bool add_setting(px_experiment *e, const char *name, const char *text) {
    px_setting setting = {name, text};
    return PX_PUSH(e->settings, setting);
}

/* Whatever size the machine has, the mesh is the one that the experiment needs. */
static bool describe_machine(const px_claims *claims, px_experiment *e) {
    snprintf(e->port_text, sizeof e->port_text, "%d", e->port_bits);
    snprintf(e->mesh_text, sizeof e->mesh_text, "%dx%d", PX_BLOCK_MESH_SIDE, PX_BLOCK_MESH_SIDE);
    bool ok = add_setting(e, "machine", claims->machines.items[e->machine].source) &&
              add_setting(e, "columns", "0") && add_setting(e, "rows", "0");

    if (!e->own_wires)
        ok = ok && add_setting(e, "torus", "none") && add_setting(e, "diagonals", "false");
    if (e->port_bits)
        ok = ok && add_setting(e, "port_bits", e->port_text);
    if (e->topic == PX_BLOCKS || e->topic == PX_TILES)
        ok = ok && add_setting(e, "mesh", e->mesh_text);
    if (e->topic == PX_BLOCKS)
        ok = ok && add_setting(e, "layout", "block");
    return ok;
}

/* The trial's own settings are those of the map. */
static bool make_trial(const px_claims *claims, px_experiment *e, px_trial *trial) {
    bool ok = describe_machine(claims, e) && add_setting(e, "method", px_method_names[e->method]) &&
              add_setting(e, "interp", sampling_of(e));
    *trial = (px_trial){"warp",
                        {e->settings.items, e->settings.count},
                        .frame = e->size,
                        .channels = e->two_frames ? 2 : 1};
    e->trial = trial;

    snprintf(e->angle_text, sizeof e->angle_text, "%d", e->angle);
    trial->own[0] = (px_setting){"rotate", e->angle_text};
    if (e->map)
        memcpy(trial->own, e->map->settings, sizeof e->map->settings);
    return ok;
}

static bool choose_machines(px_claims *claims, const char *source, px_error *error) {
    px_test_machine chosen = {source};
    if (!px_machine_load(source, &chosen.model, error))
        return false;
    if (chosen.model.stream.interval)
        return px_misuse(error, "claims studies a mesh, and %s is a stream machine", source);

    bool ok = PX_PUSH(claims->machines, chosen);
    for (const px_machine *const *preset = px_presets; ok && *preset; preset++) {
        px_test_machine other = {(*preset)->name, **preset};
        bool is_compared = !other.model.stream.interval && *preset != &px_twin_machine;
        if (*preset != px_find_preset(source) && is_compared)
            ok = PX_PUSH(claims->machines, other);
    }
    return ok || px_out_of_memory(error);
}

bool px_claims_plan(px_claims *claims, const char *machine, int largest_side, px_error *error) {
    *claims = (px_claims){.largest_side = largest_side};
    if (!choose_machines(claims, machine, error))
        return false;
    for (px_method method = 0; method < PX_METHOD_COUNT; method++)
        if (!plan_method(claims, method))
            return px_out_of_memory(error);

    claims->trials = px_allocate(claims->experiments.count, sizeof *claims->trials, error);
    for (size_t i = 0; claims->trials && i < claims->experiments.count; i++)
        if (!make_trial(claims, &claims->experiments.items[i], &claims->trials[i]))
            return px_out_of_memory(error);
    return claims->trials != NULL;
}

/* What a machine cannot hold is a finding. What the host cannot hold spoils the study. */
bool px_claims_run(px_claims *claims, const px_laboratory *lab, px_error *error) {
    px_run_trials(lab, claims->trials, claims->experiments.count);
    FOR_EACH_EXPERIMENT(claims, e) {
        if (strstr(px_trial_failure(e->trial), "out of memory"))
            return px_fail(error, "%s failed on %dx%d: %s", px_method_names[e->method],
                           e->size.width, e->size.height, px_trial_failure(e->trial));
    }
    return true;
}

static void add_row(px_text *text, const px_claims *claims, const px_experiment *e) {
    static const char *const topics[PX_TOPIC_COUNT] = {
        "square",       "oblong", "angle",  "example", "hard", "floor",
        "oblong-floor", "port",   "preset", "blocks",  "tiles"};
    const px_machine *machine = &claims->machines.items[e->machine].model;
    px_text_add(text, "%s,%s,%s,%d,", topics[e->topic], px_method_names[e->method], sampling_of(e),
                e->port_bits ? e->port_bits : machine->port_bits);
    px_table_results(px_leading_columns, text, e->trial);

    const px_setting *map = e->trial->own;
    char options[64];
    snprintf(options, sizeof options, map[1].name ? "%s=%s %s=%s" : "%s=%s", map[0].name,
             map[0].text, map[1].name, map[1].text);
    px_csv_add_quoted_field(text, options, ',');

    px_csv_add_field(text, machine->name, ',');
    px_text_add(text, "%s,%d,%d,%d,", e->own_wires ? "own" : "plain", e->size.width, e->size.height,
                e->trial->channels);
    if (px_ran(e))
        px_text_add(text, "%.0f", px_floor(e));
    px_text_add(text, "\n");
}

bool px_claims_write_table(const px_claims *claims, FILE *stream, px_error *error) {
    px_text text = {0};
    px_text_add(&text, "topic,method,interp,port_bits,");
    px_table_headings(px_leading_columns, &text);
    px_text_add(&text,
                "options,machine,wires,frame.width,frame.height,frames,resample.least_moves\n");
    FOR_EACH_EXPERIMENT(claims, e) {
        add_row(&text, claims, e);
    }

    char *table = px_text_finish(&text);
    if (!table)
        return px_out_of_memory(error);
    fputs(table, stream);
    free(table);
    return true;
}

void px_claims_free(px_claims *claims) {
    for (size_t i = 0; claims->trials && i < claims->experiments.count; i++) {
        px_trial_clear(&claims->trials[i]);
        free(claims->experiments.items[i].settings.items);
    }
    free(claims->trials);
    free(claims->experiments.items);
    free(claims->machines.items);
}
