// runs: scans in which only some iterations write
// cycles: 1200
// That is no count on paper, but a quarter more than they take.
#include "../harness.h"

enum { N = 200 };
static int a[N];

int main(void) {
    for (int i = 0; i < N; i++)
        a[i] = (int)next_byte() % 4;

#pragma mesh parallel
    for (size_t i = N - 1; i != SIZE_MAX; i--)
        a[i] *= (int)i / 16;
#pragma mesh parallel
    for (int i = 1; i < N; i++)
        if (!a[i])
            a[i] = a[i - 1];
    print_checksum(a, sizeof a);

    int kept = 1;
#pragma mesh parallel
    for (int i = 1; i < N; i++)
        if (a[i] != a[i - 1])
            a[kept++] = a[i];
#pragma mesh parallel
    for (int i = kept - 2; i >= 0; i--)
        if (a[i + 1] < a[i])
            a[i] = a[i + 1];
    print_checksum(a, sizeof a);
    printf("%d\n", kept);
}
