/* The gather method, for one small rotation of a 512x512 frame, as vectorised C that makes the
 * mesh's moves: each one carries the whole plane of packets a hop. It keeps no counters. */
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { SIDE = 512, AREA = SIDE * SIDE };

typedef int32_t plane[AREA];

static _Alignas(64) plane tap_x[2], weight_x[2], weight_y[2], window_x[2], hops_x, hops_y[2];
static _Alignas(64) plane to_window[2]; /* along the row, to a window that some tap needs */
static _Alignas(64) plane packed, moving[2], turned, windows[2];

static int clamp(int value) {
    return value < 0 ? 0 : value >= SIDE ? SIDE - 1 : value;
}

/* Where each PE's taps are, and after how many hops its windows of four pixels come by. */
static void plan(const double *m) {
    double slope = m[1] / m[4];
    double stretch = m[0] - slope * m[3];
    double start = m[2] - slope * m[5] - (63.0 / 64 + 1.0 / 256) * (1 + fabs(slope));
    for (int y = 0; y < SIDE; y++) {
        double row_x = rint((m[1] * y + m[2]) * 1024);
        double row_y = rint((m[4] * y + m[5]) * 1024);
        for (int x = 0, at = y * SIDE; x < SIDE; x++, at++) {
            int fine_x = ((int)(rint(m[0] * x * 1024) + row_x) + 16) >> 5;
            int fine_y = ((int)(rint(m[3] * x * 1024) + row_y) + 16) >> 5;
            int first = (int)ceil(stretch * x + start + slope * y);
            hops_x[at] = first > -4 && first < SIDE ? clamp(first) - x : 0;
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++) {
                int column = (fine_x >> 5) + i;
                int row = (fine_y >> 5) + i;
                tap_x[i][at] = clamp(column);
                weight_x[i][at] = column != clamp(column) ? 0
                                  : i                     ? fine_x & 31
                                                          : 32 - (fine_x & 31);
                weight_y[i][at] = row != clamp(row) ? 0 : i ? fine_y & 31 : 32 - (fine_y & 31);
                window_x[i][at] = clamp((int)ceil(stretch * x + start + slope * clamp(row)));
                hops_y[i][at] = clamp(row) - y;
            }
            int is_needed = weight_x[0][at] | weight_x[1][at];
#pragma GCC unroll 2
            for (int i = 0; i < 2; i++) {
                hops_y[i][at] = is_needed && weight_y[i][at] ? hops_y[i][at] : 0;
                to_window[i][at] = is_needed && weight_y[i][at] ? window_x[i][at] - x : 0;
            }
        }
    }
}

/* Of either tap. */
static int farthest(plane hops[2], int sign) {
    int most = 0;
    for (int i = 0; i < 2; i++)
        for (int at = 0; at < AREA; at++)
            most = sign * hops[i][at] > most ? sign * hops[i][at] : most;
    return most;
}

/* A row makes all of its hops while it is in the cache. */
static int stream_along_rows(int sign) {
    int moves = farthest(to_window, sign);
    for (int row = 0; row < AREA; row += SIDE) {
        const int32_t *from = packed + row;
        for (int hop = 1; hop <= moves; hop++) {
            int32_t *restrict to = moving[hop % 2] + SIDE;
            memcpy(to + (sign < 0), from + (sign > 0), (SIDE - 1) * sizeof *to);
            to[sign < 0 ? 0 : SIDE - 1] = 0;
            for (int x = 0; x < SIDE; x++)
                turned[row + x] = hops_x[row + x] == sign * hop ? to[x] : turned[row + x];
            from = to;
        }
    }
    return moves;
}

/* A hop north or south only renames the rows, so each row takes all that pass it in turn. */
static int stream_along_columns(int sign) {
    int moves = farthest(hops_y, sign);
    for (int y = 0; y < SIDE; y++) {
        for (int hop = sign; hop * sign <= moves; hop += sign) {
            const int32_t *passing = &turned[(long)clamp(y + hop) * SIDE];
            for (int x = 0, at = y * SIDE; x < SIDE; x++, at++) {
                int32_t packet = passing[x];
                windows[0][at] = hops_y[0][at] == hop ? packet : windows[0][at];
                windows[1][at] = hops_y[1][at] == hop ? packet : windows[1][at];
            }
        }
    }
    return moves;
}

/* Returns the moves that it made. */
int warp(const uint8_t *image, uint8_t *restrict result, int width, int height, const double *m) {
    if (width != SIDE || height != SIDE)
        return -1;
    plan(m);
    memset(packed, 0, sizeof packed);
    for (int row = 0; row < AREA; row += SIDE)
        for (int i = 0; i < 4; i++)
            for (int x = 0; x < SIDE - i; x++)
                packed[row + x] |= (int32_t)((uint32_t)image[row + x + i] << 8 * i);
    memcpy(turned, packed, sizeof turned);
    int moves = 3 + stream_along_rows(-1) + stream_along_rows(1);
    memcpy(windows[0], turned, sizeof turned);
    memcpy(windows[1], turned, sizeof turned);
    moves += stream_along_columns(-1) + stream_along_columns(1);
    for (int at = 0; at < AREA; at++) {
        int sum = 512;
#pragma GCC unroll 4
        for (int tap = 0; tap < 4; tap++) {
            int place = (tap_x[tap % 2][at] - window_x[tap / 2][at]) & 3;
            sum += (windows[tap / 2][at] >> 8 * place & 255) * weight_x[tap % 2][at] *
                   weight_y[tap / 2][at];
        }
        result[at] = (uint8_t)(sum >> 10);
    }
    return moves;
}
