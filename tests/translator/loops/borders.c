// runs: constant rows and offsets beside sizes that are known only at run time
// auto
#include "harness.h"

#include <string.h>

enum { S = 32 };
static int a[S][S], b[S][S];

void reflect(int n) {
    for (int i = 1; i <= n; i++) {
        a[0][i] = -a[1][i];
        a[n + 1][i] = -a[n][i];
        a[i][0] = a[i][1];
        a[i][n + 1] = a[i][n];
    }
}

void chamfer(int w, int h) {
    for (int y = 1; y < h; y++)
        for (int x = 1; x < w; x++) {
            int *p = &a[0][0] + y * S + x;
            *p += (p[-S - 1] + p[-S + 1] + p[-1]) / 4;
        }
}

void copy_back(int w, int h) {
    for (int t = 0; t < 3; t++) {
        for (int y = 1; y < h; y++)
            for (int x = 1; x < w; x++)
                b[y][x] = (a[y - 1][x] + a[y][x + 1]) / 2;
        memcpy(a, b, sizeof a);
    }
}

int main(void) {
    for (int y = 0; y < S; y++)
        for (int x = 0; x < S; x++)
            a[y][x] = (int)next_byte();
    reflect(20);
    chamfer(21, 9);
    print_checksum(a, sizeof a);
    copy_back(21, 9);
    print_checksum(a, sizeof a);
}
