/* A machine is a preset, or a JSON file that changes some of a preset's keys:
 *
 *     {"base": "bit-serial", "name": "mine", "latency": {"alu": 2}} */
#include "runtime/machine_file.h"

#include "io/file.h"
#include "runtime/report/report.h"

#include <stdlib.h>

enum { LONGEST_FILE = 1 << 20 };

static bool use_preset(const char *name, px_machine *machine, px_error *error) {
    const px_machine *preset = px_find_preset(name);
    if (preset) {
        *machine = *preset;
        return true;
    }

    px_suggestion suggestion = {.typed = name};
    for (const px_machine *const *known = px_presets; *known; known++)
        px_suggest(&suggestion, (*known)->name);
    return px_misuse(error, "unknown machine '%s'%s", name,
                     suggestion.hint[0] ? suggestion.hint : "; `pixmesh list` names them all");
}

static bool holds_only_strings(json_t *list) {
    size_t i;
    json_t *item;
    json_array_foreach(list, i, item)
        if (!json_is_string(item))
            return false;
    return true;
}

/* The text that --machine-set would take. A list of names is its items, with commas between. */
static char *text_of(json_t *value) {
    if (json_is_string(value))
        return strdup(json_string_value(value));
    if (!json_is_array(value) || !holds_only_strings(value))
        return json_dumps(value, JSON_ENCODE_ANY);

    px_text text = {0};
    size_t i;
    json_t *item;
    px_text_add(&text, "%s", json_array_size(value) ? "" : "none");
    json_array_foreach(value, i, item)
        px_text_add(&text, "%s%s", i ? "," : "", json_string_value(item));
    return px_text_finish(&text);
}

typedef struct {
    int schema;                           /* the latest whose keys it may have */
    bool has_newer_key;                   /* than schema 1 */
    json_t *values[PX_MOST_MACHINE_KEYS]; /* in the order of px_machine_keys */
} description;

static bool read_value(description *d, const char *name, json_t *value, px_error *error) {
    const px_machine_key *key = px_find_machine_key(name, error);
    if (!key)
        return false;
    if (key->schema > d->schema)
        return px_fail(error, "the key '%s' needs \"schema\": %d", name, key->schema);
    if (d->values[key - px_machine_keys])
        return px_fail(error, "the key '%s' is given twice", name);

    d->values[key - px_machine_keys] = value;
    d->has_newer_key |= key->schema > 1;
    return true;
}

/* {"latency": {"alu": 2}} and {"latency.alu": 2} mean the same. */
static bool read_members(description *d, const char *prefix, json_t *object, px_error *error) {
    static const char *const headings[] = {"schema", "name", "base", "notes", NULL};
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        char name[PX_LONGEST_MACHINE_KEY];
        snprintf(name, sizeof name, "%s%s%s", prefix, *prefix ? "." : "", key);
        if (px_find_name(headings, name) >= 0)
            continue;

        bool is_group = !*prefix && json_object_size(value) > 0;
        if (is_group && !read_members(d, name, value, error))
            return false;
        if (!is_group && !read_value(d, name, value, error))
            return false;
    }
    return true;
}

/* In the table's order and not the file's, so that a general key never undoes a particular one. */
static bool apply_values(px_machine *machine, const description *d, px_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && px_machine_keys[i].parameter.name; i++) {
        if (!d->values[i])
            continue;
        char *text = text_of(d->values[i]);
        ok = text ? px_machine_set(machine, px_machine_keys[i].parameter.name, text, error)
                  : px_out_of_memory(error);
        free(text);
    }
    return ok;
}

/* json_object_get, in any letter case. */
static const json_t *heading(json_t *root, const char *name) {
    const char *key;
    json_t *value;
    json_object_foreach(root, key, value)
        if (px_same_name(key, name))
            return value;
    return NULL;
}

static bool apply_description(px_machine *machine, json_t *root, const char *path,
                              px_error *error) {
    if (!json_is_object(root))
        return px_fail(error, "a machine description is a JSON object");

    const json_t *schema = heading(root, "schema");
    const json_t *base = heading(root, "base");
    const json_t *name = heading(root, "name");
    double version = schema ? json_number_value(schema) : PX_MACHINE_SCHEMA;
    if (version != 1 && version != PX_MACHINE_SCHEMA)
        return px_fail(error, "\"schema\" must be the number 1 or %d for this pixmesh",
                       PX_MACHINE_SCHEMA);
    if ((base && !json_is_string(base)) || (name && !json_is_string(name)))
        return px_fail(error, "\"base\" and \"name\" take strings");

    description d = {(int)version};
    if (!use_preset(base ? json_string_value(base) : "default", machine, error) ||
        !read_members(&d, "", root, error))
        return false;

    /* A file that gives no schema may be as old as its base and its keys, and must then keep its
     * cycles. */
    const px_machine *original = px_schema_1_preset(machine);
    if (version == 1 || (!schema && original && !d.has_newer_key)) {
        *machine = original ? *original : *machine;
        px_idealise(machine);
    }

    const char *slash = strrchr(path, '/');
    const char *file_name = slash ? slash + 1 : path;
    snprintf(machine->name, sizeof machine->name, "%s",
             json_string_length(name) > 0 ? json_string_value(name) : file_name);
    machine->summary = NULL;
    return apply_values(machine, &d, error);
}

static bool read_description(px_contents file, px_machine *machine, px_error *error) {
    size_t mark = px_byte_order_mark(file.bytes);
    json_error_t problem;
    json_t *root =
        json_loadb(file.bytes + mark, file.length - mark, JSON_REJECT_DUPLICATES, &problem);
    bool ok = root && apply_description(machine, root, file.path, error);

    /* Every message names the file. */
    if (!root && memchr(file.bytes, '\0', file.length)) {
        px_raise(error, PX_ERROR_INPUT, "%s " PX_NOT_TEXT, file.path);
    } else if (!root) {
        px_raise(error, PX_ERROR_INPUT, "%s", problem.text);
        px_locate(error, (px_source){file.path, file.bytes + mark},
                  (px_position){PX_MAX(problem.line, 1), PX_MAX(problem.column, 1)});
    } else if (!ok) {
        px_raise(error, PX_ERROR_INPUT, "%s: %s", file.path, error->message);
    }

    json_decref(root);
    return ok;
}

bool px_machine_load(const char *given, px_machine *machine, px_error *error) {
    bool is_json = given[0] == '{' && given[strlen(given) - 1] == '}';
    if (is_json)
        return read_description((px_contents){"machine", (char *)given, strlen(given)}, machine,
                                error);
    if (!strpbrk(given, "./"))
        return use_preset(given, machine, error);

    px_contents file;
    if (!px_read_file(given, LONGEST_FILE, &file, error))
        return false;
    bool ok = read_description(file, machine, error);
    free(file.bytes);
    return ok;
}

static json_t *json_of_units(px_unit_set units) {
    json_t *list = json_array();
    for (px_unit unit = 0; unit < PX_UNIT_COUNT; unit++)
        if (units >> unit & 1)
            json_array_append_new(list, json_string(px_unit_names[unit]));
    return list;
}

static json_t *json_of_value(const px_parameter *parameter, double value) {
    if (value == PX_UNSET)
        return json_null();

    switch (parameter->kind) {
    case PX_PARAMETER_REAL:
        return json_real(value);
    case PX_PARAMETER_FLAG:
        return json_boolean(value != 0);
    case PX_PARAMETER_CHOICE:
        return json_string(parameter->choices[(int)value]);
    case PX_PARAMETER_TEXT:
        return json_of_units((px_unit_set)value);
    default:
        return json_integer((json_int_t)value);
    }
}

json_t *px_machine_to_json(const px_machine *machine) {
    json_t *root =
        json_pack("{s:i, s:o}", "schema", PX_MACHINE_SCHEMA, "name", px_json_text(machine->name));
    if (machine->stream.interval)
        json_object_set_new(root, "base", json_string("stream"));

    for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++)
        if (px_machine_has(machine, key))
            json_object_set_new(root, key->parameter.name,
                                json_of_value(&key->parameter, px_machine_get(machine, key)));
    return root;
}

char *px_machine_as_settings(const px_machine *machine) {
    px_text lines = {0};
    for (const px_machine_key *key = px_machine_keys; key->parameter.name; key++) {
        if (!px_machine_has(machine, key))
            continue;

        json_t *value = json_of_value(&key->parameter, px_machine_get(machine, key));
        char *text = text_of(value);
        lines.failed |= !text;
        px_text_add(&lines, "%s=%s\n", key->parameter.name, text ? text : "");
        free(text);
        json_decref(value);
    }
    return px_text_finish(&lines);
}
