#include "scene/simulate/sampler.h"

#include "array/presets.h"
#include "array/receiver.h"
#include "base/parallel.h"
#include "scene/simulate/examples.h"
#include "scene/simulate/field.h"

/* This share of the field's scenes is in measured rooms, if there are any. */
#define MEASURED_SHARE 0.2
/* This share of the varied scenes is shorter than a chunk, as a short recording is. */
#define SHORT_SHARE 0.06
/* This many arrays of random shapes join the presets, so that the model learns no one geometry. */
enum { RANDOM_RECEIVERS = 54 };

/* The devices that a model for any array meets most, and random ones, with their percentages of the
 * paper's scenes and of the field's. */
static const struct usual_device {
    const char *preset;
    enum receiver_kind kind;
    int percent[2];
} usual_devices[] = {
    {"tetra", RECEIVER_OPEN, {60, 10}},       {"tetra", RECEIVER_RIGID, {7, 6}},
    {"foa", RECEIVER_AMBISONIC, {7, 12}},     {"a-format", RECEIVER_CARDIOID, {1, 3}},
    {"respeaker-hat", RECEIVER_OPEN, {5, 4}}, {"respeaker-usb", RECEIVER_OPEN, {3, 5}},
    {"uma8", RECEIVER_OPEN, {2, 3}},          {"uma16", RECEIVER_OPEN, {1, 2}},
};
enum { USUAL_RECEIVERS = COUNT_OF(usual_devices) };

struct device {
    struct arena arena;
    struct receiver receiver;
    const struct listener *listener;
    const struct manifold *manifold;
};

struct simulation {
    struct sampler_plan plan;
    struct scene_renderer renderer;
    struct fft *example_fft;
    int devices;
    struct device *device; /* [devices], and then the measured rooms' */
};

static struct receiver thinned(struct receiver receiver) {
    int channel[MAX_RECEIVER_CHANNELS];
    for (int i = 0; i < receiver.count; i++) {
        channel[i] = i;
    }
    return receiver_part(&receiver, channel,
                         thin_channels(&receiver, channel, receiver.count, MAX_STEERED_CHANNELS));
}

/* Clouds, spheres, rings, flat scatters, lines and pairs, from 5 to 48 cm across. */
static struct receiver random_receiver(int number) {
    enum { CLOUD, SPHERE, RING_SHAPE, FLAT, LINE, UNEVEN_LINE, LONG_LINE, PAIR, WIDE_PAIR, SHAPES };
    static const int counts[SHAPES][2] = {
        [CLOUD] = {4, 7},      [SPHERE] = {6, 8}, [RING_SHAPE] = {3, 8},
        [FLAT] = {3, 6},       [LINE] = {3, 6},   [UNEVEN_LINE] = {4, 6},
        [LONG_LINE] = {6, 16}, [PAIR] = {2, 2},   [WIDE_PAIR] = {2, 2}};
    struct random random = random_create(0, number);
    int shape = number % SHAPES;
    int count = counts[shape][0] + random_below(&random, counts[shape][1] - counts[shape][0] + 1);
    double radius = shape == LONG_LINE || shape == UNEVEN_LINE
                        ? random_log_uniform(&random, 0.08, 0.24)
                    : shape == WIDE_PAIR ? random_log_uniform(&random, 0.04, 0.13)
                    : shape == PAIR      ? random_log_uniform(&random, 0.025, 0.06)
                                         : random_log_uniform(&random, 0.025, 0.14);
    double turn = number % 2 ? 0 : random_uniform(&random, 0, 360);
    tyto_point position[MAX_RECEIVER_CHANNELS];
    count += shape == SPHERE ? count % 2 : 0;
    for (int i = 0; i < count; i++) {
        tyto_point u = random_direction(&random);
        if (shape == SPHERE) { /* opposite pairs keep the centroid in the middle */
            if (i % 2) {
                u = point_scaled(position[i - 1], -1 / radius);
            }
        } else if (shape == RING_SHAPE) {
            u = direction_of(turn + 360.0 * i / count, 0);
        } else if (shape == FLAT) {
            u = number % 4 ? (tyto_point){u.x, u.y, 0} : (tyto_point){0, u.y, u.z};
        } else if (shape != CLOUD) {
            double place = i + (shape == UNEVEN_LINE ? 0.4 * u.x : 0);
            u = point_scaled(direction_of(turn, 0), 2 * place / (count - 1) - 1);
        }
        position[i] = point_scaled(u, radius);
    }
    struct receiver receiver =
        thinned(open_receiver(&(struct geometry){.count = count, .position = position}));
    if (shape == SPHERE) {
        make_rigid(&receiver);
    }
    return receiver;
}

static struct receiver usual_receiver(struct arena *arena, const struct usual_device *usual) {
    struct geometry geometry;
    if (!preset_geometry(arena, usual->preset, &geometry) || arena->failed) {
        return ambisonic_receiver(0);
    }
    struct receiver receiver = open_receiver(&geometry);
    receiver.kind = usual->kind;
    return thinned(receiver);
}

static void prepare_device(void *data, int index, int worker) {
    (void)worker;
    const struct simulation *simulation = data;
    const struct sampler_plan *plan = &simulation->plan;
    struct device *device = &simulation->device[index];
    device->receiver =
        index >= simulation->devices ? plan->rooms.room[index - simulation->devices].receiver
        : plan->receiver             ? *plan->receiver
        : index < USUAL_RECEIVERS    ? usual_receiver(&device->arena, &usual_devices[index])
                                     : random_receiver(index - USUAL_RECEIVERS);
    if (plan->receiver && index > 0 && index < simulation->devices) {
        make_rigid(&device->receiver);
    }
    device->listener = listener_create(&device->arena, &device->receiver);
    if (plan->model->design.steered) {
        device->manifold = manifold_create(&device->arena, &plan->model->sphere, &device->receiver);
    }
}

static int draw_device(const struct simulation *simulation, bool in_field, struct random *random) {
    int rooms = simulation->plan.rooms.rooms;
    if (in_field && rooms > 0 && random_bernoulli(random, MEASURED_SHARE)) {
        return simulation->devices + random_below(random, rooms);
    }
    if (simulation->plan.receiver) {
        return in_field && simulation->devices > 1 ? random_below(random, simulation->devices) : 0;
    }
    int drawn = random_below(random, 100);
    for (int i = 0; i < USUAL_RECEIVERS; i++) {
        drawn -= usual_devices[i].percent[in_field];
        if (drawn < 0) {
            return i;
        }
    }
    return USUAL_RECEIVERS + random_below(random, RANDOM_RECEIVERS);
}

/* Mostly two to four in the paper's scenes. In four seconds of the field there are fewer. */
static int draw_count(bool in_field, struct random *random) {
    static const int percents[2][5] = {{2, 10, 37, 65, 94}, {5, 32, 64, 86, 98}};
    int drawn = random_below(random, 100), count = 0;
    while (count < COUNT_OF(percents[0]) && drawn >= percents[in_field][count]) {
        count++;
    }
    return count;
}

static const struct manifold *draw(const void *source, struct tape *tape,
                                   const struct scene_order *order, struct labelled_scene *scene) {
    const struct simulation *simulation = source;
    const struct sampler_plan *sampler = &simulation->plan;
    struct random *random = order->random;
    if (sampler->scenes > 0) {
        *random = random_create(0, random_below(random, sampler->scenes));
    }
    bool varied = sampler->scenes == 0;
    bool in_field = varied && random_bernoulli(random, sampler->model->design.field_share);
    int index = draw_device(simulation, in_field, random);
    const struct device *device = &simulation->device[index];
    struct scene_plan plan = {
        .renderer = &simulation->renderer,
        .listener = device->listener,
        .sounds = sampler->sounds[order->validation && varied],
        .measured =
            index >= simulation->devices ? &sampler->rooms.room[index - simulation->devices] : NULL,
        .ranges = in_field ? field_ranges() : paper_ranges(),
        .frames = order->frames,
        .image_channels = order->images,
    };
    if (varied && random_bernoulli(random, SHORT_SHARE)) {
        plan.frames = LEAST_FRAMES + random_below(random, order->frames - LEAST_FRAMES + 1);
    }
    plan.ranges.vary_sounds = varied && !order->validation;
    plan.ranges.teach_classes = sampler->model->design.banded;
    plan.ranges.sources[0] = plan.ranges.sources[1] =
        min_int(draw_count(in_field, random), order->most_sources);
    (in_field ? draw_field_scene : draw_scene)(tape, &plan, random, scene);
    return device->manifold;
}

static void draw_own_examples(const void *source, struct tape *tape,
                              const struct scene_order *order, struct batch *batch) {
    const struct simulation *simulation = source;
    const struct scene_model *model = simulation->plan.model;
    draw_examples(tape,
                  &(struct example_plan){.fft = simulation->example_fft,
                                         .stft = &model->stft,
                                         .sounds = simulation->plan.sounds[order->validation],
                                         .count = model->design.examples,
                                         .classes = model->design.classes,
                                         .vary_sounds = !order->validation},
                  order->random, batch);
}

static void release_device(void *device) {
    arena_release(&((struct device *)device)->arena);
}

/* A blind model is not told whether a round array is open or on a sphere, so it meets both. */
static int count_baffles(const struct scene_model *model) {
    struct receiver rigid = model->receiver;
    return model->design.banded && make_rigid(&rigid) ? 2 : 1;
}

struct scene_sampler simulated_sampler(struct arena *arena, int threads,
                                       const struct sampler_plan *plan) {
    const struct receiver *only =
        plan->model->design.steered ? plan->receiver : &plan->model->receiver;
    int simulated = only ? count_baffles(plan->model) : USUAL_RECEIVERS + RANDOM_RECEIVERS,
        devices = simulated + plan->rooms.rooms;
    struct simulation draft = {.plan = *plan,
                               .renderer = scene_renderer_create(arena),
                               .example_fft = fft_create(arena, EXAMPLE_FFT),
                               .devices = simulated,
                               .device = NEW(arena, struct device, devices)};
    draft.plan.receiver = only;
    struct simulation *simulation = COPY(arena, &draft, 1);
    if (!arena->failed) {
        parallel_for(threads, devices, prepare_device, simulation);
        for (struct device *device = draft.device; device < draft.device + devices; device++) {
            arena->failed |= device->arena.failed;
            arena_own(arena, release_device, device);
        }
    }
    return (struct scene_sampler){
        .draw = draw, .draw_examples = draw_own_examples, .source = simulation};
}
