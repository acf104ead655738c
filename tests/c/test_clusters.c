/* Which fragments become one object. */
#include "check.h"
#include "scene/objects/decisions.h"
#include "scene/objects/fragments.h"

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

/* Gives the turn of a chunk's only fragment. Two voices, or two timbres, have nothing in common. */
static int hear(struct clusters *clusters, int chunk, struct sound sound) {
    bool active[FRAMES];
    tyto_point direction[FRAMES];
    float logits[CLASSES] = {0}, timbre[EMBEDDING] = {0}, voice[VOICE_SIZE] = {0};
    for (int frame = 0; frame < FRAMES; frame++) {
        active[frame] = frame >= 5 && frame < 5 + sound.frames;
        direction[frame] = direction_of(sound.azimuth, 0);
    }
    logits[sound.class_index] = 7;
    timbre[sound.voice] = 1;
    voice[sound.voice] = 1;
    struct description description = {.power = 1,
                                      .clarity = sound.presence > 1 ? 0.9 : 0.3,
                                      .class_logits = logits,
                                      .timbre = timbre,
                                      .voice = sound.class_index == SPEECH ? voice : NULL};
    struct inference inference = {.frames = FRAMES,
                                  .objects = 1,
                                  .object = {{.active = active,
                                              .direction = direction,
                                              .presence = sound.presence,
                                              .description = description}}};
    struct chunk_span span = {.first = chunk * HOP,
                              .frames = FRAMES,
                              .kept_from = chunk * HOP + 5,
                              .kept_to = chunk * HOP + 35};
    struct chunk_turns turns = {0};
    if (clusters->is_live) {
        follow_turns(clusters, span.first);
        while (forget_cluster(clusters, span.first) != NO_CLUSTER) {
        }
    }
    add_fragments(clusters, &inference, span, &(struct likeness){.value = {{NAN}}}, &turns);
    if (clusters->is_live) {
        follow_turns(clusters, span.kept_to);
    }
    assert_false(clusters_failed(clusters));
    return turns.turn[0];
}

enum { MOST_SOUNDS = 32 };

/* Gives a letter for each sound's object, in the order in which they begin, or '-' for none. */
static const char *decide(const struct priors *priors, bool is_live, int chunks_apart, int count,
                          const struct sound *sounds) {
    static char letters[MOST_SOUNDS + 1];
    struct clusters clusters =
        create_clusters(priors, is_live ? &stream_weights : &file_weights, is_live);
    for (int i = 0; i < count && !is_live; i++) {
        hear(&clusters, i * chunks_apart, sounds[i]);
    }
    if (!is_live) {
        review_clusters(&clusters, count * chunks_apart * HOP);
    }
    for (int i = 0, objects = 0; i < count; i++) {
        struct cluster *cluster =
            cluster_of_turn(&clusters, is_live ? hear(&clusters, i * chunks_apart, sounds[i]) : i);
        letters[i] = '-';
        if (cluster && cluster->is_object) {
            cluster->number = cluster->number > 0 ? cluster->number : ++objects;
            letters[i] = (char)('a' + cluster->number - 1);
        }
    }
    letters[count] = '\0';
    release_clusters(&clusters);
    return letters;
}

#define DECIDE(priors, is_live, chunks_apart, ...)                                                 \
    decide(priors, is_live, chunks_apart, COUNT_OF(((struct sound[]){__VA_ARGS__})),               \
           (struct sound[]){__VA_ARGS__})

static void a_talker_returns_after_any_pause(void **state) {
    (void)state;
    struct priors priors = no_priors();
    for (int live = 0; live < 2; live++) {
        assert_string_equal(DECIDE(&priors, live, 1200, talker(30, 0), talker(33, 0)), "aa");
        assert_string_equal(DECIDE(&priors, live, 2, talker(30, 0), talker(50, 1)), "ab");
    }
}

static void voices_split_and_join_what_places_suggest(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound first = talker(30, 0), second = talker(120, 1), behind = talker(31, 1);
    for (int live = 0; live < 2; live++) {
        assert_string_equal(DECIDE(&priors, live, 2, first, behind, first, behind), "abab");
        assert_string_equal(DECIDE(&priors, live, 2, first, second, talker(-90, 0)), "aba");
        assert_string_equal(
            DECIDE(&priors, live, 2, first, second, first, second, talker(120, 0), talker(30, 1)),
            "ababab");
    }
}

static void the_number_of_talkers_overrules_the_odds(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound knock = {
        .azimuth = -90, .presence = 5, .class_index = KNOCK, .voice = 3, .frames = 30};
    priors.speakers = 2;
    for (int live = 0; live < 2; live++) {
        assert_string_equal(
            DECIDE(&priors, live, 2, talker(30, 0), talker(120, 1), talker(115, 2), knock), "abbc");
    }
    assert_string_equal(DECIDE(&priors, false, 2, talker(30, 0), talker(30, 0), talker(36, 0)),
                        "aab");
}

static void another_class_in_the_same_place_is_another_object(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound knock = talker(30, 1);
    knock.class_index = KNOCK;
    assert_string_equal(DECIDE(&priors, false, 2, talker(30, 0), knock), "ab");
    assert_string_equal(DECIDE(&priors, false, 1200, knock, knock), "aa");
    assert_string_equal(DECIDE(&priors, true, 1200, knock, knock), "ab");
}

static void twins_in_two_places_are_two_objects(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound knock = {.azimuth = 30, .presence = 5, .class_index = KNOCK, .frames = 20};
    struct sound twin = knock;
    twin.azimuth = 70;
    for (int live = 0; live < 2; live++) {
        assert_string_equal(DECIDE(&priors, live, 1, knock, twin, knock, twin), "abab");
    }
}

static void a_known_source_vouches_for_a_doubtful_fragment(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct sound hum = {.azimuth = 30, .presence = 5, .class_index = KNOCK, .frames = 30};
    struct sound doubtful = hum, elsewhere = hum;
    doubtful.presence = -0.5;
    elsewhere.presence = -0.5;
    elsewhere.azimuth = -90;
    for (int live = 0; live < 2; live++) {
        assert_string_equal(DECIDE(&priors, live, 1, hum, doubtful, hum), "aaa");
    }
    assert_string_equal(DECIDE(&priors, false, 1, hum, elsewhere, hum), "a-a");
}

static void a_live_table_keeps_its_size(void **state) {
    (void)state;
    struct priors priors = no_priors();
    struct clusters clusters = create_clusters(&priors, &stream_weights, true);
    struct random random = random_create(0, 0);
    for (int chunk = 0; chunk < 2000; chunk++) {
        struct sound sound = talker(random_uniform(&random, 0, 360), random_below(&random, 32));
        sound.class_index = random_below(&random, CLASSES);
        hear(&clusters, chunk, sound);
    }
    assert_in_range(clusters.clusters.count, 4, 40);
    assert_in_range(clusters.turns.count, 1, 4);
    release_clusters(&clusters);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_talker_returns_after_any_pause),
        cmocka_unit_test(voices_split_and_join_what_places_suggest),
        cmocka_unit_test(the_number_of_talkers_overrules_the_odds),
        cmocka_unit_test(another_class_in_the_same_place_is_another_object),
        cmocka_unit_test(twins_in_two_places_are_two_objects),
        cmocka_unit_test(a_known_source_vouches_for_a_doubtful_fragment),
        cmocka_unit_test(a_live_table_keeps_its_size),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
