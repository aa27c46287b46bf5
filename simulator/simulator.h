/* Runs a program on a mesh.
 *
 *     px_simulator *s = px_simulator_create(program, &options, &error);
 *     if (s && px_simulator_run(s, PX_FOREVER, &error))
 *         use(px_simulator_counters(s));
 *     px_simulator_free(s);
 *
 * The program covers the frame, a rectangle in the mesh's north-west corner; PEs outside it are
 * switched off. A frame larger than the mesh needs a tiler, and has the same results. A program
 * that reads `channel` makes one pass for each channel of its first input, and each pass starts
 * with empty buffers and zeros in every register that is not state.
 */
#ifndef PX_SIMULATOR_SIMULATOR_H
#define PX_SIMULATOR_SIMULATOR_H

#include "base/interrupt.h"
#include "simulator/machine.h"
#include "simulator/planes.h"

#include <stdatomic.h>

#define PX_FOREVER UINT64_MAX

/* Without a limit on cycles, a pass that runs this many instructions is taken not to end. */
enum { PX_DEFAULT_INSTRUCTION_LIMIT = 10000000 };

typedef struct px_engine px_engine; /* engine.h */
typedef struct px_tiler px_tiler;   /* tiler.h */

/* The host's instructions that the fast engine may use. */
typedef enum {
    PX_VECTOR_BEST, /* the highest that the host has and the variable PIXMESH_CPU allows */
    PX_VECTOR_BASELINE,
    PX_VECTOR_AVX2,
    PX_VECTOR_AVX512,
} px_vector_level;

extern const char *const px_vector_level_names[];

/* The highest that the host has. */
px_vector_level px_best_vector_level(void);
/* What PX_VECTOR_BEST stands for. False if PIXMESH_CPU names no level. */
bool px_allowed_vector_level(px_vector_level *level, px_error *error);

typedef struct px_simulator px_simulator;

typedef struct {
    const px_machine *machine;
    px_size mesh, frame;
    const px_store *stores; /* one for each array; a list's is unused */
    uint64_t max_cycles;    /* 0 for the default limit; may be PX_FOREVER */
    uint64_t *mailbox;      /* for `get` and `put`; no part of a snapshot */
    size_t mailbox_words;
    bool keeps_stores;    /* so that a reset leaves the arrays as they are */
    bool has_many_frames; /* so the caller ends the last with px_simulator_drain */
    int frame_number;     /* in its sequence */
    /* To run one frame apart: a simulator of the same program, whose state this one begins with. It
     * is left as it is, and must outlive this one. May be NULL. */
    const px_simulator *before;

    const px_engine *engine; /* such as px_fast_engine */
    const px_tiler *tiler;   /* may be NULL if the frame fits the mesh */
    bool holds_frame;        /* so each pixel has a PE even if the mesh is too small: for a tiler */

    /* None of the rest changes a result or a counter. Zero is always a good choice. */
    int threads;
    px_vector_level vector_level; /* never above px_best_vector_level() */
    bool only_interprets;         /* as when the system refuses executable memory */
    bool split_finely;          /* use bands, strips and compiled code however small the frame is */
    size_t memory_limit;        /* bytes of host memory for the PEs' state */
    bool inspectable;           /* keep registers up to date even after their last use */
    bool counts_by_pe;          /* its packets and its instructions in this pass, for heat maps */
    _Atomic uint64_t *progress; /* follows the cycle count, for another thread to read */
    px_interrupt interrupt;     /* asked before each instruction */
    /* Called for each instruction that takes time, and once the run has finished for each whose
     * output has yet to leave. It sees no state, so it forces no flush. */
    void (*timeline)(void *context, size_t instruction, px_cause cause, uint64_t start,
                     uint64_t cycles);
    void *observer_context; /* for that */
} px_simulator_options;

typedef struct {
    uint64_t total;
    uint64_t cycles[PX_CAUSE_COUNT];
    uint64_t steps;        /* instructions of every kind but probes */
    uint64_t instructions; /* issued to the array */
    uint64_t moves;
    uint64_t move_bits; /* the width of the packet, summed over the moves */
    uint64_t port_bits;
    uint64_t active;  /* PEs that took part, summed over the instructions */
    uint64_t pe_bits; /* the most that a PE has had to hold */
} px_counters;

/* The same for one instruction of the program. */
typedef struct {
    uint64_t executions, cycles, active;
    uint64_t bits;         /* over one link, or through the port */
    uint64_t samples;      /* taken by the sensors */
    uint64_t work;         /* in a PE, in operations on one bit by one bit; see px_work */
    int narrowest, widest; /* of its executions, in bits */
} px_profile_entry;

/* What a `report` instruction last put under a key. */
typedef struct {
    uint64_t bits;
    px_type type; /* PX_TYPE_NONE if none has */
} px_reported;

/* The program, the machine and the stores must outlive the simulator. */
px_simulator *px_simulator_create(const px_program *program, const px_simulator_options *options,
                                  px_error *error);
void px_simulator_free(px_simulator *s);

/* Back to cycle 0, keeping the host memory already obtained. */
void px_simulator_reset(px_simulator *s);
/* The same, for a frame of fresh data that follows the one that `before` has finished, so that
 * their I/O can overlap. That is `s` itself, or has the same program and machine. */
void px_simulator_next_frame(px_simulator *s, const px_simulator *before);
/* After a finished run with `has_many_frames`, goes on to the next frame of a sequence. The state
 * stays, and the counters and the profile go on growing. */
void px_simulator_continue(px_simulator *s);
/* After a finished run, waits for the outputs that are still on their way, and counts the cycles.
 */
void px_simulator_drain(px_simulator *s);

/* A run ends at the first of these that it meets, once any probes there are done. It does not
 * stop at a breakpoint until it has taken a step. */
typedef struct {
    uint64_t cycle, step;
    const bool *instructions; /* breakpoints, by instruction; may be NULL */
} px_stop;

/* False on a fault, after which only a reset or a restore makes the simulator usable again. */
bool px_simulator_run_to(px_simulator *s, px_stop stop, px_error *error);
/* The same, to the first instruction boundary at or after a cycle. */
bool px_simulator_run(px_simulator *s, uint64_t until_cycle, px_error *error);

px_vector_level px_simulator_vector_level(const px_simulator *s); /* that its engine uses */
bool px_simulator_finished(const px_simulator *s);
size_t px_simulator_next_instruction(const px_simulator *s);
const px_counters *px_simulator_counters(const px_simulator *s);
const px_profile_entry *px_simulator_profile(const px_simulator *s); /* by instruction */
const px_reported *px_simulator_facts(const px_simulator *s);        /* as in the program */
const px_cells *px_simulator_list(const px_simulator *s, size_t array);

/* The pass in hand: its channel, counting from 0. */
int px_simulator_channel(const px_simulator *s);
/* All of the PEs' state at once, for drawing it. */
const px_planes *px_simulator_planes(const px_simulator *s);
/* The bits of any operand at a PE. Registers are exact only if the simulator is inspectable. */
uint64_t px_simulator_peek(const px_simulator *s, px_operand operand, int x, int y);

/* The whole state, outputs included. A snapshot goes back only into the simulator it came from. */
typedef struct px_snapshot px_snapshot;

/* The bytes that one would take now. */
size_t px_snapshot_size(px_simulator *s);
px_snapshot *px_snapshot_take(px_simulator *s, px_error *error);
bool px_snapshot_restore(px_simulator *s, const px_snapshot *snapshot, px_error *error);
size_t px_snapshot_bytes(const px_snapshot *snapshot);
void px_snapshot_free(px_snapshot *snapshot);

#endif
