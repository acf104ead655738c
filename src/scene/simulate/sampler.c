#include "scene/simulate/sampler.h"

#include "array/presets.h"
#include "base/parallel.h"
#include "scene/simulate/draw.h"

#define RANDOM_SHARE 0.25 /* of the scenes have a random array, if there are any */
#define WIDE_SHARE 0.2
#define SHORT_SHARE 0.06
enum { RANDOM_RECEIVERS = 40 };

/* The devices that a model for any array meets most. */
enum { OPEN_TETRA, RIGID_TETRA, AMBISONIC, HAT, USB, UMA8, USUAL_RECEIVERS };
#define OPEN_TETRA_SHARE 0.4 /* of those, on top of its equal share */

struct device {
    struct arena arena;
    struct receiver receiver;
    const struct listener *listener;
    const struct manifold *manifold;
};

struct simulation {
    struct sampler_plan plan;
    struct scene_renderer renderer;
    struct device *device;
};

/* Clouds, spheres, rings, flat scatters and lines, from 5 to 24 cm across. */
static struct receiver random_receiver(int number) {
    enum { CLOUD, SPHERE, RING_SHAPE, FLAT, SECOND_CLOUD, SECOND_FLAT, LINE, SHAPES };
    struct random random = random_create(0, number);
    int shape = number % SHAPES,
        least = shape == CLOUD || shape == SECOND_CLOUD || shape == SPHERE ? 4 : 3;
    int counts = MAX_STEERED_CHANNELS + 1 - least;
    int count = least + min_int(random_below(&random, counts), random_below(&random, counts + 2));
    double radius = 0.025 * pow(4.8, random_uniform(&random, 0, 1)),
           turn = random_uniform(&random, 0, 360);
    tyto_point position[MAX_STEERED_CHANNELS];
    for (int i = 0; i < count; i++) {
        tyto_point u = random_direction(&random);
        if (shape == SPHERE) { /* opposite pairs keep the centroid in the middle */
            count = max_int(count + count % 2, 6);
            u = i % 2 ? point_scaled(position[i - 1], -1 / radius) : u;
        } else if (shape == RING_SHAPE) {
            u = direction_of(turn + 360.0 * i / count, 0);
        } else if (shape == LINE) {
            u = point_scaled(direction_of(turn, 0), 2.0 * i / (count - 1) - 1);
        } else if (shape == FLAT || shape == SECOND_FLAT) {
            u = number % 3 ? (tyto_point){u.x, u.y, 0} : (tyto_point){0, u.y, u.z};
        }
        position[i] = point_scaled(u, radius);
    }
    struct receiver receiver =
        open_receiver(&(struct geometry){.count = count, .position = position});
    if (shape == SPHERE) {
        make_rigid(&receiver);
    }
    return receiver;
}

static struct receiver usual_receiver(struct arena *arena, int number) {
    static const char *const presets[USUAL_RECEIVERS] = {[OPEN_TETRA] = "tetra",
                                                         [RIGID_TETRA] = "tetra",
                                                         [HAT] = "respeaker-hat",
                                                         [USB] = "respeaker-usb",
                                                         [UMA8] = "uma8"};
    struct geometry geometry;
    if (number == AMBISONIC || !preset_geometry(arena, presets[number], &geometry) ||
        arena->failed) {
        return ambisonic_receiver(0);
    }
    struct receiver receiver = open_receiver(&geometry);
    if (number == RIGID_TETRA) {
        make_rigid(&receiver);
    }
    return receiver;
}

static void prepare_device(void *data, int index, int worker) {
    (void)worker;
    const struct simulation *simulation = data;
    const struct sampler_plan *plan = &simulation->plan;
    struct device *device = &simulation->device[index];
    device->receiver = plan->receiver            ? *plan->receiver
                       : index < USUAL_RECEIVERS ? usual_receiver(&device->arena, index)
                                                 : random_receiver(index - USUAL_RECEIVERS);
    device->listener = listener_create(&device->arena, &device->receiver);
    if (plan->model->design.steered) {
        device->manifold = manifold_create(&device->arena, &plan->model->sphere, &device->receiver);
    }
}

static bool happens(struct random *random, double chance) {
    return random_uniform(random, 0, 1) < chance;
}

static int draw_device(struct random *random) {
    return happens(random, RANDOM_SHARE) ? USUAL_RECEIVERS + random_below(random, RANDOM_RECEIVERS)
           : happens(random, OPEN_TETRA_SHARE) ? OPEN_TETRA
                                               : random_below(random, USUAL_RECEIVERS);
}

/* Mostly two to four, as in the paper. */
static int draw_count(struct random *random) {
    static const int percent_up_to[] = {2, 13, 39, 66, 93};
    int drawn = random_below(random, 100), count = 0;
    while (count < COUNT_OF(percent_up_to) && drawn >= percent_up_to[count]) {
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
    const struct device *device = &simulation->device[sampler->receiver ? 0 : draw_device(random)];
    bool varied = sampler->scenes == 0;
    struct scene_plan plan = {
        .renderer = &simulation->renderer,
        .listener = device->listener,
        .sounds = sampler->sounds[order->validation && varied],
        .ranges = varied && happens(random, WIDE_SHARE) ? wide_ranges() : paper_ranges(),
        .frames = order->frames,
        .image_channels = order->images,
    };
    if (varied && happens(random, SHORT_SHARE)) {
        plan.frames = LEAST_FRAMES + random_below(random, order->frames - LEAST_FRAMES + 1);
    }
    plan.ranges.vary_sounds = varied && !order->validation;
    plan.ranges.sources[0] = plan.ranges.sources[1] =
        min_int(draw_count(random), order->most_sources);
    draw_scene(tape, &plan, random, scene);
    return device->manifold;
}

static void release_device(void *device) {
    arena_release(&((struct device *)device)->arena);
}

struct scene_sampler simulated_sampler(struct arena *arena, int threads,
                                       const struct sampler_plan *plan) {
    const struct receiver *only =
        plan->model->design.steered ? plan->receiver : &plan->model->receiver;
    int devices = only ? 1 : USUAL_RECEIVERS + RANDOM_RECEIVERS;
    struct simulation draft = {.plan = *plan,
                               .renderer = scene_renderer_create(arena),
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
    return (struct scene_sampler){draw, simulation};
}
