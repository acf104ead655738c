#include "scene/simulate/field.h"

#include "nn/row_kernels.h"

/* This share of the scenes has talkers who take turns. */
#define MEETING_SHARE 0.3
/* This share of the scenes that are no meetings has a talker. */
#define TALKER_SHARE 0.5
/* This share of the scenes has one sound far below the others. */
#define FAINT_SHARE 0.15
/* This share of the scenes begins in the reverberation of a sound that has ended. */
#define TAIL_SHARE 0.25
/* This share of the scenes has noise from one side, as from round a corner. */
#define DRONE_SHARE 0.12
/* This share of the scenes has the babble of many voices in its noise. */
#define BABBLE_SHARE 0.1
/* In this share of the scenes the array stands on a table, which reflects. */
#define TABLE_SHARE 0.3
/* In this share of the scenes, a board scatters the sound and so changes each microphone's
 * response. */
#define SCATTER_SHARE 0.5
/* This share of the sources is at about the array's height. */
#define LEVEL_SHARE 0.7
/* This share of the sources faces elsewhere, which weakens its direct sound. */
#define SHADOW_SHARE 0.4
/* This share of the sources begins or ends at any time within the scene. */
#define BRIEF_SHARE 0.3
/* A source keeps this many metres from the nearest microphone. */
#define NEAREST_M 0.35
/* A source is at most this many metres from the array. */
#define FARTHEST_M 6.0
/* A source keeps this many metres from the walls. */
#define WALL_GAP_M 0.15
/* Sources are drawn again until they lie this many degrees apart, as the array hears them. */
#define LEAST_APART_DEG 14.0
/* A source's level is drawn evenly within this many dB of the mean. */
#define LEVEL_SPREAD_DB 6.0
/* This many frames are rendered before a scene and cut off, so that it begins in mid-sound. */
enum { LEAD_FRAMES = 6 };
/* A simulated response has at most this many samples, one second. */
enum { LONGEST_TAPS = SCENE_RATE };
/* A source's place is drawn up to this many times before a worse one is taken. */
enum { MOST_TRIES = 30 };
/* A sound fades in and out over this many samples, 20 ms, so that its cuts do not click. */
enum { RAMP = 320 };

struct field {
    struct tape *tape;
    const struct scene_plan *plan;
    struct random *random;
    struct room_setup setup;
    double critical_m; /* where the reverberation is as loud as the direct sound */
    int frames;        /* with the lead */
    int count;
    struct moving_source source[MAX_SLOTS + 2];
    tyto_point heading[MAX_SLOTS + 2];
};

struct scene_ranges field_ranges(void) {
    return (struct scene_ranges){.sources = {1, 5},
                                 .width = {3, 13},
                                 .height = {2.4, 5},
                                 .reverberation = {0.12, 1.8},
                                 .snr_db = {5, 45},
                                 .moving = 0.25,
                                 .off_centre = 0.42,
                                 .uneven = 0.7,
                                 .in_field = true};
}

static void furnish(struct field *f) {
    struct random *random = f->random;
    const struct scene_plan *plan = f->plan;
    double seconds =
        random_log_uniform(random, plan->ranges.reverberation[0], plan->ranges.reverberation[1]);
    f->setup = draw_room(plan, seconds, random);
    struct room *room = &f->setup.room;
    f->setup.taps = plan->measured ? plan->measured->taps : min_int(f->setup.taps, LONGEST_TAPS);
    f->critical_m = 0.057 * sqrt(room->size.x * room->size.y * room->size.z / seconds);
    room->centre.z = random_uniform(random, 0.6, 1.8);
    room->dulling = random_uniform(random, 0, 5) / seconds;
    if (random_bernoulli(random, TABLE_SHARE)) {
        for (int i = 0; i < plan->listener->receiver.count; i++) {
            room->table_depth = fmax(room->table_depth, -plan->listener->receiver.position[i].z);
        }
        room->table_depth += random_log_uniform(random, 0.005, 0.25);
        room->table_reflection = random_uniform(random, 0.3, 0.9);
    }
    f->setup.scatter =
        random_bernoulli(random, SCATTER_SHARE) ? random_uniform(random, 0, 0.06) : 0;
}

static bool is_free(const struct field *f, tyto_point place) {
    const struct room *room = &f->setup.room;
    tyto_point rest = point_minus(room->size, place);
    double gap = fmin(fmin(fmin(place.x, rest.x), fmin(place.y, rest.y)), fmin(place.z, rest.z));
    return gap > WALL_GAP_M &&
           point_distance(place, room->centre) > NEAREST_M + f->plan->listener->receiver.radius;
}

static bool stands_apart(const struct field *f, tyto_point heading) {
    const struct receiver *receiver = &f->plan->listener->receiver;
    bool apart = true;
    for (int i = 0; i < f->count; i++) {
        apart &= angle_deg(fold_direction(receiver, heading),
                           fold_direction(receiver, f->heading[i])) > LEAST_APART_DEG;
    }
    return apart;
}

/* Most that move only shift in their seats; the others walk. False if it meets an obstacle. */
static bool draw_path(const struct field *f, tyto_point start, bool moves, tyto_point *path) {
    struct random *random = f->random;
    tyto_point heading = random_direction(random);
    heading.z *= 0.3;
    double reach = moves ? random_log_uniform(random, 0.05, 2) : 0;
    double tempo = random_uniform(random, 0.1, 1.3) / fmax(reach, 0.5) / FRAME_RATE;
    double phase = random_uniform(random, 0, 2 * PI);
    bool free = true;
    for (int frame = 0; frame <= f->frames; frame++) {
        path[frame] = point_plus(start, point_scaled(heading, reach * sin(tempo * frame + phase)));
        free &= is_free(f, path[frame]);
    }
    return free;
}

/* Gives the gain that makes the source about as loud as any other. */
static double place_in_room(struct field *f, bool still) {
    struct random *random = f->random;
    tyto_point *path = TAPE_NEW(f->tape, tyto_point, f->frames + 1), heading;
    bool moves = !still && random_bernoulli(random, f->plan->ranges.moving);
    double distance = 0;
    for (int try = 0;; try++) {
        heading =
            random_bernoulli(random, LEVEL_SHARE)
                ? direction_of(random_uniform(random, 0, 360), random_uniform(random, -15, 35))
                : random_direction(random);
        distance = random_log_uniform(random, NEAREST_M, FARTHEST_M);
        distance = fmax(distance, random_log_uniform(random, NEAREST_M, FARTHEST_M));
        tyto_point start = point_plus(f->setup.room.centre, point_scaled(heading, distance));
        if (draw_path(f, start, moves, path) && (try > MOST_TRIES || stands_apart(f, heading))) {
            break;
        }
    }
    double shadow = random_bernoulli(random, SHADOW_SHARE) ? random_uniform(random, 0, 0.35) : 0;
    f->heading[f->count] = heading;
    f->source[f->count++] = (struct moving_source){.path = path, .moves = moves, .shadow = shadow};
    return 1 / hypot((1 - shadow) / distance, 1 / f->critical_m);
}

/* An ambisonic response serves any azimuth. Gives 0 if no seat is left. */
static double place_in_seat(struct field *f) {
    const struct measured_room *room = f->plan->measured;
    for (int try = 0; try < MOST_TRIES; try++) {
        struct seat seat = room->seat[random_below(f->random, room->seats)];
        double turn_deg =
            room->receiver.kind == RECEIVER_AMBISONIC ? random_uniform(f->random, 0, 360) : 0;
        tyto_point heading =
            direction_of(azimuth_deg(seat.direction) + turn_deg, elevation_deg(seat.direction));
        if (!stands_apart(f, heading)) {
            continue;
        }
        size_t taps = room->taps, size = room->receiver.count * taps;
        float *response = TAPE_NEW(f->tape, float, size);
        memcpy(response, seat.response, size * sizeof(float));
        double complex turn = cexp(I * turn_deg * PI / 180);
        for (size_t t = 0; t < taps && turn_deg != 0; t++) {
            double complex turned = turn * (response[3 * taps + t] + I * response[taps + t]);
            response[3 * taps + t] = (float)creal(turned);
            response[taps + t] = (float)cimag(turned);
        }
        f->heading[f->count] = heading;
        f->source[f->count++] = (struct moving_source){.response = response};
        return 1;
    }
    return 0;
}

static bool add_source(struct field *f, float *dry, double level_db, bool still) {
    double gain = f->plan->measured ? place_in_seat(f) : place_in_room(f, still);
    if (gain > 0) {
        scale_signal(dry, (size_t)f->frames * FRAME_SAMPLES, gain * pow(10, level_db / 20));
        f->source[f->count - 1].dry = dry;
    }
    return gain > 0;
}

/* An event that fills only the frames from `first` to `end`. */
static float *draw_stretch(const struct field *f, const struct sound_class *class, int first,
                           int end) {
    float *dry = tape_zeros(f->tape, (size_t)f->frames * FRAME_SAMPLES);
    float *event = dry + (size_t)first * FRAME_SAMPLES;
    int last = (end - first) * FRAME_SAMPLES - 1;
    draw_event(class, f->plan->ranges.vary_sounds, f->random, end - first, event);
    for (int t = 0; t < RAMP; t++) {
        event[t] *= (float)t / RAMP;
        event[last - t] *= (float)t / RAMP;
    }
    return dry;
}

static int random_frame(const struct field *f, double low, double high) {
    return (int)clamp(round(random_uniform(f->random, low, high)), 0, f->frames);
}

/* Each talker has a turn, which may overlap the next. */
static float *draw_turn(const struct field *f, const struct sound_class *class, int index,
                        int talkers) {
    double each = (double)f->plan->frames / talkers, start = LEAD_FRAMES + index * each;
    int first = min_int(random_frame(f, start - 0.8 * each, start + 0.6 * each), f->frames - 2);
    int end = random_frame(f, start + 0.6 * each, start + 1.8 * each);
    return draw_stretch(f, class, first, max_int(end, max_int(first, LEAD_FRAMES) + 2));
}

static float *draw_sound(const struct field *f, const struct sound_class *class) {
    int edge = random_frame(f, LEAD_FRAMES + 2, f->frames - 2);
    return !random_bernoulli(f->random, BRIEF_SHARE) ? draw_stretch(f, class, 0, f->frames)
           : random_bernoulli(f->random, 0.5)        ? draw_stretch(f, class, 0, edge)
                                                     : draw_stretch(f, class, edge, f->frames);
}

static void label(const struct field *f, const bool *active, tyto_point *direction) {
    const struct moving_source *source = &f->source[f->count - 1];
    for (int frame = LEAD_FRAMES; frame < f->frames; frame++) {
        tyto_point heading = f->heading[f->count - 1];
        if (source->moves) {
            tyto_point place =
                point_scaled(point_plus(source->path[frame], source->path[frame + 1]), 0.5);
            heading = point_unit(point_minus(place, f->setup.room.centre));
        }
        direction[frame - LEAD_FRAMES] = active[frame] ? heading : (tyto_point){0};
    }
}

static void add_labelled(struct field *f, struct labelled_scene *scene) {
    struct random *random = f->random;
    const struct sound_bank *sounds = f->plan->sounds;
    bool meeting = random_bernoulli(random, MEETING_SHARE),
         *active = TAPE_NEW(f->tape, bool, f->frames);
    for (int s = 0; s < scene->sources; s++) {
        const struct sound_class *class =
            meeting || (s == 0 && random_bernoulli(random, TALKER_SHARE))
                ? draw_voice(sounds, random)
                : draw_class(sounds, 0.3, random);
        float *dry = NULL;
        for (int try = 0, heard = 0; try < MOST_TRIES && heard == 0; try++) {
            dry = meeting ? draw_turn(f, class, s, scene->sources) : draw_sound(f, class);
            active_level(dry, f->frames, active);
            for (int frame = LEAD_FRAMES; frame < f->frames; frame++) {
                heard += active[frame];
            }
        }
        double level_db = s == 1 && random_bernoulli(random, FAINT_SHARE)
                              ? random_uniform(random, -18, -10)
                              : random_uniform(random, -LEVEL_SPREAD_DB, LEVEL_SPREAD_DB);
        if (!add_source(f, dry, level_db, false)) {
            break;
        }
        scene->class_index[s] = class->index;
        label(f, active, scene->direction + s * scene->frames);
    }
    scene->sources = f->count;
}

/* These are no objects, and count as noise. */
static void add_unlabelled(struct field *f) {
    struct random *random = f->random;
    const struct sound_bank *sounds = f->plan->sounds;
    if (random_bernoulli(random, TAIL_SHARE)) {
        add_source(f, draw_stretch(f, draw_class(sounds, 1, random), 0, LEAD_FRAMES - 1),
                   random_uniform(random, -5, 8), true);
    }
    if (!f->plan->measured && f->count > 0 && random_bernoulli(random, DRONE_SHARE)) {
        int samples = f->frames * FRAME_SAMPLES;
        float *dry = TAPE_NEW(f->tape, float, samples);
        draw_noise(&sounds->noise, random, 1, samples, dry);
        scale_signal(dry, samples, 1 / fmax(active_level(dry, f->frames, NULL), 1e-20));
        add_source(f, dry, random_uniform(random, -35, -18), true);
        f->source[f->count - 1].shadow = random_uniform(random, 0.5, 1);
    }
}

static void add_babble(const struct field *f, double level, struct labelled_scene *scene) {
    enum { VOICES = 3 };
    size_t samples = (size_t)scene->frames * FRAME_SAMPLES;
    float *noise = tape_zeros(f->tape, scene->channels * samples);
    float *voice = TAPE_NEW(f->tape, float, samples);
    for (int i = 0; i < VOICES * scene->channels; i++) {
        draw_event(draw_voice(f->plan->sounds, f->random), false, f->random, scene->frames, voice);
        row_kernels()->add(samples, voice, noise + i / VOICES * samples);
    }
    add_diffuse(f->tape, f->plan, level, noise, scene);
}

static void drop_lead(const float *from, int rows, int frames, float *to) {
    size_t lead = (size_t)LEAD_FRAMES * FRAME_SAMPLES, samples = (size_t)frames * FRAME_SAMPLES;
    for (size_t row = 0; row < (size_t)rows; row++) {
        memcpy(to + row * samples, from + row * (lead + samples) + lead, samples * sizeof(float));
    }
}

void draw_field_scene(struct tape *tape, const struct scene_plan *plan, struct random *random,
                      struct labelled_scene *scene) {
    const int *range = plan->ranges.sources;
    *scene = empty_scene(tape, plan, range[0] + random_below(random, range[1] - range[0] + 1),
                         plan->frames);
    struct tape_mark mark = tape->top;
    struct field f = {
        .tape = tape, .plan = plan, .random = random, .frames = LEAD_FRAMES + plan->frames};
    furnish(&f);
    add_labelled(&f, scene);
    add_unlabelled(&f);
    struct labelled_scene whole = empty_scene(tape, plan, f.count, f.frames);
    render_sources(tape, plan->renderer, &f.setup, f.source, random, &whole);
    drop_lead(whole.mixture, scene->channels, scene->frames, scene->mixture);
    drop_lead(whole.images, scene->sources * scene->image_channels, scene->frames, scene->images);
    tape->top = mark;
    if (scene->sources == 0 && f.count > 0) { /* or the noise would bury the tail */
        set_peak(100, scene);
    }
    double level = add_noise(tape, plan, random, scene);
    if (random_bernoulli(random, BABBLE_SHARE)) {
        add_babble(&f, level * random_uniform(random, 0.3, 1), scene);
        tape->top = mark;
    }
    add_flaws(random, level, scene);
    set_peak(0.5, scene);
}
