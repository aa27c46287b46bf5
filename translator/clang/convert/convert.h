/* From the syntax tree to the IR, whose expressions have no side effects, calls or pointers.
 *
 *     float *row = a + y * w;          row = y * w;           an index into a
 *     row[x++] = half(b[i]);    ->     old = x; x = x + 1;    the side effect, as statements
 *                                      a[row + old] = b[i] / 2;
 *
 * Four words are used throughout:
 *
 *   site    A loop of the file. Each is converted on its own, with its helpers inlined.
 *   outer   Declared outside the site, so that the host has it. The opposite is local.
 *   cell    What stands for a variable. A struct is split into a cell for each member.
 *   place   What an lvalue denotes: a cell, or an array and an index.
 *
 * An expression is converted by px_value_of if it is a number, by px_place_of if it is an lvalue or
 * a struct, and by px_target_of if it is a pointer, whose value is the place that it points to. So
 * the arrays that a pointer may point into must be known here. On the way, side effects are emitted
 * as statements.
 *
 * Whatever lies outside the subset is refused by px_decline, which jumps back to the start of the
 * conversion. That leaks nothing, since all memory is the arena's. px_learn jumps back too, for
 * another try with what has come to light. */
#ifndef PX_TRANSLATOR_CLANG_CONVERT_CONVERT_H
#define PX_TRANSLATOR_CLANG_CONVERT_CONVERT_H

#include "translator/clang/parse/syntax.h"

#include <setjmp.h>

/* The arrays that a pointer may point into, and the number of the one that it does (choices.c). */
typedef struct {
    PX_VECTOR(px_object *) arrays;
    const px_expr *choice;
} px_options;

/* A cell, or part of an array. What an outer pointer points to starts as both: `*sum` is best taken
 * for a variable, and only `sum[i]` shows that there is an array. px_indexed drops the cell. */
typedef struct {
    const px_ctype *type;
    px_cell *cell;
    px_object *array;
    const px_expr *index; /* a long, in the array's units: those of its smallest member */
    int levels;           /* in a table of rows (ir.h): the pointers between it and the elements */

    const px_options *options; /* NULL unless there are several, of which `array` is the first */
    const px_cell *untyped;    /* the outer pointer to void whose target this is */
    bool is_null;
} px_place;

/* A variable or a member of one, or what an outer pointer points to. */
struct px_cell {
    const px_ctype *type;
    const char *name, *guard; /* as for a px_object */
    bool is_outer, is_live, has_no_address;

    px_object *object;           /* a number, an array, or the index that a pointer holds */
    const px_expr *value;        /* of a number that never changes, and needs no object */
    const px_c_symbol *function; /* that a helper's parameter points to */
    px_cell **members;           /* of a struct; an outer one's are made as they are used */
    px_place target;             /* of a pointer; it has no type until the pointer is first set */
    bool walks;                  /* an outer pointer that the site moves on from where it was */
    px_object *choice;           /* says which array a pointer is in; NULL if there is just one */
    bool is_read;                /* a pointer, by code that might see a later assignment */
    bool is_set_once;            /* by its declaration. Such a pointer may need no object */

    /* Of an outer pointer that the site exchanges with another: */
    bool is_swapped;
    px_object *first_array;
    px_cell *first_struct; /* if it began at one that holds pointers */

    /* Of what an outer pointer points to: */
    const px_cell *pointer;
    bool is_touched; /* it has been used as a variable */
    bool is_indexed; /* it has been used as part of an array. If both, see convert.c */
};

/* Where a break, continue or return goes. The IR has no goto: a LEAVE goes to the end of a BLOCK,
 * and the block is only made if something leaves it. */
typedef struct {
    size_t label;
    bool is_used;
} px_exit;

typedef struct px_label px_label;

/* What has to be known of a name from its first use, though only a later one shows it. */
typedef enum {
    PX_IS_INDEXED,        /* an outer pointer points into an array, and not to a lone variable */
    PX_WALKS,             /* the site moves an outer pointer that other code can reach */
    PX_CHOOSES,           /* a pointer may point into several arrays */
    PX_HOLDS_POINTERS,    /* the site takes a pointer from an outer array's structs */
    PX_HAS_STALE_OFFSETS, /* the site changes what a table of offsets was made of; has no name */
    PX_IS_FOREIGN_ARM,    /* an arm lies outside the subset; its name is its node's number */
} px_trait;

typedef struct {
    px_trait trait;
    const char *name;
} px_c_lesson;

/* An outer array whose memory may also be used as another type (views.c). */
typedef struct {
    const char *memory;
    px_object *array;
    const px_ctype *type; /* NULL for the one that the memory is declared with */
} px_c_view;

enum { PX_WIDEST_VIEW = 8 };

/* An element that the host looks up, as an outer cell (lookups.c). */
typedef struct {
    px_cell *cell;
    const px_expr *subscript;
    px_position position;
    const char *flag; /* of the host's, which guards it; NULL if the element is sure to exist */
    bool is_reached;
} px_c_lookup;

/* An arm that the site does without (detours.c). */
typedef struct {
    bool leaves;   /* the site, for sure */
    bool is_error; /* by the look of it */
} px_detour;

#define PX_INSTEAD_OF_ENDING "set a flag there instead, and test it after the loop"
#define PX_VARYING_LOOKUP                                                                          \
    "it takes a pointer from an array of structs, at a subscript that may change; a loop within "  \
    "it that keeps to one struct can run"

/* A function that is being converted: the site's own, or a helper that is being inlined. */
typedef struct px_frame {
    const px_c_symbol *function;
    const struct px_frame *caller;
    px_cell *result;                             /* NULL if nothing is wanted of it */
    px_exit *on_return, *on_break, *on_continue; /* NULL where that would leave the site */
    px_label *labels; /* of the blocks that are open, from the innermost outwards */
} px_frame;

typedef struct {
    px_arena *arena;
    px_ir *ir;
    const px_ast *site; /* NULL when a whole function is converted */
    size_t conversion;  /* counts them, to tell a symbol's stale cell from its present one */
    px_compiler_view compiler;
    px_source source;
    px_frame *frame;
    px_body *body;           /* where statements go */
    px_position position;    /* the last one seen in the main file */
    int depth, loops;        /* how many nodes, and how many loops, are open */
    size_t size, total_size; /* operations so far: in this conversion, and in all the file's */

    PX_VECTOR(px_cell *) pointees;     /* cells that outer pointers point to */
    PX_VECTOR(px_cell *) adopted;      /* outer pointers that the site sets */
    PX_VECTOR(px_cell *) outer_arrays; /* outer cells that are pointers or arrays */
    PX_VECTOR(px_c_lookup) lookups;
    PX_VECTOR(px_c_lesson) lessons; /* from the earlier tries at this site */
    px_usage scratch;               /* for px_uses_in */

    /* For views.c: */
    PX_VECTOR(px_c_view) views;
    px_object *divisors[PX_WIDEST_VIEW + 1]; /* by their values */

    const px_ast *folded;  /* an `if (...) break;` that has become part of its loop's test */
    px_body local_offsets; /* the statements that make those tables */
    px_body trip_start;    /* what offsets.c wants done at the start of each of the site's trips */

    bool is_uncounted;  /* the site has been refused for that */
    bool is_open_ended; /* and is being converted again, as ir/source.h describes */

    /* For detours.c and search.c: */
    bool takes_detours;
    const px_ast *arm; /* the innermost that is open */
    PX_VECTOR(px_detour) detours;
    px_object *detour_mark; /* each detour assigns its own number to this */
    px_object *first_exit;  /* the result of a search */
    const char *last_trip;  /* and the C that acts on it */

    /* For swaps.c: */
    bool stores_pointers; /* the site does, so it may be worth converting it again */
    bool follows_swaps;
    PX_VECTOR(px_cell *) swapped;
    px_object *turn;

    px_remark refusal;
    bool flags_are_to_blame; /* for it */
    jmp_buf escape;
} px_converter;

/* What an expression of any type comes to: a value if it is a number, else a place. */
typedef struct {
    const px_expr *value;
    px_place place;
    const px_c_symbol *function; /* of an argument that points to one */
} px_c_result;

/* One of several operands that C may evaluate in any order. */
typedef struct {
    size_t first, end;    /* its statements, in the present body */
    const px_expr *value; /* or the index of its place; may be NULL */
} px_unsequenced;

/* convert.c: the ways in. */

/* Fills in the site's loop, or its refusal. */
void px_convert_site(px_converter *c, const px_ast *node, px_site *site);
/* The one function that no other calls, and that is not `main`. */
const px_ast *px_choose_function(const px_syntax *syntax, px_error *error);
/* Fills in the file's `function`. */
bool px_convert_function(px_converter *c, const px_ast *definition, px_c_file *file,
                         px_error *error);

/* pragmas.c */

/* `sites` are those of syntax->loops. Marks some, and refuses those that a pragma rules out. */
bool px_mark_sites(const px_syntax *syntax, px_site *const *sites, px_error *error);
/* Whether px_mark_sites passes over some pragma because the compiler has OpenMP turned off. */
bool px_disregards_openmp(const px_syntax *syntax);

/* refusals.c */

/* Why the conversion has jumped back. */
enum { PX_DECLINED = 1, PX_STARTS_AGAIN };

bool px_has_learned(const px_converter *c, px_trait trait, const char *name);
/* Starts the conversion again, unless that was known already. */
void px_learn(px_converter *c, px_trait trait, const char *name);
/* The node may be NULL. */
PX_PRINTF(3, 4)
_Noreturn void px_decline(px_converter *c, const px_ast *node, const char *format, ...);
_Noreturn void px_decline_for_flags(px_converter *c, const px_ast *node, const char *reason);
_Noreturn void px_decline_construct(px_converter *c, const px_ast *node);
void px_check_type(px_converter *c, const px_ast *node, const px_ctype *type);
/* The node's position, or else the last one that was seen. */
px_position px_where(const px_converter *c, const px_ast *node);
/* These bracket the work on a node, and keep it within the limits. */
void px_descend(px_converter *c, const px_ast *node);
void px_ascend(px_converter *c);
/* Counts operations, and refuses once there are too many. */
void px_charge(px_converter *c, size_t size);
void px_enter_loop(px_converter *c, const px_ast *node);

/* emit.c */

px_stmt *px_emit(px_converter *c, px_stmt statement);
void px_emit_all(px_converter *c, px_body body);
void px_emit_assignment(px_converter *c, px_object *variable, const px_expr *value);
void px_emit_if(px_converter *c, const px_expr *condition, px_body yes, px_body no);
/* Sends statements to `body` from now on, and returns where they went before. */
px_body *px_redirect(px_converter *c, px_body *body);
px_exit px_new_exit(px_converter *c);
void px_emit_leave(px_converter *c, px_exit *exit);
void px_emit_block(px_converter *c, px_exit exit, px_body body);
/* Has the host check it. Also adds a read of its variables to the body, so that the host checks
 * that no store can reach them. */
void px_assume_throughout(px_converter *c, const px_expr *invariant, px_body *body);
/* These two declare it. */
px_object *px_temporary(px_converter *c, const char *name, px_type type);
px_object *px_pointer_variable(px_converter *c, const char *name);
/* The value as it is now, whatever is assigned later. */
const px_expr *px_save(px_converter *c, const char *name, const px_expr *value);
/* Like px_substitute, but shares what does not change, and counts the rest. */
const px_expr *px_replace(px_converter *c, const px_expr *e, const px_object *variable,
                          const px_expr *value);

/* order.c */

/* What the statements and the expression, which may be NULL, use. Good until the next call. */
px_usage px_uses_in(px_converter *c, px_body body, const px_expr *e);
/* Whether the statements write or declare anything that the expression reads. */
bool px_changes(px_converter *c, px_body body, const px_expr *e);
/* Refuses operands whose order matters. */
void px_check_order(px_converter *c, const px_ast *node, const px_unsequenced *operands,
                    size_t count);
/* The same for two, whose statements start at `first` and at `middle`, and end the present body. */
void px_check_pair(px_converter *c, const px_ast *node, size_t first, size_t middle,
                   const px_expr *left, const px_expr *right);

/* liveness.c */

/* Whether the statement may read the value that the variable has on entry. */
bool px_reads_first(const px_ast *statement, const px_c_symbol *symbol);
/* Whether a loop around the node, within `outermost` unless that is NULL, may pass the variable's
 * value from one trip to the next. */
bool px_may_be_carried(const px_ast *node, const px_ast *outermost, const px_c_symbol *symbol);
/* The variable must be visible at the statement. */
bool px_is_live_after(const px_ast *statement, const px_c_symbol *symbol);

/* variables.c */

/* A copy in the arena, with no object but the model's. */
px_cell *px_new_cell(px_converter *c, px_cell model);
/* Makes one on the first use of a variable that the site does not declare. */
px_cell *px_cell_of(px_converter *c, const px_ast *name);
px_cell *px_member_cell(px_converter *c, px_cell *whole, size_t index);
/* A cell that is outer, with the model's type, name, guard and flags. */
px_cell *px_outer_cell(px_converter *c, px_cell model);
/* The start of an outer array with the cell's name and guard. Its elements may be pointers to rows.
 * It has no array if they lead to no numbers. */
px_place px_outer_array(px_converter *c, const px_cell *cell, const px_ctype *element);
/* `guard` may be NULL. */
const char *px_guard_and(px_converter *c, const char *guard, const char *condition);
/* A variable that stands for the model's spelling, which the host works out. */
const px_expr *px_from_host(px_converter *c, px_object model);
/* These three declare it. */
px_cell *px_local_variable(px_converter *c, const px_c_symbol *symbol);
px_cell *px_local_cell(px_converter *c, const char *name, const px_ctype *type);
px_cell *px_local_array(px_converter *c, const char *name, const px_ctype *type,
                        const px_expr *units);
/* A copy of the type in which each variable bound has the value that it has now. */
const px_ctype *px_with_lengths(px_converter *c, const px_ctype *type);
/* A name for a variable that the host declares around the site. */
const char *px_host_name(px_converter *c, const char *stem);
void px_bind(px_converter *c, px_c_symbol *symbol, px_cell *cell);
void px_declare_variable(px_converter *c, const px_ast *declaration);

/* places.c */

px_place px_place_in(px_converter *c, px_cell *cell);
px_place px_place_of(px_converter *c, const px_ast *node);
/* What an expression of pointer type points to. */
px_place px_target_of(px_converter *c, const px_ast *node);
/* `count` places further on. */
px_place px_offset(px_converter *c, px_place place, const px_expr *count);
px_place px_first_element(px_converter *c, px_place array);
px_place px_member_place(px_converter *c, px_place whole, size_t index);
/* The place as part of an array. */
px_place px_indexed(px_converter *c, px_place place);
/* The index of a member. The node names it. */
size_t px_find_member(px_converter *c, const px_ctype *whole, const px_ast *node);
/* An array's length as a long; NULL if it is unknown, or if the type is no array. */
const px_expr *px_length_of(px_converter *c, const px_ctype *type);
/* Whether every dimension's length is known. */
bool px_has_lengths(px_converter *c, const px_ctype *type);
/* `count` things of that type, in an array's units. */
const px_expr *px_units(px_converter *c, const px_ctype *type, px_type unit, const px_expr *count);
bool px_same_layout(const px_ctype *a, const px_ctype *b);

/* memory.c */

const px_expr *px_load_number(px_converter *c, px_place place);
/* The value must have the place's type. */
void px_store_number(px_converter *c, px_place place, const px_expr *value);
px_place px_load_pointer(px_converter *c, px_place pointer);
void px_store_pointer(px_converter *c, px_place pointer, px_place target);
/* These work on `count` places in a row, of any type. `byte` is an int. */
void px_copy(px_converter *c, px_place to, px_place from, const px_expr *count);
void px_fill(px_converter *c, px_place to, const px_expr *byte, const px_expr *count);
/* Converts the expression, and stores it as an assignment would. */
void px_set(px_converter *c, px_place place, const px_ast *expression);

/* adopted.c */

/* The cell to use in the place of an outer pointer's. */
px_cell *px_adopt_pointer(px_converter *c, const px_cell *outer, bool walks);
/* Emits what has to precede the site's statements. */
void px_start_adopted(px_converter *c);
/* Has the host check that the pointers with the trait PX_WALKS have no other names. */
void px_guard_walkers(px_converter *c);
void px_hand_back_pointers(px_converter *c, px_site *site);

/* choices.c. A place with no options counts as its own one option. */

typedef const px_expr *px_option_value_of(px_converter *c, px_place option, const void *context);

size_t px_option_count(px_place place);
px_place px_option_of(px_place place, size_t number);
/* Whether it is that one, given that it is none of those before. */
const px_expr *px_is_option(px_converter *c, px_place place, size_t number);
/* The value for whichever it is. */
const px_expr *px_by_option(px_converter *c, px_place place, px_option_value_of *value_of,
                            const void *context);
/* For a pointer that is being set. Gives its target, with all the arrays that it may be in. */
px_place px_record_choice(px_converter *c, px_cell *pointer, px_place target);
/* Refuses several. `deed` is a verb, such as "compares". */
void px_check_one_array(px_converter *c, px_place place, const char *deed);

/* views.c */

/* Moves the place to an array of that type in the same memory. False if there can be none. */
bool px_view_as(px_converter *c, px_place *place, const px_ctype *type);
px_body px_settle_views(px_converter *c, px_body whole);

/* lookups.c */

/* Whether the host can work it out, and no store through a pointer can change it. */
bool px_is_sealed(const px_expr *e);
/* The cell for first[subscript], if the host is to look it up; else NULL. */
px_cell *px_look_up_element(px_converter *c, px_place first, const px_expr *subscript);
/* Guards those cells, and makes variables of the fixed elements in bounds and subscripts. */
px_body px_settle_lookups(px_converter *c, px_site *site, px_body whole);

/* offsets.c */

/* Whether it is a short array that this file never changes, with a plain initialiser. The first
 * kind is for px_assume_offsets, and the second for px_local_offsets. */
bool px_is_global_offsets(const px_converter *c, const px_c_symbol *symbol);
bool px_is_local_offsets(const px_converter *c, const px_c_symbol *symbol);
/* Starts again without those tables, if the site changes what they are made of. */
void px_check_offsets(px_converter *c, px_body whole);
px_cell *px_local_offsets(px_converter *c, const px_c_symbol *symbol);
/* A copy of the site's body that makes those tables, as close to their uses as may be. */
px_body px_with_local_offsets(px_converter *c, px_body body);
/* Has the host check that a global table still holds its first values. False if they are unlike
 * offsets. */
bool px_assume_offsets(px_converter *c, const px_object *table);

/* swaps.c */

bool px_may_be_swapped(const px_converter *c, const px_c_symbol *pointer);
void px_swap_pointer(px_converter *c, px_cell *pointer, px_place target);
/* Gives the site its swaps, and the C that makes them on the host. */
px_body px_hand_back_swaps(px_converter *c, px_site *site, px_body whole);

/* initialisers.c */

void px_initialise(px_converter *c, px_place place, const px_ast *initialiser);
/* The units of a constant array. */
const uint64_t *px_table_of(px_converter *c, const px_c_symbol *symbol);

/* expressions.c */

const px_expr *px_value_of(px_converter *c, const px_ast *node);
/* An int, 1 or 0, from a number or a pointer. */
const px_expr *px_condition_of(px_converter *c, const px_ast *node);
/* Whether the condition may come out that way. An arm that cannot run is not converted, so that
 * `if (DEBUG) printf(...)` does no harm. */
bool px_may_be(const px_expr *condition, bool outcome);
const px_expr *px_cast(px_converter *c, const px_ctype *type, const px_expr *value);
/* Whether it is a null pointer constant. */
bool px_is_null(const px_ast *node);
/* For its side effects alone. */
void px_discard(px_converter *c, const px_ast *node);

/* assignments.c */

/* These take =, an operator with =, ++ or --. `is_wanted` says whether the result is used. */
const px_expr *px_assign_number(px_converter *c, const px_ast *node, bool is_wanted);
px_place px_assign_pointer(px_converter *c, const px_ast *node, bool is_wanted);
px_place px_assign_struct(px_converter *c, const px_ast *node);
px_operator px_operator_of(const px_ast *node);
/* With C's usual conversions. */
const px_expr *px_arithmetic(px_converter *c, px_operator op, const px_expr *a, const px_expr *b);

/* calls.c */

/* For a library function, `kinds` has a letter for each argument: n for a number, p for a pointer.
 * For a helper it is NULL, and the parameters tell. */
px_c_result *px_arguments_of(px_converter *c, const px_ast *call, const char *kinds);
/* The function that the expression is sure to name or point to; or NULL. */
const px_c_symbol *px_function_named(const px_converter *c, const px_ast *node);
px_c_result px_call(px_converter *c, const px_ast *call);
px_c_result px_statement_expression(px_converter *c, const px_ast *node);

/* library.c */

/* False if the name is none that it knows. */
bool px_call_library(px_converter *c, const px_ast *call, const char *name, px_c_result *result);
/* A new array of `element`s, if the node is a call to malloc or calloc that can be honoured. */
bool px_allocation(px_converter *c, const px_ast *node, const px_ctype *element, px_place *first);

/* statements.c */

void px_statement(px_converter *c, const px_ast *node);
px_body px_body_of(px_converter *c, const px_ast *node);
/* Whether whatever is added to the body can never run. */
bool px_has_left(px_body body);
/* An `if`; or a ?:, && or || that is used as one. The test is the node's first child, and either
 * arm may be NULL. */
void px_branch(px_converter *c, const px_ast *node, const px_ast *yes, const px_ast *no);

/* loops.c */

void px_loop(px_converter *c, const px_ast *node);

/* jumps.c */

void px_compound(px_converter *c, const px_ast *block);
void px_goto(px_converter *c, const px_ast *node);
/* Refuses jumps into or out of the site. */
void px_check_jumps(px_converter *c);
bool px_holds_label(const px_ast *node, const char *name);
/* Makes one if the IR has none. */
px_object *px_alarm_of(px_converter *c);
/* Raises the alarm in the statement's place, if it is sure to end the program. */
bool px_convert_failure(px_converter *c, const px_ast *node);
/* Makes each alarm in the FOR end its trip. */
void px_leave_after_alarms(px_converter *c, px_stmt *loop);

/* detours.c */

/* An arm's statements, or the mark of a detour. */
px_body px_arm_of(px_converter *c, const px_ast *arm);
/* For a refusal: starts again without the open arm, if the site may do without it. */
void px_avoid_arm(px_converter *c);
/* Makes each mark an assignment of that variable. */
void px_replace_detours(px_converter *c, px_body body, px_object *variable, const px_expr *value);
px_body px_settle_detours(px_converter *c, px_site *site, px_body whole);

/* search.c */

/* For a site whose detours all leave it. False, having changed nothing, if it is no search. */
bool px_make_search(px_converter *c, px_site *site, px_body whole);

/* site.c */

/* Adds to one of a site's pieces of C, which may be NULL. */
PX_PRINTF(3, 4) void px_append_c(px_converter *c, const char **text, const char *format, ...);
/* The site's loop, after whatever has to precede it. */
px_body px_site_statements(px_converter *c);
/* Makes one FOR of those statements, and the C that the host needs around it. */
void px_shape_site(px_converter *c, px_site *site, px_body whole);

#endif
