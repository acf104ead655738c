/* The tracker, on maps that are drawn from known courses. */
#include "check.h"
#include "scene/locate/tracker.h"

enum { FRAMES = 40, TRACKS = 2, ROUNDS = 20 };

struct course {
    int first, end;
    double azimuth, speed; /* in degrees, and those per frame */
    double height, spread_deg;
    int pause; /* frames, from the middle on */
};

struct trial {
    const struct manifold *manifold;
    const struct course *course;
    double turn, elevation;
};

static tyto_point place_at(const struct trial *trial, int source, int frame) {
    const struct course *course = &trial->course[source];
    return direction_of(trial->turn + course->azimuth + course->speed * frame, trial->elevation);
}

static bool sounds(const struct course *course, int frame) {
    int middle = (course->first + course->end) / 2;
    return frame >= course->first && frame < course->end &&
           (frame < middle || frame >= middle + course->pause);
}

static struct tensor *draw_map(struct tape *tape, const struct trial *trial) {
    struct tensor *logits = new_constant(tape, FRAMES * DIRECTIONS, 1);
    for (int i = 0; i < logits->rows; i++) {
        int frame = i / DIRECTIONS;
        double chance = 1e-3;
        for (int source = 0; source < TRACKS; source++) {
            const struct course *course = &trial->course[source];
            double apart = angle_deg(place_at(trial, source, frame),
                                     trial->manifold->sphere->direction[i % DIRECTIONS]);
            if (sounds(course, frame)) {
                chance =
                    fmax(chance, course->height * exp(-square(apart / course->spread_deg) / 2));
            }
        }
        logits->value[i] = (float)log(chance / (1 - chance));
    }
    return logits;
}

static void check_tracks(struct tape *tape, void *data) {
    const struct trial *trial = data;
    const struct track_point *tracks =
        find_tracks(tape, trial->manifold, draw_map(tape, trial), TRACKS);
    for (int source = 0; source < TRACKS; source++) {
        for (int frame = 0; frame < FRAMES; frame++) {
            double miss = angle_deg(tracks[source * FRAMES + frame].direction,
                                    place_at(trial, source, frame));
            assert_near(sounds(&trial->course[source], frame) ? miss : 0, 0, 8);
        }
    }
}

/* The stronger course comes first. Each round lays them on another part of the lattice. */
static void assert_each_has_a_track(const struct course course[TRACKS]) {
    struct tape tape = {0};
    struct arena arena = {0};
    struct sphere *sphere = NEW(&arena, struct sphere, 1);
    sphere_init(sphere);
    struct receiver receiver = ambisonic_receiver(0);
    struct trial trial = {.manifold = manifold_create(&arena, sphere, &receiver), .course = course};
    struct random random = random_create(1, 0);
    for (int round = 0; round < ROUNDS; round++) {
        trial.turn = random_uniform(&random, 0, 360);
        trial.elevation = random_uniform(&random, -30, 30);
        assert_true(tape_run(&tape, check_tracks, &trial));
    }
    arena_release(&tape.arena);
    arena_release(&arena);
}

static void sources_that_take_turns_keep_their_tracks(void **state) {
    (void)state;
    assert_each_has_a_track((struct course[]){{.first = 0,
                                               .end = 20,
                                               .azimuth = 0,
                                               .speed = 0,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 0},
                                              {.first = 26,
                                               .end = 40,
                                               .azimuth = 100,
                                               .speed = 0,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 0}});
    assert_each_has_a_track((struct course[]){{.first = 17,
                                               .end = 40,
                                               .azimuth = 0,
                                               .speed = 0,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 0},
                                              {.first = 0,
                                               .end = 15,
                                               .azimuth = 35,
                                               .speed = 0,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 0}});
}

static void a_short_sound_is_not_lost_to_a_long_ones_slopes(void **state) {
    (void)state;
    assert_each_has_a_track((struct course[]){{.first = 0,
                                               .end = 40,
                                               .azimuth = 0,
                                               .speed = 0,
                                               .height = 0.9,
                                               .spread_deg = 13,
                                               .pause = 0},
                                              {.first = 18,
                                               .end = 23,
                                               .azimuth = 120,
                                               .speed = 0,
                                               .height = 0.5,
                                               .spread_deg = 9,
                                               .pause = 0}});
}

static void a_fast_source_is_followed(void **state) {
    (void)state;
    assert_each_has_a_track((struct course[]){{.first = 0,
                                               .end = 40,
                                               .azimuth = 0,
                                               .speed = 6,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 0},
                                              {.first = 5,
                                               .end = 20,
                                               .azimuth = -70,
                                               .speed = 0,
                                               .height = 0.7,
                                               .spread_deg = 9,
                                               .pause = 0}});
}

static void a_source_may_move_on_while_it_pauses(void **state) {
    (void)state;
    assert_each_has_a_track((struct course[]){{.first = 0,
                                               .end = 40,
                                               .azimuth = 0,
                                               .speed = 4,
                                               .height = 0.9,
                                               .spread_deg = 9,
                                               .pause = 7},
                                              {.first = 5,
                                               .end = 12,
                                               .azimuth = -70,
                                               .speed = 0,
                                               .height = 0.7,
                                               .spread_deg = 9,
                                               .pause = 0}});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sources_that_take_turns_keep_their_tracks),
        cmocka_unit_test(a_short_sound_is_not_lost_to_a_long_ones_slopes),
        cmocka_unit_test(a_fast_source_is_followed),
        cmocka_unit_test(a_source_may_move_on_while_it_pauses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
