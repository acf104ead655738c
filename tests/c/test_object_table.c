/* Whether a chunk's object is a known one that returns after a pause. */
#include "check.h"
#include "scene/objects/object_table.h"

enum { CLASSES = 13, FRAMES = 40, RETURN_FRAME = 100 };

struct sound {
    double azimuth;
    int frames, class_index;
    float confidence;
};

static void fill_chances(struct sound sound, float *chance) {
    for (int i = 0; i < CLASSES; i++) {
        chance[i] =
            i == sound.class_index ? sound.confidence : (1 - sound.confidence) / (CLASSES - 1);
    }
}

static double no_overlap(const void *data, int object, int number) {
    (void)data, (void)object, (void)number;
    return NAN;
}

/* The known object is of class 0. It was at azimuth 0 until its last frame. */
static bool is_recognised(double last_azimuth, struct sound sound) {
    struct object_table table = {.classes = CLASSES};
    float chance[CLASSES];
    int forgotten = 0, known = object_table_admit(&table, 0, &forgotten), number = 0;
    fill_chances((struct sound){.confidence = 0.9F}, chance);
    for (int frame = 0; frame < FRAMES; frame++) {
        object_table_note(&table, known, frame,
                          direction_of(frame + 1 < FRAMES ? 0 : last_azimuth, 0), chance, 1);
    }
    bool active[FRAMES];
    tyto_point direction[FRAMES];
    for (int frame = 0; frame < FRAMES; frame++) {
        active[frame] = frame < sound.frames;
        direction[frame] = direction_of(sound.azimuth, 0);
    }
    fill_chances(sound, chance);
    struct inference inference = {
        .frames = FRAMES,
        .objects = 1,
        .object = {{.active = active, .direction = direction, .class_chance = chance}}};
    object_table_recognise(&table, &inference, RETURN_FRAME, no_overlap, NULL, &number);
    vector_release(&table.records);
    return number == known;
}

static void it_returns_where_it_last_was_or_mostly_was(void **state) {
    (void)state;
    assert_true(is_recognised(60, (struct sound){65, 20, 0, 0.9F}));
    assert_true(is_recognised(60, (struct sound){-5, 20, 0, 0.9F}));
    assert_false(is_recognised(60, (struct sound){-45, 20, 0, 0.9F}));
}

static void another_class_counts_unless_it_is_a_doubtful_snatch(void **state) {
    (void)state;
    assert_true(is_recognised(0, (struct sound){0, 3, 1, 0.4F}));
    assert_false(is_recognised(0, (struct sound){0, 3, 1, 0.9F}));
    assert_false(is_recognised(0, (struct sound){0, 20, 1, 0.4F}));
    assert_false(is_recognised(0, (struct sound){60, 3, 1, 0.4F}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_returns_where_it_last_was_or_mostly_was),
        cmocka_unit_test(another_class_counts_unless_it_is_a_doubtful_snatch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
