#include "scene/dataset.h"

#include "scene/causal/causal_input.h"
#include "scene/causal/causal_loss.h"
#include "scene/network/blind_loss.h"
#include "scene/network/losses.h"
#include "scene/recognise/recogniser_loss.h"
#include "scene/recognise/tuning.h"
#include "scene/simulate/sounds.h"
#include "scene/steered/steered_loss.h"
#include "scene/steered/tuning.h"

#include <string.h>

#define LOCATOR_WEIGHT 0.3

static struct tensor *constant_of(struct tape *tape, int rows, int columns, const float *values,
                                  int filled) {
    struct tensor *tensor = new_constant(tape, rows, columns);
    memcpy(tensor->value, values, sizeof(float) * filled * columns);
    return tensor;
}

static void put_labels(struct tape *tape, const struct receiver *receiver,
                       const struct labelled_scene *scene, int rows, struct batch *batch) {
    struct tensor *classes = batch_put(batch, "classes", new_constant(tape, rows, 1));
    struct tensor *directions =
        batch_put(batch, "directions", new_constant(tape, rows * scene->frames, 3));
    for (int i = 0; i < scene->sources * scene->frames; i++) {
        int source = i / scene->frames;
        classes->value[source] = (float)scene->class_index[source];
        if (is_active(scene->direction[i])) {
            put_point(fold_direction(receiver, scene->direction[i]), tensor_row(directions, i));
        }
    }
}

static void put_blind_example(struct tape *tape, const struct scene_model *model,
                              const struct labelled_scene *scene, struct batch *batch) {
    int channels = scene->channels, samples = scene->frames * FRAME_SAMPLES,
        slots = model->design.slots;
    batch_put(batch, "mixture", constant_of(tape, channels, samples, scene->mixture, channels));
    if (scene->image_channels == channels) {
        batch_put(
            batch, "images",
            constant_of(tape, slots * channels, samples, scene->images, scene->sources * channels));
    }
    put_labels(tape, &model->receiver, scene, slots, batch);
}

static void put_overlaps(struct tape *tape, const struct scene_model *model,
                         const struct labelled_scene *scene, const struct channel_spectra *mixture,
                         int rows, int cells, struct batch *batch) {
    struct tensor *overlaps = batch_put(batch, "overlaps", new_constant(tape, rows, cells));
    struct tensor *energies = batch_put(batch, "energies", new_constant(tape, rows, 1));
    struct tape_mark mark = tape->top;
    struct channel_spectra images = transform_channels(
        tape, &model->stft, scene->images, scene->sources, scene->frames * FRAME_SAMPLES);
    for (int source = 0; source < scene->sources; source++) {
        correlate_cells(tape, mixture, 0, &images, source, row_as_layer(overlaps, source));
        for (int bin = 0; bin < STFT_BINS; bin++) {
            const float *own = bin_of(&images, bin) + 2 * source * images.stride;
            energies->value[source] += row_kernels()->dot(2 * images.stride, own, own);
        }
    }
    tape->top = mark;
}

static void put_banded_example(struct tape *tape, const struct scene_model *model,
                               const struct labelled_scene *scene, struct batch *batch) {
    struct channel_spectra mixture = transform_channels(
        tape, &model->stft, scene->mixture, scene->channels, scene->frames * FRAME_SAMPLES);
    struct steered_input input = describe_beams(tape, model->beams, &mixture);
    batch_put(batch, "features", input.features);
    batch_put(batch, "power", input.power);
    if (scene->image_channels > 0) {
        put_overlaps(tape, model, scene, &mixture, model->design.slots, input.power->columns,
                     batch);
    }
    put_labels(tape, &model->receiver, scene, model->design.slots, batch);
}

static void put_votes(struct tape *tape, const struct manifold *manifold,
                      const struct labelled_scene *scene, struct located_blocks located,
                      struct batch *batch) {
    batch_put(batch, "votes", located.votes.features);
    batch_put(batch, "choices", located.votes.choices);
    batch_put(batch, "places", located.votes.places);
    batch_put(batch, "map", located.map);
    batch_put(batch, "wanted_map", wanted_map(tape, manifold, scene));
}

static void put_input(const struct steered_input *input, struct batch *batch) {
    batch_put(batch, "features", input->features);
    batch_put(batch, "power", input->power);
    batch_put(batch, "unit", input->unit);
    batch_put(batch, "shares", input->shares);
    batch_put(batch, "tracks", input->tracks);
    batch_put(batch, "cues", input->cues);
}

/* The objects are the locator's own tracks, so it runs here, and its map is part of the batch. */
static void put_steered_example(struct tape *tape, const struct scene_model *model,
                                const struct manifold *manifold, const struct labelled_scene *scene,
                                struct batch *batch) {
    struct votes votes =
        cast_votes(tape, manifold, &model->vote_stft, scene->mixture, scene->frames);
    struct tensor *map = run_locator(tape, &model->locator, &model->sphere, &votes, scene->frames);
    if (model->design.train_locator) {
        put_votes(tape, manifold, scene, (struct located_blocks){.votes = votes, .map = map},
                  batch);
    }
    if (!model->design.train_objects) {
        return;
    }
    int objects = 0;
    const struct track_point *tracks = choose_tracks(tape, model, manifold, map, &objects);
    struct channel_spectra mixture = transform_channels(
        tape, &model->stft, scene->mixture, scene->channels, scene->frames * FRAME_SAMPLES);
    struct steered_input input =
        describe_objects(tape, manifold, &mixture, tracks, objects, scene->frames);
    put_input(&input, batch);
    put_labels(tape, &manifold->receiver, scene, scene->sources, batch);
    if (scene->image_channels > 0) {
        put_overlaps(tape, model, scene, &mixture, scene->sources, input.power->columns, batch);
    }
}

static struct block *cut_into_blocks(struct tape *tape, const struct scene_model *model,
                                     const struct labelled_scene *scene, int count) {
    size_t samples = (size_t)scene->frames * FRAME_SAMPLES,
           stride = (size_t)(count * BLOCK_HOPS + 1) * STFT_HOP;
    float *padded = tape_zeros(tape, scene->channels * stride);
    for (int i = 0; i < scene->channels; i++) {
        memcpy(padded + i * stride + STFT_HOP, scene->mixture + i * samples,
               samples * sizeof(float));
    }
    struct block_stfts stfts = {.cells = model->stft, .votes = model->vote_stft};
    return transform_blocks(tape, &stfts, padded, scene->channels, stride, count);
}

static void put_causal_example(struct tape *tape, const struct scene_model *model,
                               const struct manifold *manifold, const struct labelled_scene *scene,
                               struct batch *batch) {
    int count = (count_steps(scene->frames) + 1) / BLOCK_STEPS;
    const struct block *blocks = cut_into_blocks(tape, model, scene, count);
    struct located_blocks located = locate_blocks(tape, model, manifold, blocks, count);
    if (model->design.train_locator) {
        struct labelled_scene labels = label_blocks(tape, scene, count);
        put_votes(tape, manifold, &labels, located, batch);
    }
    if (!model->design.train_objects) {
        return;
    }
    struct online_track tracks[MAX_SLOTS] = {0};
    struct steered_input input =
        describe_blocks(tape, manifold, blocks, located.map, model->design.slots, tracks);
    put_input(&input, batch);
    batch_put(batch, "ages", input.ages);
    put_labels(tape, &manifold->receiver, scene, scene->sources, batch);
    batch_put(batch, "targets",
              pair_tracks(tape, &input, batch_find(batch, "directions"), scene->frames));
    if (scene->image_channels > 0) {
        struct channel_spectra first = transform_channels(tape, &model->stft, scene->mixture, 1,
                                                          scene->frames * FRAME_SAMPLES);
        struct tensor *power =
            batch_put(batch, "true_power", new_constant(tape, 1, input.power->columns));
        correlate_cells(tape, &first, 0, &first, 0, row_as_layer(power, 0));
        put_overlaps(tape, model, scene, &first, scene->sources, power->columns, batch);
    }
}

/* A mask needs the sources' images on the first channel alone. */
static int wanted_image_channels(const struct scene_design *design) {
    if (!design->separates || (design->steered && !design->train_objects)) {
        return 0;
    }
    return design->steered || design->banded ? 1 : design->channels;
}

static void draw(const void *job, struct tape *tape, struct case_range range, struct batch *batch) {
    const struct scene_model *model = job;
    const struct scene_design *design = &model->design;
    struct random random = random_create(range.seed, range.first);
    struct scene_order order = {.frames = design->frames,
                                .validation = range.validation,
                                .most_sources = design->slots,
                                .images = wanted_image_channels(design),
                                .random = &random};
    if (design->examples > 0 && model->sampler->draw_examples) {
        model->sampler->draw_examples(model->sampler->source, tape, &order, batch);
    }
    if (!design->train_objects && !design->train_locator) {
        return;
    }
    struct labelled_scene scene;
    const struct manifold *manifold =
        model->sampler->draw(model->sampler->source, tape, &order, &scene);
    double gain = set_unit_power(scene.mixture, scene.channels, scene.frames);
    scale_signal(scene.images,
                 (size_t)scene.sources * scene.image_channels * scene.frames * FRAME_SAMPLES, gain);
    if (design->causal) {
        put_causal_example(tape, model, manifold, &scene, batch);
    } else if (design->steered) {
        put_steered_example(tape, model, manifold, &scene, batch);
    } else if (design->banded) {
        put_banded_example(tape, model, &scene, batch);
    } else {
        put_blind_example(tape, model, &scene, batch);
    }
}

static double learn_blind(const struct scene_model *model, struct tape *tape,
                          const struct batch *batch, struct batch *listed) {
    const struct scene_design *design = &model->design;
    struct blind_truth truth = {.images = batch_find(batch, "images"),
                                .power = batch_find(batch, "power"),
                                .overlaps = batch_find(batch, "overlaps"),
                                .energies = batch_find(batch, "energies"),
                                .directions = batch_find(batch, "directions"),
                                .classes = batch_find(batch, "classes")};
    if (!truth.directions) {
        return NAN;
    }
    struct blind_outputs outputs =
        design->banded
            ? run_banded(tape, &model->blind, design, batch_find(batch, "features"),
                         batch_find(batch, "power"), truth.directions->rows / design->slots)
            : run_blind(tape, &model->blind, design, &model->stft, batch_find(batch, "mixture"));
    if (outputs.audio) {
        batch_put(listed, "audio", outputs.audio);
    }
    if (outputs.masks) {
        batch_put(listed, "masks", outputs.masks);
    }
    batch_put(listed, "classes", outputs.classes);
    batch_put(listed, "directions", outputs.directions);
    return blind_loss(tape, &outputs, &truth);
}

/* The recogniser learns from the masks of the objects that have a source. */
static double learn_classes(const struct scene_model *model, struct tape *tape,
                            const struct steered_input *input, const struct tensor *masks,
                            const struct tensor *classes, const int *source_of) {
    int count = min_int(input->objects, classes->rows), filled = 0;
    if (count == 0) {
        return 0;
    }
    struct tensor *features = new_constant(tape, count * SUBBANDS * input->steps, SOUND_FEATURES);
    struct tensor *shares = new_constant(tape, count, model->design.classes);
    for (int object = 0; object < input->objects; object++) {
        if (source_of[object] >= 0) {
            tensor_row(shares, filled)[(int)classes->value[source_of[object]]] = 1;
            describe_sound(tape, input->power->value, tensor_row(masks, object), input->steps,
                           features, filled++);
        }
    }
    return shares_loss(tape, run_recogniser(tape, &model->recogniser, features, count).classes,
                       shares, OBJECT_WEIGHT);
}

static double learn_examples(const struct scene_model *model, struct tape *tape,
                             const struct batch *batch, struct batch *listed) {
    const struct tensor *origins = batch_find(batch, "example_origins");
    if (!origins) {
        return 0;
    }
    struct recognition found =
        run_recogniser(tape, &model->recogniser, batch_find(batch, "examples"), origins->rows);
    batch_put(listed, "example_classes", found.classes);
    batch_put(listed, "embeddings", found.embeddings);
    return shares_loss(tape, found.classes, batch_find(batch, "example_classes"), EXAMPLE_WEIGHT) +
           origin_loss(tape, found.embeddings, origins);
}

static double learn_objects(const struct scene_model *model, struct tape *tape,
                            const struct batch *batch, struct batch *listed) {
    struct steered_input input = {.features = batch_find(batch, "features"),
                                  .power = batch_find(batch, "power"),
                                  .unit = batch_find(batch, "unit"),
                                  .shares = batch_find(batch, "shares"),
                                  .tracks = batch_find(batch, "tracks"),
                                  .cues = batch_find(batch, "cues"),
                                  .ages = batch_find(batch, "ages")};
    if (!input.power || !input.features || !input.tracks) {
        return NAN;
    }
    input.steps = input.power->columns / (BANDS * TOKEN_CELLS);
    input.objects = input.features->rows / (BANDS * input.steps);
    input.frames = input.tracks->rows / input.objects;
    struct steered_outputs outputs = run_separator(tape, &model->separator, &input);
    batch_put(listed, "masks", outputs.masks);
    batch_put(listed, "courses", outputs.courses);
    struct steered_truth truth = {.overlaps = batch_find(batch, "overlaps"),
                                  .energies = batch_find(batch, "energies"),
                                  .directions = batch_find(batch, "directions"),
                                  .classes = batch_find(batch, "classes")};
    if (input.ages) {
        return causal_loss(tape, &input, &outputs, batch_find(batch, "targets"),
                           batch_find(batch, "true_power"), &truth);
    }
    int source_of[MAX_SLOTS];
    double sum = steered_loss(tape, &input, &outputs, &truth, source_of);
    if (outputs.classes) {
        batch_put(listed, "classes", outputs.classes);
    } else if (isfinite(sum)) {
        sum += learn_classes(model, tape, &input, outputs.masks, truth.classes, source_of);
    }
    return sum;
}

static double loss(const void *job, struct tape *tape, const struct batch *batch,
                   struct batch *outputs) {
    const struct scene_model *model = job;
    if (!model->design.steered) {
        return learn_blind(model, tape, batch, outputs);
    }
    double sum = learn_examples(model, tape, batch, outputs);
    sum += model->design.train_objects ? learn_objects(model, tape, batch, outputs) : 0;
    if (model->design.train_locator) {
        sum += locator_loss(tape, batch_put(outputs, "map", batch_find(batch, "map")),
                            batch_find(batch, "wanted_map"), LOCATOR_WEIGHT);
    }
    return sum;
}

struct learner scene_learner(struct scene_model *model) {
    return (struct learner){.weights = &model->weights, .job = model, .draw = draw, .loss = loss};
}
