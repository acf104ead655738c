#include "map/shoebox.h"

/* Arrivals a second, at which echoes sound like noise. From there on they are drawn at random. */
#define ARRIVALS_PER_S 4000.0
/* A response lasts this share of the reverberation time, in which it falls by 45 dB. */
#define RENDERED_DECAY 0.75
/* Images of up to this many reflections are exact however late they come, since a map shows them.
 */
enum { EXACT_ORDER = 2 };
/* This many reflections across an axis bound the work in a room that is very narrow. */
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
    struct image_walk walk = {.reach = {reach, reach, reach}, .most_order = 3 * reach};
    while (next_image(&walk)) {
        struct image image = walk.image;
        tyto_point place = image_place(room->wall, image, source);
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
