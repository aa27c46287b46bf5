/* Playing a session in real time, and what has just happened in it. */
#ifndef PX_VIEWER_DEBUGGER_PLAYER_H
#define PX_VIEWER_DEBUGGER_PLAYER_H

#include "viewer/debugger/session.h"

/* What one instruction did to each PE, taken from the state just before it. */
typedef struct {
    const px_instruction *instruction; /* NULL if there is nothing to show */
    uint64_t step;
    px_operand operand; /* whose values these are */
    bool is_stream;     /* a move that takes the same packets further in each turn of a loop */
    float *values;      /* by PE; NaN where it did nothing */
    size_t count;       /* of the others */
    float least, most;
    bool is_pixel;
} px_effect;

enum { PX_SPEED_COUNT = 13, PX_TOP_SPEED = PX_SPEED_COUNT - 1 };

/* In cycles a second. */
extern const double px_speeds[PX_SPEED_COUNT];

/* A step at which play waits, so that a caption can be read. */
typedef struct {
    uint64_t step;
    double seconds;
    double haste; /* from there to the next hold, play goes so many times as fast */
} px_hold;

typedef struct {
    px_session *session;
    double *durations; /* by instruction: its mean cycles */
    int speed;
    bool is_playing, is_finishing_step;
    double phase;          /* how much of the upcoming instruction has been played, from 0 to 1 */
    px_effect flight;      /* the move in progress, or the latest in this loop: what was sent */
    px_effect overwriting; /* the pixels that packets have just landed on */
    px_effect departure;   /* the first send since the pixels that wait came to their places */
    bool has_waiting;      /* whether px_contents_at's `waiting` still holds such pixels */

    PX_VECTOR(px_hold) holds;
    int fastest_held_speed; /* whoever asks for more does not want to wait */
    double seconds_to_hold; /* that are left of the present one */
} px_player;

/* Takes the session, even if it fails, and goes to its start. */
bool px_player_open(px_player *p, px_session *session, px_error *error);
void px_player_close(px_player *p);

/* 0 if play does not wait there. */
double px_seconds_held_at(const px_player *p, uint64_t step);
double px_haste_at(const px_player *p, uint64_t step);

/* Lets time pass. False if nothing is moving. */
bool px_player_tick(px_player *p, double seconds);
void px_player_step(px_player *p);
void px_player_go(px_player *p, uint64_t step);
/* Stops playing. Call this too after moving the session by other means. */
void px_player_pause(px_player *p);
/* How far the flight's packets have come along their links, from 0 to 1. */
double px_flight_progress(const px_player *p);
/* Whether single instructions go by too fast to be seen. */
bool px_is_playing_fast(const px_player *p);

#endif
