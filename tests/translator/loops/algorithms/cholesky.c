// runs: Cholesky by rows, with the diagonal in the same statement as the rest
// cycles: 30000
// On 48x48 PEs, in doubles: two matrices in and one out, 3 x 577; 48 pivots, each with three
// broadcasts of 24 hops on average at 2 cycles, a root and a quotient of 32 each, a pivot through
// the controller, 24, and 40 cycles more. About 14,800.
#include <math.h>

#include "../harness.h"

#define N 48

int main(void) {
    static double a[N][N], l[N][N];
    for (int i = 0; i < N * N; i++)
        a[i / N][i % N] = next_byte() / 256.0 + (i / N == i % N ? N : 0);
#pragma mesh parallel
    for (int i = 0; i < N; i++)
        for (int j = 0; j <= i; j++) {
            double sum = 0;
            for (int k = 0; k < j; k++)
                sum += l[i][k] * l[j][k];
            l[i][j] = i == j ? sqrt(a[i][i] - sum) : (a[i][j] - sum) / l[j][j];
        }
    print_checksum(l, sizeof l);
}
