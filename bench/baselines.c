/* The kernels' arithmetic as a C programmer would write it for speed: one pass, with the
 * intermediates in a ring of rows, and in 16 bits where they fit. Borders are mirrored. kernels.py
 * checks the results. */
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

enum { WIDEST = 4096, PADDING = 32 };

static int mirror(int position, int length) {
    return position < 0 ? -position : position >= length ? 2 * length - 2 - position : position;
}

typedef struct {
    _Alignas(64) int16_t smooth[WIDEST + 2 * PADDING];
    _Alignas(64) int16_t rise[WIDEST + 2 * PADDING];
} column_sums;

static void sum_columns(const uint8_t *image, int width, int height, int y, column_sums *sums) {
    const uint8_t *restrict above = image + (ptrdiff_t)mirror(y - 1, height) * width;
    const uint8_t *restrict here = image + (ptrdiff_t)y * width;
    const uint8_t *restrict below = image + (ptrdiff_t)mirror(y + 1, height) * width;
    int16_t *restrict smooth = sums->smooth + PADDING;
    int16_t *restrict rise = sums->rise + PADDING;
    for (int x = 0; x < width; x++) {
        smooth[x] = (int16_t)(above[x] + 2 * here[x] + below[x]);
        rise[x] = (int16_t)(below[x] - above[x]);
    }
    smooth[-1] = smooth[1];
    smooth[width] = smooth[width - 2];
    rise[-1] = rise[1];
    rise[width] = rise[width - 2];
}

void sobel(const uint8_t *image, uint8_t *restrict edges, int width, int height) {
    static column_sums sums;
    const int16_t *smooth = sums.smooth + PADDING;
    const int16_t *rise = sums.rise + PADDING;
    for (int y = 0; y < height; y++, edges += width) {
        sum_columns(image, width, height, y, &sums);
        for (int x = 0; x < width; x++) {
            int16_t gx = (int16_t)(smooth[x + 1] - smooth[x - 1]);
            int16_t gy = (int16_t)(rise[x - 1] + 2 * rise[x] + rise[x + 1]);
            int16_t strength = (int16_t)((int16_t)abs(gx) + (int16_t)abs(gy));
            edges[x] = (uint8_t)(strength > 255 ? 255 : strength);
        }
    }
}

void gaussian(const uint8_t *image, uint8_t *restrict blurred, int width, int height) {
    static _Alignas(64) uint16_t row[WIDEST + 2 * PADDING];
    uint16_t *restrict sum = row + PADDING;
    for (int y = 0; y < height; y++, blurred += width) {
        const uint8_t *rows[5];
        for (int i = 0; i < 5; i++)
            rows[i] = image + (ptrdiff_t)mirror(y + i - 2, height) * width;
        for (int x = 0; x < width; x++)
            sum[x] = (uint16_t)(rows[0][x] + rows[4][x] + 4 * (rows[1][x] + rows[3][x]) +
                                6 * rows[2][x]);
        for (int i = 1; i <= 2; i++) {
            sum[-i] = sum[i];
            sum[width - 1 + i] = sum[width - 1 - i];
        }
        for (int x = 0; x < width; x++) {
            int whole = sum[x - 2] + sum[x + 2] + 4 * (sum[x - 1] + sum[x + 1]) + 6 * sum[x];
            blurred[x] = (uint8_t)((uint16_t)(whole + 128) >> 8);
        }
    }
}

enum { XX, XY, YY, PRODUCTS };

typedef struct {
    _Alignas(64) float of[PRODUCTS][WIDEST + 2 * PADDING + 16];
} product_row;

static void multiply_gradients(const uint8_t *image, int width, int height, int y,
                               product_row *restrict row) {
    static column_sums sums;
    const int16_t *smooth = sums.smooth + PADDING;
    const int16_t *rise = sums.rise + PADDING;
    sum_columns(image, width, height, y, &sums);
    for (int x = 0; x < width; x++) {
        float gx = (int16_t)(smooth[x + 1] - smooth[x - 1]);
        float gy = (int16_t)(rise[x - 1] + 2 * rise[x] + rise[x + 1]);
        row->of[XX][x] = gx * gx;
        row->of[XY][x] = gx * gy;
        row->of[YY][x] = gy * gy;
    }
}

void harris(const uint8_t *image, float *restrict response, int width, int height) {
    static product_row ring[3];
    static product_row columns;
    const float scale = (float)pow(12 * 255, -4);
    multiply_gradients(image, width, height, 0, &ring[0]);
    for (int y = 0; y < height; y++, response += width) {
        if (y + 1 < height)
            multiply_gradients(image, width, height, y + 1, &ring[(y + 1) % 3]);
        for (int product = 0; product < PRODUCTS; product++) {
            const float *above = ring[mirror(y - 1, height) % 3].of[product];
            const float *here = ring[y % 3].of[product];
            const float *below = ring[mirror(y + 1, height) % 3].of[product];
            float *restrict sum = columns.of[product] + PADDING;
            for (int x = 0; x < width; x++)
                sum[x] = above[x] + below[x] + here[x];
            sum[-1] = sum[1];
            sum[width] = sum[width - 2];
        }
        for (int x = PADDING; x < width + PADDING; x++) {
            float xx = columns.of[XX][x - 1] + columns.of[XX][x + 1] + columns.of[XX][x];
            float xy = columns.of[XY][x - 1] + columns.of[XY][x + 1] + columns.of[XY][x];
            float yy = columns.of[YY][x - 1] + columns.of[YY][x + 1] + columns.of[YY][x];
            response[x - PADDING] = (xx * yy - xy * xy - (xx + yy) * (xx + yy) * 0.04F) * scale;
        }
    }
}

/* examples/motion.pxs, with its state in 32-bit words as on the mesh. */
void motion(const uint8_t *restrict image, int32_t *restrict mean, uint8_t *restrict moving,
            int count, int frame) {
    for (int i = 0; frame == 0 && i < count; i++)
        mean[i] = image[i] << 8;
    for (int i = 0; i < count; i++) {
        int32_t pixel = image[i] << 8;
        mean[i] = (15 * mean[i] + pixel) >> 4;
        moving[i] = abs(pixel - mean[i]) >> 8 > 20 ? 255 : 0;
    }
}
