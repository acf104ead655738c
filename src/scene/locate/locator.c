#include "scene/locate/locator.h"
#include "scene/locate/tuning.h"

enum { WEIGHING_WIDTH = 32, VOTE_KINDS = 8 };

struct locator declare_locator(struct weights *w, int width, bool causal) {
    struct locator locator = {.causal = causal};
    const int sizes[] = {VOTE_FEATURES, WEIGHING_WIDTH, WEIGHING_WIDTH, VOTE_KINDS};
    for (int i = 0; i < COUNT_OF(locator.weigh); i++) {
        locator.weigh[i] =
            declare_linear(w, part_name(w, "locator", i, "weigh"), sizes[i], sizes[i + 1], 2);
    }
    locator.embedding = declare_linear(w, "locator.embedding", 3 * VOTE_KINDS, width, 2);
    locator.place = declare_linear(w, "locator.place", PLACE_FEATURES, width, 0.5F);
    for (int i = 0; i < LOCATOR_LAYERS; i++) {
        struct locator_layer *layer = &locator.layer[i];
        layer->time = declare_linear(w, part_name(w, "locator", i, "time"), 3 * width, width, 1.5F);
        layer->ring = declare_linear(w, part_name(w, "locator", i, "ring"), width, width, 1);
        layer->frame = declare_linear(w, part_name(w, "locator", i, "frame"), width, width, 0.5F);
        layer->sector = declare_linear(w, part_name(w, "locator", i, "sector"), width, width, 0.5F);
        layer->course = declare_linear(w, part_name(w, "locator", i, "course"), width, width, 0.5F);
        layer->out = declare_linear(w, part_name(w, "locator", i, "out"), width, width, 1);
    }
    locator.head = declare_linear(w, "locator.head", width, 1, 0.5F);
    return locator;
}

/* Each has a row for every frame and direction. */
struct map_im2cols {
    int frames;
    struct im2col ring, sector, course;
    struct im2col frame; /* this one for every frame and sector */
};

static struct map_im2cols make_im2cols(struct tape *tape, const struct sphere *sphere, int frames) {
    int rows = frames * DIRECTIONS;
    struct map_im2cols s = {.frames = frames};
    s.ring = new_im2col(tape, rows, RING);
    s.sector = new_im2col(tape, rows, 1);
    s.course = cyclic_im2col(tape, rows, 1, DIRECTIONS);
    s.frame = cyclic_im2col(tape, frames * SECTORS, SECTORS, frames);
    for (int row = 0; row < rows; row++) {
        int frame = row / DIRECTIONS, d = row % DIRECTIONS;
        s.sector.index[row] = frame * SECTORS + sphere->sector[d];
        for (int i = 0; i < RING; i++) {
            s.ring.index[row * RING + i] = frame * DIRECTIONS + sphere->neighbour[d][i];
        }
    }
    return s;
}

static struct tensor *look_both_ways(struct tape *tape, const struct locator_layer *layer,
                                     const struct map_im2cols *s, int dilation, struct tensor *x) {
    struct tensor *courses = pool(tape, x, s->course, DIRECTIONS, 1.0F / (float)s->frames);
    struct tensor *y = convolve(
        tape, &layer->time, x,
        image_im2col(tape, 1, centred(s->frames, 3, 1, dilation), unpadded(DIRECTIONS, 1)));
    return add_picked(tape, y, linear(tape, &layer->course, courses), s->course);
}

/* Means of the past stand in for the frames on either side, so the weights of a locator that looks
 * both ways are a good start. */
static struct tensor *look_back(struct tape *tape, const struct locator_layer *layer, int frames,
                                int dilation, struct tensor *x) {
    struct tensor *recent = trailing_mean(tape, x, frames, 1 / (float)dilation);
    struct tensor *longer = trailing_mean(tape, x, frames, 0.5F / (float)dilation);
    struct tensor *course = trailing_mean(tape, x, frames, COURSE_RATE);
    return add(tape, linear(tape, &layer->time, join(tape, join(tape, recent, x), longer)),
               linear(tape, &layer->course, course));
}

static struct tensor *refine(struct tape *tape, const struct locator *locator, int index,
                             const struct map_im2cols *s, struct tensor *x) {
    static const int dilations[LOCATOR_LAYERS] = {1, 2, 4, 1};
    const struct locator_layer *layer = &locator->layer[index];
    struct tensor *sectors = pool(tape, x, s->sector, s->frame.rows, (float)SECTORS / DIRECTIONS);
    struct tensor *frames = pool(tape, sectors, s->frame, s->frames, 1.0F / SECTORS);
    sectors = add_picked(tape, linear(tape, &layer->sector, sectors),
                         linear(tape, &layer->frame, frames), s->frame);
    struct tensor *y = locator->causal ? look_back(tape, layer, s->frames, dilations[index], x)
                                       : look_both_ways(tape, layer, s, dilations[index], x);
    y = add(tape, y, linear(tape, &layer->ring, average(tape, x, s->ring)));
    y = add_picked(tape, y, sectors, s->sector);
    return add(tape, x, linear(tape, &layer->out, activate(tape, GELU, y)));
}

struct tensor *run_locator(struct tape *tape, const struct locator *locator,
                           const struct sphere *sphere, const struct votes *votes, int frames) {
    struct map_im2cols s = make_im2cols(tape, sphere, frames);
    struct im2col choices = new_im2col(tape, votes->choices->rows, 1);
    for (int i = 0; i < choices.rows; i++) {
        choices.index[i] = (int)votes->choices->value[i];
    }
    struct tensor *x = votes->features;
    for (int i = 0; i < COUNT_OF(locator->weigh); i++) {
        x = activate(tape, i + 1 < COUNT_OF(locator->weigh) ? GELU : SOFTPLUS,
                     linear(tape, &locator->weigh[i], x));
    }
    struct tensor *sharp = pool(tape, x, choices, frames * DIRECTIONS, 1);
    struct tensor *near = average(tape, sharp, s.ring);
    struct tensor *wide = average(tape, average(tape, near, s.ring), s.ring);
    x = activate(tape, LOG_ONE_PLUS, join(tape, join(tape, sharp, near), wide));
    x = add_picked(tape, linear(tape, &locator->embedding, x),
                   linear(tape, &locator->place, votes->places), s.course);
    for (int i = 0; i < LOCATOR_LAYERS; i++) {
        x = refine(tape, locator, i, &s, x);
    }
    x = linear(tape, &locator->head, x);
    for (int row = 0; row < x->rows; row++) {
        x->value[row] += USUAL_LOGIT;
    }
    return x;
}

struct tensor *wanted_map(struct tape *tape, const struct manifold *manifold,
                          const struct labelled_scene *scene) {
    const struct sphere *sphere = manifold->sphere;
    struct tensor *map = new_constant(tape, scene->frames * DIRECTIONS, 1);
    for (int i = 0; i < scene->sources * scene->frames; i++) {
        if (!is_active(scene->direction[i])) {
            continue;
        }
        tyto_point u = fold_direction(&manifold->receiver, scene->direction[i]);
        const int *near = sphere->neighbour[nearest_direction(sphere, u)];
        for (int j = 0; j < NEIGHBOURS; j++) {
            float *value = map->value + i % scene->frames * DIRECTIONS + near[j];
            double height = exp(-square(angle_deg(u, sphere->direction[near[j]]) / SPREAD_DEG) / 2);
            *value = fmaxf(*value, manifold->is_listed[near[j]] ? (float)height : 0);
        }
    }
    return map;
}

double locator_loss(struct tape *tape, struct tensor *logits, const struct tensor *wanted,
                    double weight) {
    float *soft = TAPE_NEW(tape, float, logits->rows),
          *probability = TAPE_NEW(tape, float, logits->rows);
    float *gradient = tape->gradient ? gradient_of(tape, logits) : NULL;
    weight *= (double)DIRECTIONS / logits->rows;
    row_kernels()->activate(SOFTPLUS, logits->rows, logits->value, soft, probability);
    double sum = 0;
    for (int i = 0; i < logits->rows; i++) {
        sum += soft[i] - wanted->value[i] * logits->value[i];
        if (gradient) {
            gradient[i] = (float)weight * (probability[i] - wanted->value[i]);
        }
    }
    return weight * sum;
}
