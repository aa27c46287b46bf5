// A time loop that swaps pointers to two structs, each with its own size and pixels
#include "../harness.h"

struct frame {
    int width, height;
    float *pixels;
};

static const struct frame *smooth_frames(struct frame *from, struct frame *to, int steps) {
#pragma mesh parallel
    for (int t = 0; t < steps; t++) {
        for (int y = 1; y < from->height; y++)
            for (int x = 1; x < from->width; x++)
                to->pixels[y * to->width + x] = from->pixels[(y - 1) * from->width + x] / 2 +
                                                from->pixels[y * from->width + x - 1] / 2;
        struct frame *old = from;
        from = to;
        to = old;
    }
    return from;
}

int main(void) {
    static float first[12 * 9], second[12 * 9];
    for (int i = 0; i < 12 * 9; i++)
        first[i] = (float)next_byte();
    struct frame frames[] = {{12, 9, first}, {12, 9, second}};
    print_checksum(smooth_frames(&frames[0], &frames[1], 5)->pixels, sizeof first);
}
