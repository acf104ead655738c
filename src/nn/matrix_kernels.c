#include "nn/matrix_kernels.h"

#include "base/simd.h"

/* A tile of sums fills the registers, a panel of b the first cache and a block of a the second. */
enum {
    TILE_ROWS = 6,
    TILE_VECTORS = VECTOR_BYTES == 64 ? 4 : 2,
    PANEL_WIDTH = TILE_VECTORS * LANES,
    PANEL_DEPTH = VECTOR_BYTES == 64 ? 128 : 256,
    BLOCK_ROWS = 60 * TILE_ROWS
};

/* At most TILE_ROWS rows, and columns that fill whole vectors. b's rows are contiguous. */
static INLINED void multiply_tile(const struct product *p, int vectors) {
    vfloat sum[TILE_ROWS][TILE_VECTORS];
    ptrdiff_t offset[TILE_ROWS];
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        int row = min_int(i, p->rows - 1);
        offset[i] = row * p->a.down;
        UNROLLED for (int v = 0; v < vectors; v++) {
            sum[i][v] =
                p->start ? vload(p->start + row * p->start_stride + v * LANES) : (vfloat){0};
        }
    }
    const float *a = p->a.at, *b = p->b.at;
    for (int k = p->depth; k > 0; k--, a += p->a.across, b += p->b.down) {
        UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sum[i][v] += a[offset[i]] * vload(b + v * LANES);
            }
        }
    }
    UNROLLED for (int i = 0; i < TILE_ROWS; i++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            if (i < p->rows) {
                vstore(p->out + i * p->out_stride + v * LANES, sum[i][v]);
            }
        }
    }
}

static INLINED void multiply_ragged_tile(struct product tile, int vectors) {
    float padded[TILE_ROWS][PANEL_WIDTH] = {{0}}, *out = tile.out;
    ptrdiff_t stride = tile.out_stride;
    for (int i = 0; tile.start && i < tile.rows; i++) {
        memcpy(padded[i], tile.start + i * tile.start_stride, tile.columns * sizeof(float));
    }
    tile.start = tile.out = padded[0];
    tile.start_stride = tile.out_stride = PANEL_WIDTH;
    multiply_tile(&tile, vectors);
    for (int i = 0; i < tile.rows; i++) {
        memcpy(out + i * stride, padded[i], tile.columns * sizeof(float));
    }
}

static INLINED void pack_panel(const struct product *p, int vectors, float *panel) {
    int width = vectors * LANES;
    if (p->columns == width && p->b.across == 1) {
        for (int k = 0; k < p->depth; k++) {
            memcpy(panel + k * width, p->b.at + k * p->b.down, width * sizeof(float));
        }
        return;
    }
    if (p->columns < width) {
        memset(panel, 0, sizeof(float) * p->depth * width);
    }
    for (int j = 0; j < p->columns; j++) {
        const float *column = p->b.at + j * p->b.across;
        for (int k = 0; k < p->depth; k++) {
            panel[k * width + j] = column[k * p->b.down];
        }
    }
}

static INLINED void multiply_panel(struct product p, int vectors) {
    _Alignas(64) float panel[PANEL_DEPTH * PANEL_WIDTH];
    bool whole = p.columns == vectors * LANES;
    if (!whole || p.b.across != 1 || (p.rows > 4 * TILE_ROWS && p.b.down > PANEL_WIDTH)) {
        pack_panel(&p, vectors, panel);
        p.b = by_rows(panel, vectors * LANES);
    }
    for (int top = 0; top < p.rows; top += TILE_ROWS) {
        struct product tile = p;
        tile.rows = min_int(TILE_ROWS, p.rows - top);
        tile.a.at += top * p.a.down;
        tile.out += top * p.out_stride;
        tile.start = p.start ? p.start + top * p.start_stride : NULL;
        if (whole) {
            multiply_tile(&tile, vectors);
        } else {
            multiply_ragged_tile(tile, vectors);
        }
    }
}

static void multiply_block(const struct product *block) {
    for (int left = 0; left < block->columns;) {
        struct product part = *block;
        int remaining = block->columns - left;
        int vectors = remaining > 3 * LANES ? TILE_VECTORS : remaining > LANES ? 2 : 1;
        part.columns = min_int(vectors * LANES, remaining);
        part.b.at += left * part.b.across;
        part.out += left;
        part.start = part.start ? part.start + left : NULL;
        if (vectors == 1) {
            multiply_panel(part, 1);
        } else if (vectors < TILE_VECTORS) {
            multiply_panel(part, 2);
        } else {
            multiply_panel(part, TILE_VECTORS);
        }
        left += part.columns;
    }
}

static void product(const struct product *whole) {
    for (int top = 0; top < whole->rows; top += BLOCK_ROWS) {
        struct product block = *whole;
        block.rows = min_int(BLOCK_ROWS, whole->rows - top);
        block.out += top * block.out_stride;
        block.start = block.start ? block.start + top * block.start_stride : NULL;
        for (int k = 0; k < whole->depth; k += PANEL_DEPTH) {
            block.depth = min_int(PANEL_DEPTH, whole->depth - k);
            block.a.at = whole->a.at + top * whole->a.down + k * whole->a.across;
            block.b.at = whole->b.at + k * whole->b.down;
            multiply_block(&block);
            block.start = block.out;
            block.start_stride = block.out_stride;
        }
    }
}

const struct matrix_kernels THIS_TABLE(matrix_kernels) = {.product = product};
