#include "map/shoebox.h"

#define ARRIVALS_PER_S 4000.0 /* at which echoes sound like noise, and become random */
#define RENDERED_DECAY 0.75   /* of the reverberation time: 45 dB */
enum { EXACT_ORDER = 2 };     /* up to which images are exact, however late */
enum { FARTHEST_IMAGE = 40 };

static double side(const struct shoebox *room, int axis) {
    return room->wall[axis][1] - room->wall[axis][0];
}

static double volume(const struct shoebox *room) {
    return side(room, 0) * side(room, 1) * side(room, 2);
}

/* Of pressure, over a path of that length. */
static double decay(const struct shoebox *room, double length) {
    return pow(10, -3 * length / room->speed / room->reverberation_s);
}

bool shoebox_holds(const struct shoebox *room, tyto_point point) {
    const double place[] = {point.x, point.y, point.z};
    bool inside = true;
    for (int axis = 0; axis < 3; axis++) {
        inside &= place[axis] >= room->wall[axis][0] && place[axis] <= room->wall[axis][1];
    }
    return inside;
}

struct image image_in_cube(int reach, int index) {
    int width = 2 * reach + 1;
    return (struct image){
        {index % width - reach, index / width % width - reach, index / width / width - reach}};
}

tyto_point image_place(const struct shoebox *room, struct image image, tyto_point point) {
    double place[] = {point.x, point.y, point.z};
    for (int axis = 0; axis < 3; axis++) {
        double turned = room->wall[axis][0] + room->wall[axis][1] - place[axis];
        place[axis] =
            (image.count[axis] % 2 ? turned : place[axis]) + image.count[axis] * side(room, axis);
    }
    return (tyto_point){place[0], place[1], place[2]};
}

double image_gain(const struct shoebox *room, struct image image) {
    double free_path = 2 / (1 / side(room, 0) + 1 / side(room, 1) + 1 / side(room, 2));
    return decay(room, free_path * image_order(image));
}

struct tracing {
    const struct case_space *space;
    const struct responses *responses;
    float *tap;    /* of one source */
    double direct; /* its distance from the reference */
};

static void add_arrival(const struct tracing *t, tyto_point place, double gain) {
    const struct case_space *space = t->space;
    int taps = t->responses->taps;
    for (int i = 0; i < space->array.count; i++) {
        double length = point_distance(place, space->array.position[i]);
        double delay = t->responses->lead + (length - t->direct) * space->rate / space->speed;
        if (delay < taps - SINC_REACH - 1) {
            float pulse[2 * SINC_REACH + 1] = {0};
            int first = (int)delay - SINC_REACH;
            put_delay(delay - first, gain * t->direct / length, pulse);
            for (int n = 0; n < COUNT_OF(pulse); n++) {
                t->tap[(size_t)i * taps + first + n] += pulse[n];
            }
        }
    }
}

static void trace_room(const struct tracing *t, const struct shoebox *room, tyto_point source,
                       int least_order, struct random *random) {
    tyto_point reference = t->space->array.position[t->space->reference];
    double mixed = fmax(sqrt(ARRIVALS_PER_S * volume(room) / (4 * PI * room->speed)),
                        t->direct + t->space->aperture);
    double narrowest = fmin(side(room, 0), fmin(side(room, 1), side(room, 2)));
    int reach = (int)clamp(mixed / narrowest + 1, EXACT_ORDER, FARTHEST_IMAGE);
    for (int index = 0; index < cube_images(reach); index++) {
        struct image image = image_in_cube(reach, index);
        tyto_point place = image_place(room, image, source);
        if (image_order(image) >= least_order &&
            (image_order(image) <= EXACT_ORDER || point_distance(place, reference) < mixed)) {
            add_arrival(t, place, image_gain(room, image));
        }
    }
    double step = room->speed / ARRIVALS_PER_S,
           end = t->direct + t->responses->taps * room->speed / t->space->rate;
    for (int k = 0; mixed + k * step < end; k++) {
        double length = mixed + (k + random_uniform(random, 0, 1)) * step;
        tyto_point way;
        way.x = random_normal(random);
        way.y = random_normal(random);
        way.z = random_normal(random);
        double images = 4 * PI * square(length) * step / volume(room); /* for which it stands */
        add_arrival(t, point_plus(reference, point_scaled(point_unit(way), length)),
                    (random_bernoulli(random, 0.5) ? 1 : -1) * sqrt(images) * decay(room, length));
    }
}

struct responses room_responses(struct arena *arena, const struct case_space *space,
                                const struct shoebox *room, const tyto_point *sources,
                                const int *least_order, int count, struct random *random) {
    int m = space->array.count,
        lead = SINC_REACH + 1 + (int)ceil(space->aperture * space->rate / space->speed);
    int taps = 2 * lead + 2 + (int)(RENDERED_DECAY * room->reverberation_s * space->rate);
    struct responses responses = {.sources = count,
                                  .microphones = m,
                                  .taps = taps,
                                  .lead = lead,
                                  .tap = NEW(arena, float, (size_t)count *m *taps),
                                  .direct_unit = true};
    for (int j = 0; j < count && responses.tap; j++) {
        struct tracing tracing = {
            .space = space,
            .responses = &responses,
            .tap = responses.tap + (size_t)j * m * taps,
            .direct = point_distance(sources[j], space->array.position[space->reference])};
        trace_room(&tracing, room, sources[j], least_order[j], random);
    }
    return responses;
}
