/* Machine descriptions as JSON. docs/machines.md gives the format. */
#ifndef PX_RUNTIME_MACHINE_FILE_H
#define PX_RUNTIME_MACHINE_FILE_H

#include "codegen/model.h"
#include "simulator/keys.h"

#include <jansson.h>

enum { PX_LONGEST_MACHINE_KEY = 128 };

/* NULL if there is none of that name. */
const px_machine *px_find_preset(const char *name);
/* A preset, a path, which has a dot or a slash in it, or the JSON itself, which is in braces. */
bool px_machine_load(const char *given, px_machine *machine, px_error *error);
/* Applies KEY=VALUE. */
bool px_machine_override(px_machine *machine, const char *assignment, px_error *error);
/* A description that loads again as the same machine. */
json_t *px_machine_to_json(const px_machine *machine);
/* The same for a mesh, as a line of KEY=VALUE for each key. The caller frees it. */
char *px_machine_as_settings(const px_machine *machine);

/* What a compiler plans for. */
px_mesh_model px_model_of(const px_machine *machine);

#endif
