// runs: fields of three sizes, with a source and a probe between their updates
// cycles: 9000
// On 49x49 PEs: three fields in and out, 6 x 302; 50 steps of 35 cycles, and 30 more for the
// probe's two reductions and its store. About 5,100.
#include "../harness.h"

#define N 48

int main(void) {
    static float ex[N][N + 1], ey[N + 1][N], hz[N][N], pulse[50], trace[50];
    for (int t = 0; t < 50; t++)
        pulse[t] = next_byte() / 256.0f;
#pragma mesh parallel
    for (int t = 0; t < 50; t++) {
        hz[20][30] += pulse[t];
        for (int y = 0; y < N; y++)
            for (int x = 1; x < N; x++)
                ex[y][x] -= 0.5f * (hz[y][x] - hz[y][x - 1]);
        for (int y = 1; y < N; y++)
            for (int x = 0; x < N; x++)
                ey[y][x] -= 0.5f * (hz[y][x] - hz[y - 1][x]);
        for (int y = 0; y < N; y++)
            for (int x = 0; x < N; x++)
                hz[y][x] -= 0.5f * (ex[y][x + 1] - ex[y][x] + ey[y + 1][x] - ey[y][x]);
        trace[t] = hz[25][33];
    }
    print_checksum(hz, sizeof hz);
    print_checksum(trace, sizeof trace);
}
