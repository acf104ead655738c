#include "scene/steered/covariance_similarity.h"

#include "scene/spatial_kernels.h"
#include "scene/steered/tuning.h"

enum { MOST_TERMS = MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS };

struct covariance_similarity {
    const struct steered_input *input;
    int channels, terms, stride, blocks;
    float diffuse[MOST_TERMS];
    float *weights;    /* [objects][stride] */
    float *patterns;   /* [terms][stride]: x x^H */
    float *sums;       /* [blocks][terms + 1] */
    float *centres;    /* the same */
    float *nearness;   /* [2][objects][stride] */
    float *similarity; /* the same */
    float *rival;      /* [stride] */
    float *memory;     /* of a causal model: [STFT_BINS][objects][2][terms + 1]; or NULL */
};

/* The weighted mean pattern, drawn towards `prior`. A sum ends in its weight. */
static void mean_pattern(int terms, const float *sum, const float *prior, float *mean) {
    float scale = 1 / (sum[terms] + PRIOR_WEIGHT);
    for (int i = 0; i < terms; i++) {
        mean[i] = (sum[i] + PRIOR_WEIGHT * prior[i]) * scale;
    }
}

/* Turns a mean into the linear form that is 1 less the squared distance from it. */
static void to_nearness_form(int terms, float *centre) {
    float length = 0;
    for (int i = 0; i < terms; i++) {
        length += centre[i] * centre[i];
        centre[i] *= 2;
    }
    centre[terms] = -length;
}

/* Both write the recent patterns to the centres, and the lasting one to `whole`. */

static void remember_patterns(const struct covariance_similarity *k, int bin, int object,
                              const float *diffuse, float *whole) {
    int each = k->terms + 1;
    float *lasting = k->memory + (bin * k->input->objects + object) * 2 * each,
          *recent = lasting + each;
    float kept = k->input->ages->value[object * k->input->steps] > 1;
    for (int i = 0; i < each; i++) {
        /* The constant keeps the sums from ever becoming subnormal, which is slow. */
        lasting[i] = kept * LASTING_PATTERN * lasting[i] + k->sums[i] + 1e-20F;
        recent[i] = kept * RECENT_PATTERN * recent[i] + k->sums[i] + 1e-20F;
    }
    mean_pattern(k->terms, lasting, diffuse, whole);
    mean_pattern(k->terms, recent, whole, k->centres);
    to_nearness_form(k->terms, k->centres);
}

static void gather_patterns(const struct covariance_similarity *k, const float *diffuse,
                            float *whole) {
    int terms = k->terms, each = terms + 1;
    float sum[MOST_TERMS + 1] = {0};
    for (int block = 0; block < k->blocks; block++) {
        for (int i = 0; i < each; i++) {
            sum[i] += k->sums[block * each + i];
        }
    }
    mean_pattern(terms, sum, diffuse, whole);
    for (int block = 0; block < k->blocks; block++) {
        const float *own = k->sums + block * each;
        float before = block > 0 ? NEIGHBOUR_WEIGHT : 0,
              after = block + 1 < k->blocks ? NEIGHBOUR_WEIGHT : 0;
        for (int i = 0; i < each; i++) {
            sum[i] = own[i] + before * own[i - each] + after * own[i + each];
        }
        mean_pattern(terms, sum, whole, k->centres + block * each);
        to_nearness_form(terms, k->centres + block * each);
    }
}

static void measure_nearness(const struct covariance_similarity *k, int bin, int object) {
    int terms = k->terms, each = terms + 1;
    float whole[MOST_TERMS + 1];
    spatial_kernels()->block_sums(terms, k->stride, k->patterns, k->weights + object * k->stride,
                                  k->sums);
    if (k->memory) {
        remember_patterns(k, bin, object, k->diffuse, whole);
    } else {
        gather_patterns(k, k->diffuse, whole);
    }
    to_nearness_form(terms, whole);
    float *nearness = k->nearness + object * k->stride;
    spatial_kernels()->block_forms(terms, k->stride, k->patterns, whole, 0, nearness);
    spatial_kernels()->block_forms(terms, k->stride, k->patterns, k->centres, each,
                                   nearness + k->input->objects * k->stride);
}

/* A diffuse field is every object's rival. */
static void add_similarity(const struct covariance_similarity *k, int bin, int row) {
    int objects = k->input->objects, stride = k->stride, first = row - row % objects;
    float *restrict rival = k->rival;
    for (int t = 0; t < stride; t++) {
        rival[t] = 1 / (float)k->channels;
    }
    for (int other = first; other < first + objects; other++) {
        const float *theirs = k->nearness + other * stride;
        for (int t = 0, count = other == row ? 0 : stride; t < count; t++) {
            if (theirs[t] > rival[t]) {
                rival[t] = theirs[t];
            }
        }
    }
    for (int t = 0; t < stride; t++) {
        rival[t] = SIMILARITY_SCALE * (k->nearness[row * stride + t] - rival[t]);
    }
    row_kernels()->times(stride, rival, tensor_row(k->input->shares, bin),
                         k->similarity + row * stride, true);
}

static void compare_cells(struct tape *tape, const struct steered_input *input,
                          const struct tensor *masks, float *memory, struct tensor *features) {
    int objects = input->objects, stride = input->shares->columns;
    struct covariance_similarity k = {.input = input,
                                      .channels = input->unit->rows / (2 * STFT_BINS),
                                      .stride = stride,
                                      .blocks = max_int(stride / PATTERN_BLOCK, 1)};
    k.memory = memory;
    k.terms = k.channels * k.channels;
    for (int i = 0; i < k.terms; i += k.channels + 1) {
        k.diffuse[i] = 1 / (float)k.channels;
    }
    k.weights = tape_zeros(tape, objects * stride);
    k.patterns = TAPE_NEW(tape, float, k.terms *stride);
    k.sums = tape_zeros(tape, (k.blocks + 2) * (k.terms + 1)) + k.terms + 1;
    k.centres = TAPE_NEW(tape, float, k.blocks *(k.terms + 1));
    k.nearness = TAPE_NEW(tape, float, 2 * objects * stride);
    k.similarity = TAPE_NEW(tape, float, 2 * objects * stride);
    k.rival = TAPE_NEW(tape, float, stride);
    for (int subband = 0; subband < SUBBANDS; subband++) {
        for (int object = 0; object < objects; object++) {
            get_subband(row_as_layer(masks, object), subband, k.weights + object * stride);
        }
        row_kernels()->times(objects * stride, k.weights, k.weights, k.weights, false);
        memset(k.similarity, 0, sizeof(float) * 2 * objects * stride);
        for (int bin = first_bin(subband); bin < first_bin(subband + 1); bin++) {
            spatial_kernels()->outer(k.channels, stride,
                                     tensor_row(input->unit, bin * 2 * k.channels), k.patterns);
            for (int object = 0; object < objects; object++) {
                measure_nearness(&k, bin, object);
            }
            for (int row = 0; row < 2 * objects; row++) {
                add_similarity(&k, bin, row);
            }
        }
        for (int row = 0; row < 2 * objects; row++) {
            put_subband(layer_of(features, input->steps, row % objects, row / objects), subband,
                        k.similarity + row * stride);
        }
    }
}

static struct tensor rows_of_block(const struct tensor *whole, int blocks, int block) {
    int rows = whole->rows / blocks;
    return (struct tensor){
        .rows = rows, .columns = whole->columns, .value = tensor_row(whole, (size_t)block * rows)};
}

void put_covariance_similarity(struct tape *tape, const struct steered_input *input,
                               const struct tensor *masks, struct tensor *features) {
    if (!input->ages) {
        compare_cells(tape, input, masks, NULL, features);
        return;
    }
    int blocks = input->steps / BLOCK_STEPS, lines = input->objects * BANDS;
    float *memory = TAPE_STATE(tape, float, STFT_BINS * input->objects * 2 * (MOST_TERMS + 1));
    for (int block = 0; block < blocks; block++) {
        struct tape_mark mark = tape->top;
        struct tensor unit = rows_of_block(input->unit, blocks, block),
                      shares = rows_of_block(input->shares, blocks, block);
        struct tensor ages = {.rows = 1, .columns = input->ages->rows, .value = input->ages->value};
        struct steered_input part = {
            .objects = input->objects,
            .steps = BLOCK_STEPS,
            .unit = &unit,
            .shares = &shares,
            .ages = get_block(tape, &ages, input->objects, input->steps, block)};
        struct tensor *found = new_constant(tape, lines * BLOCK_STEPS, features->columns);
        compare_cells(tape, &part, get_block(tape, masks, lines, input->steps, block), memory,
                      found);
        put_block(found, lines, block, features);
        tape->top = mark;
    }
}
