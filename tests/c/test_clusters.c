/* Which fragments become one object. */
#include "check.h"
#include "scene/objects/clusters.h"

enum { CLASSES = 13, FRAMES = 40, HOP = 30, SPEECH = 0, KNOCK = 12 };

struct sound {
    double azimuth, presence;
    int class_index, voice, frames;
};

static struct sound talker(double azimuth, int voice) {
    return (struct sound){
        .azimuth = azimuth, .presence = 5, .class_index = SPEECH, .voice = voice, .frames = 30};
}

static struct priors no_priors(void) {
    struct priors priors = {
        .classes = CLASSES, .speech = {true, true}, .receiver = ambisonic_receiver(0)};
    for (int i = 0; i < CLASSES; i++) {
        priors.possible[i] = true;
        priors.wanted[i] = true;
    }
    return priors;
}

/* Gives the cluster of a chunk's only fragment. */
static int hear(struct clusters *clusters, int chunk, struct sound sound) {
    bool active[FRAMES];
    tyto_point direction[FRAMES];
    float logits[CLASSES] = {0}, voice[EMBEDDING] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        active[frame] = frame >= 5 && frame < 5 + sound.frames;
        direction[frame] = direction_of(sound.azimuth, 0);
    }
    logits[sound.class_index] = 7;
    voice[sound.voice] = 1;
    struct inference inference = {.frames = FRAMES,
                                  .objects = 1,
                                  .object = {{.active = active,
                                              .direction = direction,
                                              .presence = sound.presence,
                                              .power = 1,
                                              .class_logits = logits,
                                              .voice = voice}}};
    struct chunk_span span = {.first = chunk * HOP,
                              .frames = FRAMES,
                              .kept_from = chunk * HOP + 5,
                              .kept_to = chunk * HOP + 35};
    int chosen[MAX_SLOTS];
    assert_true(
        add_fragments(clusters, &inference, span, &(struct likeness){.value = {{NAN}}}, chosen));
    return chosen[0];
}

static bool are_one(struct sound first, struct sound second, int chunks_apart, bool is_live) {
    struct priors priors = no_priors();
    struct clusters clusters = {.priors = &priors, .is_live = is_live};
    int a = hear(&clusters, 0, first);
    bool forgotten = is_live && forget_cluster(&clusters, chunks_apart * HOP) != NO_CLUSTER;
    int b = hear(&clusters, chunks_apart, second);
    assert_true(is_live || review_clusters(&clusters));
    bool same = !forgotten && root_cluster(&clusters, a) == root_cluster(&clusters, b);
    release_clusters(&clusters);
    return same;
}

static void a_talker_returns_after_any_pause(void **state) {
    (void)state;
    for (int live = 0; live < 2; live++) {
        assert_true(are_one(talker(30, 0), talker(33, 0), 1200, live));
        assert_false(are_one(talker(30, 0), talker(50, 1), 2, live));
        assert_false(are_one(talker(30, 0), talker(120, 0), 2, live));
    }
}

static void another_class_in_the_same_place_is_another_object(void **state) {
    (void)state;
    struct sound knock = talker(30, 1);
    knock.class_index = KNOCK;
    assert_false(are_one(talker(30, 0), knock, 2, false));
    assert_true(are_one(knock, knock, 1200, false));
    assert_false(are_one(knock, knock, 1200, true));
}

static int count_objects(struct clusters *clusters) {
    int count = 0;
    assert_true(review_clusters(clusters));
    for (int i = 0; i < clusters->clusters.count; i++) {
        count += cluster_at(clusters, i)->is_object;
    }
    release_clusters(clusters);
    return count;
}

static void one_doubtful_fragment_is_no_object_in_a_long_recording(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound faint = {
        .azimuth = -90, .presence = 1, .class_index = KNOCK, .voice = 1, .frames = 10};
    for (int talking = 0; talking <= 20; talking += 20) {
        struct clusters clusters = {.priors = &priors};
        for (int chunk = 0; chunk < talking; chunk++) {
            hear(&clusters, chunk, talker(30, 0));
        }
        hear(&clusters, talking, faint);
        assert_int_equal(count_objects(&clusters), 1);
    }
}

static void a_live_table_keeps_its_size(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct clusters clusters = {.priors = &priors, .is_live = true};
    struct random random = random_create(0, 0);
    for (int chunk = 0; chunk < 2000; chunk++) {
        while (forget_cluster(&clusters, chunk * HOP) != NO_CLUSTER) {
        }
        hear(&clusters, chunk,
             talker(random_uniform(&random, 0, 360), random_below(&random, EMBEDDING)));
    }
    assert_in_range(clusters.clusters.count, 4, 40);
    release_clusters(&clusters);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_talker_returns_after_any_pause),
        cmocka_unit_test(another_class_in_the_same_place_is_another_object),
        cmocka_unit_test(one_doubtful_fragment_is_no_object_in_a_long_recording),
        cmocka_unit_test(a_live_table_keeps_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
