/* A program under inspection: what the viewer and the terminal debugger share. */
#ifndef PX_VIEWER_DEBUGGER_SESSION_H
#define PX_VIEWER_DEBUGGER_SESSION_H

#include "runtime/job/feed.h"
#include "viewer/debugger/contents.h"
#include "viewer/debugger/listing.h"
#include "viewer/debugger/trail.h"
#include "viewer/debugger/variables.h"

/* All that is needed to open it, and to open it again when its file has changed. */
typedef struct {
    px_opener *open;
    const char *program;
    const char *assembly; /* its text, if it has no file; may be NULL */
    px_settings settings;
    px_image *const *inputs;
    size_t input_count;
    const char *output;        /* NULL for the main one */
    const px_footage *footage; /* in place of the inputs: the session shows its last frame */
} px_subject;

typedef struct {
    px_job *job;
    px_feed feed;
    px_replay replay;
    px_listing listing;
    px_contents_at *contents;
    int output; /* its array's number, or -1 */
} px_session;

/* The subject's program alone, without its settings or inputs. */
px_job *px_open_job_of(const px_subject *subject, px_error *error);
/* Gives it those, and the wanted output. */
bool px_describe_job(px_job *job, const px_subject *subject, px_error *error);

/* It starts at the run's end. */
px_session *px_session_open(const px_subject *subject, px_error *error);
void px_session_free(px_session *s);

/* The upcoming instruction's number; or their count, at the program's end. */
size_t px_place_now(const px_session *s);
const px_contents_at *px_contents_now(const px_session *s);
/* The part of the mesh that the program uses. */
px_size px_pes_of(const px_session *s);
bool px_is_move(const px_instruction *instruction);
/* To just before the next move after this instruction, or to a breakpoint. */
void px_run_to_move(px_session *s);

/* ideas.c */

typedef enum {
    PX_IDEA_REGION,
    PX_IDEA_LINE, /* of the source */
    PX_IDEA_TURN  /* of a loop; the code between two loops counts as one */
} px_idea;

/* Ends with NULL. */
extern const char *const px_idea_names[];

/* Where the next one begins; or, for a negative `way`, the latest that has begun. */
uint64_t px_step_of_idea(const px_session *s, px_idea idea, int way);

/* layer.c. A layer is one value in each PE: a register, a word of a buffer or memory, or a count.
 */

typedef enum {
    PX_LAYER_PICTURE, /* whichever register best shows the frame at the moment */
    PX_LAYER_REGISTER,
    PX_LAYER_BUFFER,
    PX_LAYER_MEMORY,
    PX_LAYER_VARIABLE, /* it moves from register to register, and at times has none */
    PX_LAYER_ACTIVITY, /* these last two count instructions and packets, and are heat maps */
    PX_LAYER_TRAFFIC
} px_layer_kind;

typedef struct {
    px_layer_kind kind;
    px_operand operand; /* for the picture: absent, or a register to take as that */
    px_direction side;
    int word;          /* of the packet, or of PE memory */
    px_type type;      /* to read it as; PX_TYPE_NONE for what it seems to hold */
    char variable[64]; /* its name; the operand is then the first register that holds it */
} px_layer;

/* A layer, as it stands at one moment. */
typedef struct {
    const void *plane;        /* NULL for zeros */
    const uint32_t *presence; /* of a buffer: its flags */
    size_t stride;
    bool is_buffer, is_wide, is_pixel;
    px_type type;
    uint64_t mask; /* which leaves one of several packed pixels */
} px_layer_values;

/* r3, a name for it, a variable, s0, west, west.1, mem.4, picture, activity or traffic; then
 * perhaps :f32. */
bool px_parse_layer(const px_session *s, const char *text, px_layer *layer, px_error *error);
/* The same, but it refuses a scalar. */
bool px_parse_pe_layer(const px_session *s, const char *text, px_layer *layer, px_error *error);
px_string px_name_layer(const px_session *s, px_layer layer);
/* The register that holds a variable now, with an absent operand if none does. Any other layer is
 * given back as it is. */
px_layer px_locate_layer(const px_session *s, px_layer layer);
/* By the variable that it holds now, if it holds one. */
px_string px_name_register(const px_session *s, px_operand operand);
/* Those worth offering, in a fixed order. Gives how many there are. */
enum { PX_MOST_LAYERS = 2 * PX_MOST_REGISTERS + PX_MOST_OFFERED_VARIABLES + 8 };
size_t px_list_layers(const px_session *s, px_layer layers[PX_MOST_LAYERS]);
px_layer_values px_read_layer(const px_session *s, px_layer layer);
px_layer_values px_read_register(const px_session *s, px_operand operand);
/* In at most `digits` significant ones, for a real number. */
px_string px_format_value(px_type type, uint64_t bits, int digits);

static inline bool px_is_heat_map(px_layer layer) {
    return layer.kind == PX_LAYER_ACTIVITY || layer.kind == PX_LAYER_TRAFFIC;
}

static inline bool px_is_scalar_layer(px_layer layer) {
    bool has_operand = layer.kind == PX_LAYER_REGISTER || layer.kind == PX_LAYER_VARIABLE;
    return has_operand && layer.operand.file == PX_SCALAR;
}

static inline bool px_is_present(const px_layer_values *r, int x, int y) {
    return !r->is_buffer || (r->presence && r->presence[(size_t)y * r->stride + (size_t)x]);
}

static inline uint64_t px_bits_at(const px_layer_values *r, int x, int y) {
    size_t lane = (size_t)y * r->stride + (size_t)x;
    return r->plane ? px_lane(r->plane, r->is_wide, lane) & r->mask : 0;
}

static inline double px_value_at(const px_layer_values *r, int x, int y) {
    uint64_t bits = px_bits_at(r, x, y);
    return r->type == PX_TYPE_I32 ? (int32_t)bits : px_number(r->type, bits);
}

#endif
