/* All that the viewer shows, and what can be done to it. The window and the exports draw the same
 * scene. It is laid out in units of which a 1280x720 window has one to a pixel.
 *
 * There are no widgets. Each drawing lays everything out afresh, and leaves a list of *hotspots*:
 * boxes, each with the action that a click in it stands for. Keys stand for the same actions.
 *
 * The web page draws only the mesh, the pictures, the graph and the timeline, each on a canvas of
 * its own, and shows all words as HTML. So a caption, a legend or any other text for the reader
 * must come from a function that gives the text and draws nothing. */
#ifndef PX_VIEWER_DRAW_SCENE_H
#define PX_VIEWER_DRAW_SCENE_H

#include "viewer/debugger/exercise.h"
#include "viewer/debugger/narration.h"
#include "viewer/debugger/player.h"
#include "viewer/draw/paint.h"
#include "viewer/graph/graph.h"

typedef enum {
    PX_ACT_NOTHING,
    PX_ACT_PLAY, /* from here to PX_ACT_END, they move in time */
    PX_ACT_STEP,
    PX_ACT_BACK,
    PX_ACT_NEXT_MOVE,
    PX_ACT_NEXT_REGION, /* these four go back if their argument is negative */
    PX_ACT_NEXT_LINE,
    PX_ACT_NEXT_TURN,
    PX_ACT_NEXT_STOP,  /* of the lesson; without one, the next region */
    PX_ACT_OVERWRITER, /* follows the pixel that overwrote the followed one */
    PX_ACT_RESTART,
    PX_ACT_END,
    PX_ACT_SPEED,      /* faster by the argument */
    PX_ACT_ZOOM,       /* likewise; 0 fits the mesh */
    PX_ACT_PAN,        /* in a direction */
    PX_ACT_NEXT_LAYER, /* by the argument */
    PX_ACT_LAYER,      /* of that number; a negative one counts from the end */
    PX_ACT_OVERLAY,    /* opens that one, or closes it */
    PX_ACT_BREAKPOINT, /* on that line; 0 for the current one */
    PX_ACT_LESSON,     /* the built-in one of that number, from 0 */
    PX_ACT_GRAPH,      /* or the listing again */
    PX_ACT_NODE,
    PX_ACT_DISMISS,
    PX_ACT_EXERCISE, /* opens the quiz, and goes on by the argument */
    PX_ACT_MARK,     /* the choice of that number, from 1; or else what has been typed */
    PX_ACT_SOLVE,
    /* These depend on where the pointer is. */
    PX_ACT_SCRUB,
    PX_ACT_ON_MESH,
    PX_ACT_ON_MINIMAP,
    PX_ACT_ON_INPUT,
} px_action_kind;

typedef struct {
    px_action_kind kind;
    int argument;
} px_action;

typedef struct {
    px_box box;
    px_action action;
} px_hotspot;

typedef enum {
    PX_NO_OVERLAY,
    PX_OVERLAY_HELP,
    PX_OVERLAY_LESSONS,
    PX_OVERLAY_LAYERS,
    PX_OVERLAY_QUIZ
} px_overlay;

/* What is shown: everything, or one panel alone. A figure is the mesh with its caption and legend.
 */
typedef enum {
    PX_PANEL_ALL,
    PX_PANEL_MESH,
    PX_PANEL_FIGURE,
    PX_PANEL_PICTURES,
    PX_PANEL_COUNTERS,
    PX_PANEL_PROGRAM,
    PX_PANEL_GRAPH,
    PX_PANEL_INSPECTOR,
    PX_PANEL_TIMELINE,
} px_panel;

/* Ends with NULL. */
extern const char *const px_panel_names[];

typedef struct {
    size_t number; /* of the exercise in hand */
    char typed[256];
    px_feedback feedback;
    bool is_solved[PX_MOST_EXERCISES];
} px_quiz;

/* What there is to see on the mesh, besides the PEs' values: any of these together. */
enum {
    PX_MARK_PACKET = 1,
    PX_MARK_BUFFER = 2, /* a full one */
    PX_MARK_OVERWRITTEN = 4,
    PX_MARK_WAITING = 8,
    PX_MARK_IDLE = 16,
};

enum { PX_MOST_HOTSPOTS = 512 };

typedef struct {
    px_subject subject;
    px_player player;  /* has no session until a program or a lesson is open */
    px_lesson *lesson; /* may be NULL */
    px_lesson_sources sources;
    px_image *lesson_picture;
    px_error open_error; /* from opening it again, if that failed */

    px_layer layer;
    double zoom, centre[2]; /* 1 fits the mesh; the PE in the middle */
    bool has_selection;
    px_point selected;
    px_trail trail;  /* has no stops unless a pixel is followed */
    px_trail victim; /* of the pixel that this one overwrote, if the user came from there */
    px_graph graph;  /* has no program if it is too large */
    bool shows_graph;
    size_t chosen_node; /* counting from 1 */
    px_overlay overlay;
    px_panel panel;
    px_quiz quiz;
    int scroll;     /* of the listing, in rows from the current one */
    bool is_export; /* so it has no buttons */

    px_bitmap *input, *output, *final_output;
    uint64_t output_version;

    /* Each drawing sets these. */
    double scale; /* pixels to a unit */
    px_box mesh_box, listing_box;
    px_ramp ramp;
    unsigned marks;
    size_t hotspot_count;
    px_hotspot hotspots[PX_MOST_HOTSPOTS];
} px_scene;

/* scene.c. A scene starts as zeros. If opening fails, what it had stays. */

bool px_scene_open(px_scene *s, const px_subject *subject, px_error *error);
/* Takes the lesson over, even if it fails. NULL is a failure that has been reported already. */
bool px_scene_take_lesson(px_scene *s, px_lesson *lesson, px_error *error);
/* A built-in one, counting from 0. */
bool px_scene_open_lesson(px_scene *s, int number, px_error *error);
/* Keeps the place, the view and the breakpoints; or else shows the error. */
void px_scene_reload(px_scene *s);
void px_scene_close(px_scene *s);
/* Traces the pixel's trail, and selects the PE that it starts in. */
void px_scene_follow(px_scene *s, px_point pixel);
/* If the followed pixel is lost: follows the one that overwrote it, and goes to that moment. */
void px_scene_follow_overwriter(px_scene *s);
void px_scene_stop_following(px_scene *s);
void px_centre_on_selection(px_scene *s);

/* layout.c */

void px_draw_scene(px_scene *s, px_canvas *canvas, px_size pixels);
void px_add_hotspot(px_scene *s, px_box box, px_action action);
/* The size, in units, for which the scene's panel is laid out. */
px_size px_design_size(px_scene *s);

/* words.c: texts, and nothing drawn */

/* The lesson's title, or else the program's name. */
const char *px_scene_title(const px_scene *s);
/* Such as "8x8 mesh, channel 2 of 3, tile 4". */
px_string px_scene_subtitle(const px_scene *s);
/* The lesson's, at this moment. Empty if there is none. */
px_passage px_scene_caption(const px_scene *s);
/* What the upcoming instruction does, with the values of the sample PE; and then its comment. */
px_passage px_scene_narration(const px_scene *s);
px_point px_scene_sample(const px_scene *s);
/* What becomes of the followed pixel. Empty if there is none. */
px_passage px_scene_story(const px_scene *s);
/* The chosen layer; but `picture` gives way to what a stop shows, or to what a move carries. */
px_layer px_shown_layer(const px_scene *s);
/* The `in` that will bring the picture's first pixels, if the mesh shows them as yet to come. */
const px_instruction *px_awaited_input(const px_scene *s);
/* Absent if that layer is no register. */
px_operand px_shown_register(const px_scene *s);
/* False if they carry something else than the PEs show, and are drawn blank. */
bool px_packets_show_values(const px_scene *s);
/* For the legend: "PEs show sum", and "sum going east". */
px_string px_name_shown_layer(const px_scene *s);
px_string px_name_packets(const px_scene *s);
px_string px_name_end_of_ramp(double value);

typedef struct {
    uint32_t rgb;
    px_string meaning;
    const px_instruction *move; /* for a packet, which is drawn as an arrow */
} px_legend_key;

enum { PX_MOST_KEYS = 6 };
/* Only of what the last drawing of the mesh has shown. Gives how many. */
size_t px_list_keys(const px_scene *s, px_legend_key keys[PX_MOST_KEYS]);

/* actions.c. Points are in units. */

void px_act(px_scene *s, px_action action);
/* The topmost one there; its kind is PX_ACT_NOTHING if there is none. */
px_hotspot px_hotspot_at(const px_scene *s, double x, double y);
void px_click(px_scene *s, px_hotspot spot, double x, double y);
void px_drag_mesh(px_scene *s, double dx, double dy);
void px_turn_wheel(px_scene *s, double notches, double x, double y);

/* mesh_view.c, and the parts of it */

/* Where the PEs are drawn. */
typedef struct {
    double cell, left, top; /* a PE's side, and the corner of PE (0, 0) */
    px_point first, end;    /* of those in sight */
} px_camera;

/* A square of that side, about the middle of a PE. The position need not be whole. */
static inline px_box px_square_at(px_camera camera, double x, double y, double side) {
    return (px_box){camera.left + (x + 0.5) * camera.cell - side / 2,
                    camera.top + (y + 0.5) * camera.cell - side / 2, side, side};
}

px_camera px_camera_of(const px_scene *s);
void px_draw_mesh(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_legend(const px_scene *s, px_canvas *canvas, px_box box);

/* What gives each PE its colour. */
typedef struct {
    const px_scene *scene;
    px_layer_values values, guard;
    px_layer_values waiting;     /* shows faintly where a PE has no value yet, */
    const px_effect *departure;  /* unless it left in this; may be NULL */
    const px_instruction *input; /* whose pixels are shown as yet to come; may be NULL */
    bool dims_idle, is_guard_negated;
    const px_effect *flight, *overwriting; /* NULL if they are not shown */
    double progress;
    bool shows_packet_values;
    px_ramp flight_ramp;
    px_size pes;
} px_colouring;

/* NaN if the effect did nothing at that PE. */
static inline float px_effect_at(const px_colouring *c, const px_effect *effect, int x, int y) {
    return effect->values[(size_t)y * (size_t)c->pes.width + (size_t)x];
}

/* Whether the PE shows its `waiting` value. */
bool px_is_waiting(const px_colouring *c, int x, int y);
/* A PE's own colour, without any packet that is passing over it. */
uint32_t px_resting_colour(const px_colouring *c, int x, int y);
/* The colour of a packet with that value. */
uint32_t px_packet_colour(const px_colouring *c, double value);
/* close_up.c, for PEs of at least the first side. From the second on, they show their values,
 * and from the third their links and buffers, and packets show their values too. */
enum { PX_CLOSE_CELL = 11, PX_VALUE_CELL = 28, PX_LINK_CELL = 46 };
/* The side of a PE itself, within its cell. */
double px_body_side(double cell);
/* What lies under the PEs: the links and the empty buffers, or else a grid. */
void px_draw_wiring(const px_colouring *c, px_canvas *canvas, px_camera camera);
/* The PEs and the packets. Gives whether it showed a full buffer. */
bool px_draw_close_up(const px_colouring *c, px_canvas *canvas, px_camera camera);

/* panels.c */

typedef struct {
    const char *heading;
    const px_bitmap *picture; /* NULL if the output is none */
    bool is_to_come;          /* nothing is written yet, so this is the final one, to be veiled */
} px_shown_output;

px_shown_output px_output_so_far(px_scene *s);
void px_draw_pictures(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_counters(const px_scene *s, px_canvas *canvas, px_box box);
void px_draw_listing(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_inspector(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_timeline(px_scene *s, px_canvas *canvas, px_box box);

/* graph_picture.c, in the units of the graph's own layout. Either node may be PX_NO_NODE. */
void px_paint_graph(const px_graph *graph, px_canvas *canvas, size_t running, size_t chosen);

/* graph_panel.c */
/* Lays it out, if that has not been done. False if it cannot be. */
bool px_graph_is_ready(px_scene *s);
void px_draw_graph(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_node(const px_scene *s, px_canvas *canvas, px_box box);
void px_choose_node(px_scene *s, size_t node);

/* controls.c */
void px_draw_button(px_scene *s, px_canvas *canvas, px_box box, const char *label, px_action action,
                    bool is_lit);
/* Draws an empty card over the scene, and gives the room under its title. */
px_box px_open_card(px_scene *s, px_canvas *canvas, px_box whole, px_size size, const char *title);
void px_draw_buttons(px_scene *s, px_canvas *canvas, px_box box);
void px_draw_overlay(px_scene *s, px_canvas *canvas, px_box whole);

/* quiz.c */
bool px_has_exercises(const px_scene *s);
/* For PX_ACT_EXERCISE, PX_ACT_MARK and PX_ACT_SOLVE. */
void px_act_on_quiz(px_scene *s, px_action action);
/* NULL rubs out the last character. */
void px_type_answer(px_scene *s, const char *text);
void px_draw_quiz(px_scene *s, px_canvas *canvas, px_box whole);

/* export.c, which needs Cairo */

/* Over the whole of a bitmap. */
bool px_draw_scene_on(px_scene *s, px_bitmap *bitmap, px_error *error);
/* These go by the path's extension. */
bool px_is_film_path(const char *path);
bool px_check_export_path(const char *path, px_error *error);

typedef struct {
    int most_frames;
    double pace; /* 1 is the usual, and 2 is twice as fast */
} px_film_options;

bool px_export_scene(px_scene *s, const char *path, px_size pixels, px_film_options film,
                     FILE *stream, px_error *error);

#endif
