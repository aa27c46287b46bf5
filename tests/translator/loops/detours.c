// runs: only on a mesh, since they leave early; one also has an arm outside the subset
#include "harness.h"

enum { N = 90 };

int verbose;

static int twice(int v) {
    return 2 * v;
}

static int apply(int (*f)(int), int v) {
    return f(v);
}

int find(const int *a, int n, int key) {
#pragma mesh parallel
    for (int i = 0; i < n; i++)
        if (a[i] == key)
            return i * 1000 + __LINE__;
    return -__LINE__;
}

int last_below(const int *a, int n, int level) {
    int i;
#pragma mesh parallel
    for (i = n - 1; i >= 0; i--)
        if (a[i] < level)
            break;
    return i;
}

int divide(int *a, const int *b, int n, int most) {
#pragma mesh parallel
    for (int i = 0; i < n; i++) {
        if (i >= most)
            break;
        if (b[i] == 0)
            return -1;
        if (verbose)
            printf("%d\n", i);
        a[i] = apply(twice, a[i]) / b[i];
    }
    return 0;
}

int main(void) {
    static int a[N], b[N];
    for (int i = 0; i < N; i++) {
        a[i] = next_byte() % 40;
        b[i] = next_byte() % 5 + 1;
    }
    printf("%d %d\n", find(a, N, a[70]), find(a, N, 99));
    printf("%d %d\n", last_below(a, N, 3), last_below(a, N, 0));
    printf("%d\n", divide(a, b, N, 80));
    print_checksum(a, sizeof a);
}
