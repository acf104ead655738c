/* The Wiener filter on stems of known sounds. */
#include "check.h"
#include "scene/objects/wiener.h"
#include "scene/scene.h"

enum { SAMPLES = 32000, SOUNDS = 2, LONGEST_DELAY = 20 };

/* Two noises at once, each with its own delay at each channel. */
struct duet {
    struct tape tape;
    int channels;
    float *image[SOUNDS], *stem[SOUNDS], *mixture;
};

/* Each stem has `leak` of the other sound, and as much less of its own. */
static void make_duet(struct duet *d, int channels, float level, float leak) {
    *d = (struct duet){.channels = channels};
    struct arena *arena = &d->tape.arena;
    struct random random = random_create(1, channels);
    int size = channels * SAMPLES;
    d->mixture = NEW(arena, float, size);
    for (int sound = 0; sound < SOUNDS; sound++) {
        const float *dry = random_floats(arena, &random, SAMPLES + LONGEST_DELAY);
        d->image[sound] = NEW(arena, float, size);
        d->stem[sound] = NEW(arena, float, size);
        for (int i = 0; i < size; i++) {
            int delay = sound ? i / SAMPLES : LONGEST_DELAY - i / SAMPLES;
            d->image[sound][i] = level * dry[i % SAMPLES + delay];
            d->mixture[i] += d->image[sound][i];
        }
    }
    for (int sound = 0; sound < SOUNDS; sound++) {
        for (int i = 0; i < size; i++) {
            d->stem[sound][i] = (1 - leak) * d->image[sound][i] + leak * d->image[1 - sound][i];
        }
    }
}

static void filter_duet(struct tape *tape, void *data) {
    const struct duet *d = data;
    struct stft stft = wiener_stft(&tape->arena, SCENE_RATE);
    wiener_filter(tape, &stft,
                  &(struct separation){.channels = d->channels,
                                       .samples = SAMPLES,
                                       .objects = SOUNDS,
                                       .mixture = d->mixture,
                                       .stem = d->stem});
}

static double squared_error(const struct duet *d, int channel) {
    double sum = 0;
    for (int i = channel * SAMPLES; i < (channel + 1) * SAMPLES; i++) {
        sum += square((double)d->stem[0][i] - d->image[0][i]);
    }
    return sum;
}

static void leaks_shrink_on_any_array_at_any_level(void **state) {
    (void)state;
    const int channels[] = {2, 4, 9, 19};
    const float levels[] = {1, 1e-6F, 3e4F, 0.01F};
    for (int i = 0; i < 4; i++) {
        struct duet d;
        make_duet(&d, channels[i], levels[i], 0.2F);
        double before = squared_error(&d, 0);
        assert_true(tape_run(&d.tape, filter_duet, &d));
        for (int channel = 0; channel < d.channels; channel++) {
            assert_true(squared_error(&d, channel) < 0.6 * before);
        }
        arena_release(&d.tape.arena);
    }
}

static void stems_with_one_pattern_keep_their_shares(void **state) {
    (void)state;
    struct duet d;
    make_duet(&d, 3, 1, 0);
    for (int i = 0; i < d.channels * SAMPLES; i++) {
        d.stem[0][i] = 0.6F * d.mixture[i];
        d.stem[1][i] = 0.1F * d.mixture[i];
    }
    assert_true(tape_run(&d.tape, filter_duet, &d));
    for (int i = 0; i < d.channels * SAMPLES; i++) {
        assert_near(d.stem[0][i], 0.6 * d.mixture[i], 1e-3);
        assert_near(d.stem[1][i], 0.1 * d.mixture[i], 1e-3);
    }
    arena_release(&d.tape.arena);
}

static void a_dead_channel_stays_silent_and_spoils_no_other(void **state) {
    (void)state;
    struct duet d;
    make_duet(&d, 4, 1, 0.2F);
    for (int i = 0; i < SAMPLES; i++) {
        d.mixture[i] = d.stem[0][i] = d.stem[1][i] = d.image[0][i] = 0;
    }
    double before = squared_error(&d, 1);
    assert_true(tape_run(&d.tape, filter_duet, &d));
    assert_near(squared_error(&d, 0), 0, 0);
    assert_true(squared_error(&d, 1) < 0.6 * before);
    arena_release(&d.tape.arena);
}

static void nothing_sounds_before_an_onset(void **state) {
    (void)state;
    enum { ONSET = 20000, BLOCK = 256 };
    struct duet d;
    make_duet(&d, 4, 1, 0.2F);
    for (int i = 0; i < d.channels * SAMPLES; i++) {
        if (i % SAMPLES < ONSET) {
            d.mixture[i] = d.stem[1][i] = d.image[1][i];
            d.stem[0][i] = 0;
        }
    }
    assert_true(tape_run(&d.tape, filter_duet, &d));
    for (int i = 0; i < ONSET - BLOCK; i++) {
        assert_near(d.stem[0][i], 0, 0);
    }
    arena_release(&d.tape.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(leaks_shrink_on_any_array_at_any_level),
        cmocka_unit_test(stems_with_one_pattern_keep_their_shares),
        cmocka_unit_test(a_dead_channel_stays_silent_and_spoils_no_other),
        cmocka_unit_test(nothing_sounds_before_an_onset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
