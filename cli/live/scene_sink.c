#include "live/scene_sink.h"

#include "live/play.h"
#include "live/server.h"

#include <stdio.h>

static double rate;
static tyto_line_callback print_line;

static bool on_began(void *user, double rate_hz) {
    (void)user;
    rate = rate_hz;
    return !play_is_wanted() || play_begin(rate_hz);
}

static bool on_event(void *user, const tyto_event *event, const tyto_object *object) {
    (void)user;
    play_note_event(event, object);
    return true;
}

static bool on_enhanced(void *user, int id, int64_t first_sample, const float *samples, int count) {
    (void)user;
    if (server_is_wanted()) {
        server_tell_audio(id, first_sample, rate, samples, count);
    }
    if (play_is_wanted()) {
        play_enhanced(id, samples, count);
    }
    return true;
}

/* The residual has no gaps, so it is the clock. */
static bool on_audio(void *user, int id, int64_t first_sample, const float *samples, int count,
                     int microphones) {
    (void)user, (void)samples, (void)microphones;
    if (id == 0 && server_is_wanted()) {
        char line[64];
        double time_s = (double)(first_sample + count) / rate;
        snprintf(line, sizeof line, "{\"type\":\"time\",\"time_s\":%.3f}", time_s);
        server_tell(line);
        keep_pace(time_s);
    }
    return id != 0 || !play_is_wanted() || play_block(count);
}

static bool on_line(void *user, const char *line) {
    server_tell(line);
    return !print_line || print_line(user, line);
}

void connect_scene_sink(tyto_scene_options *options) {
    static tyto_scene_callbacks callbacks = {
        .began = on_began, .audio = on_audio, .enhanced = on_enhanced};
    callbacks.event = play_is_wanted() ? on_event : NULL;
    options->callbacks = &callbacks;
    print_line = options->on_line;
    options->on_line = server_is_wanted() ? on_line : print_line;
}
