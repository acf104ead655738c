#include "live/play.h"

#include "session.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_BLOCK_S 0.2
#define WITHIN_DEG 25.0
#define LOUDNESS_MEMORY_S 0.4
/* Another sound takes over at this many times the power, so talkers do not swap with each syllable.
 */
#define TAKEOVER_RATIO 2.0
#define FADE_S 0.02
enum { MOST_VOICES = 32 };

struct voice {
    int id;
    bool matches, sounds; /* the latter in this block */
    bool was_audible;     /* in the last */
    double apart_deg, power, gain;
    int64_t heard; /* the block of its last event */
    float *samples;
};

static struct {
    const char *choice;
    const tyto_direction *direction; /* It is NULL for a class, and its elevation may be NAN. */
    double rate;
    int64_t blocks;
    struct voice voice[MOST_VOICES], *chosen;
    float *samples;
    int16_t *out;
} play;

const struct flags play_flags = {
    OWN_TABLE({"play", "loudest|CLASS|AZ,EL",
               "write that sound, enhanced, to standard output as raw s16",
               .type = TYTO_OPTION_TEXT}),
    .target = &play.choice};

bool play_is_wanted(void) {
    return play.choice != NULL;
}

static bool is_loudest(void) {
    return strcmp(play.choice, "loudest") == 0;
}

static bool names_class(const char *name) {
    return strcmp(play.choice, name) == 0 ||
           (strcmp(play.choice, "speech") == 0 && strstr(name, "speech"));
}

void play_check(tyto_context *context, const char *model_path) {
    if (isatty(STDOUT_FILENO)) {
        usage_error("scene", "--play writes samples, so pipe them into a player or a file");
    }
    const tyto_option *as_direction = OWN_TABLE(
        {"play", "AZ,EL", .type = TYTO_OPTION_POINTER, .initial = NAN, .least = 1, .most = 2});
    if (tyto_options_read(context, as_direction, &(tyto_setting){"play", play.choice}, 1,
                          &play.direction) == TYTO_OK) {
        if (fabs(play.direction->elevation_deg) > 90) {
            usage_error("scene", "the elevation of --play lies between -90 and 90");
        }
        return;
    }
    tyto_scene_model *model = NULL;
    bool is_known = is_loudest() || tyto_scene_model_load(context, model_path, &model) != TYTO_OK;
    for (int i = 0; model && i < tyto_scene_class_count(model); i++) {
        is_known |= names_class(tyto_scene_class_name(model, i));
    }
    tyto_scene_model_destroy(model);
    if (!is_known) {
        usage_error("scene", "--play takes loudest, AZ,EL or a class of the model, not '%s'",
                    play.choice);
    }
}

void play_end(void) {
    free(play.samples);
    free(play.out);
}

bool play_begin(double rate_hz) {
    size_t length = (size_t)(LONGEST_BLOCK_S * rate_hz);
    play.rate = rate_hz;
    play.samples = calloc(MOST_VOICES * length, sizeof *play.samples);
    play.out = calloc(length, sizeof *play.out);
    for (int i = 0; i < MOST_VOICES && play.samples; i++) {
        play.voice[i].samples = play.samples + i * length;
    }
    fprintf(stderr, "tyto: playing one channel of S16_LE at %g Hz\n", rate_hz);
    return play.samples && play.out;
}

/* With an azimuth alone, any elevation will do. */
static double apart_deg(tyto_direction direction) {
    double radian = M_PI / 180, own = direction.elevation_deg * radian,
           wanted = play.direction->elevation_deg * radian;
    double across = cos((direction.azimuth_deg - play.direction->azimuth_deg) * radian);
    double cosine =
        isnan(wanted) ? across : sin(own) * sin(wanted) + cos(own) * cos(wanted) * across;
    return acos(fmin(fmax(cosine, -1), 1)) / radian;
}

void play_note_event(const tyto_event *event, const tyto_object *object) {
    struct voice *voice = play.voice;
    for (struct voice *other = play.voice;
         other < play.voice + MOST_VOICES && voice->id != event->id; other++) {
        if (other->id == event->id || other->heard < voice->heard) {
            voice = other;
        }
    }
    if (voice->id != event->id) {
        *voice = (struct voice){.id = event->id, .samples = voice->samples};
    }
    voice->heard = play.blocks + 1;
    voice->apart_deg = play.direction ? apart_deg(event->direction) : 0;
    voice->matches = play.direction ? voice->apart_deg < WITHIN_DEG
                                    : is_loudest() || names_class(object->class_name);
}

void play_enhanced(int id, const float *samples, int count) {
    for (struct voice *voice = play.voice; voice < play.voice + MOST_VOICES; voice++) {
        if (voice->id == id) {
            memcpy(voice->samples, samples, count * sizeof *samples);
            voice->sounds = true;
        }
    }
}

static double claim_of(const struct voice *voice) {
    return play.direction ? WITHIN_DEG - voice->apart_deg
                          : voice->power * (voice == play.chosen ? TAKEOVER_RATIO : 1);
}

static void choose_voice(int count) {
    struct voice *best = NULL;
    for (struct voice *voice = play.voice; voice < play.voice + MOST_VOICES; voice++) {
        double energy = 0;
        for (int t = 0; t < count && voice->sounds; t++) {
            energy += voice->samples[t] * voice->samples[t];
        }
        voice->power = voice->power * exp(-count / play.rate / LOUDNESS_MEMORY_S) + energy;
        if (voice->sounds && voice->matches && (!best || claim_of(voice) > claim_of(best))) {
            best = voice;
        }
    }
    play.chosen = best;
}

/* A class plays all its objects. A sound that begins needs no fade, but a change between two does.
 */
bool play_block(int count) {
    choose_voice(count);
    bool takes_all = !play.direction && !is_loudest();
    for (int t = 0; t < count; t++) {
        double sum = 0;
        for (struct voice *voice = play.voice; voice < play.voice + MOST_VOICES; voice++) {
            if (voice->sounds) {
                double wanted = takes_all ? voice->matches : voice == play.chosen,
                       step = 1 / (FADE_S * play.rate);
                voice->gain = voice->was_audible
                                  ? voice->gain + fmin(fmax(wanted - voice->gain, -step), step)
                                  : wanted;
                sum += voice->gain * voice->samples[t];
            }
        }
        play.out[t] = (int16_t)lround(fmin(fmax(-INT16_MIN * sum, INT16_MIN), INT16_MAX));
    }
    for (struct voice *voice = play.voice; voice < play.voice + MOST_VOICES; voice++) {
        voice->was_audible = voice->sounds;
        voice->sounds = false;
    }
    play.blocks++;
    return session_write(play.out, count * sizeof *play.out);
}
