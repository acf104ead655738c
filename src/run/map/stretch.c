#include "run/map/stretch.h"

#include "run/map/plan.h"

/* At most this many seconds of the sound before an impact are taken off it. */
#define REST_S 0.25
/* An impact's case begins this many seconds before its onset. */
#define ONSET_LEAD_S 2e-3
/* The search for impacts holds this many seconds of sound. */
#define IMPACT_MEMORY_S 1.2
enum { FRAMES_PER_SCAN = 1024 };

bool has_stretches(const struct map_input *input) {
    const struct map_request *request = input->request;
    return !input->measurement.open_case &&
           (request->options->interval_s > 0 || request->options->transients || request->moves ||
            request->options->still);
}

static int64_t frame_of(const struct map_input *input, double time_s) {
    return (int64_t)fmin(round(time_s * input->measurement.recording.rate), (double)ENDLESS);
}

/* The channels nearest to the reference, the nearest first. */
static void choose_listened(const struct map_input *input, struct cursor *cursor) {
    const struct wiring *wiring = &cursor->wired.wiring;
    bool taken[MAX_CHANNELS] = {0};
    for (int n = 0; n < IMPACT_CHANNELS; n++) {
        double least = INFINITY;
        int nearest = 0;
        for (int i = 0; i < wiring->count; i++) {
            double distance =
                taken[i] ? INFINITY
                         : point_distance(input->field.array.position[wiring->microphone[i]],
                                          input->field.reference);
            if (distance < least) {
                nearest = i;
            }
            least = fmin(least, distance);
        }
        taken[nearest] = true;
        cursor->listened[n] = wiring->channel[nearest];
    }
}

static void start_finder(const struct map_input *input, struct arena *arena,
                         struct cursor *cursor) {
    double rate = input->measurement.recording.rate;
    struct band_request bands = recording_request(input, rate);
    double low = bands.count > 0 ? INFINITY : bands.low, high = bands.count > 0 ? 0 : bands.high;
    for (int i = 0; i < bands.count; i++) {
        low = fmin(low, bands.frequency[i]);
        high = fmax(high, bands.frequency[i]);
    }
    cursor->finder = impact_finder_create(arena, rate, low / M_SQRT2, high * M_SQRT2);
    cursor->samples = NEW(arena, float, FRAMES_PER_SCAN * input->measurement.channels);
    cursor->window.memory = frame_of(input, IMPACT_MEMORY_S);
}

tyto_status start_cursor(struct map_input *input, struct arena *arena, struct arena *findings) {
    const struct map_request *request = input->request;
    const tyto_map_options *options = request->options;
    const struct measurement *measurement = &input->measurement;
    if (measurement->open_case && (options->transients || request->moves || options->still)) {
        return BAD_INPUT(request->context,
                         "%s holds matrices, but impacts, motion and orders need a recording",
                         measurement->path);
    }
    if (!has_stretches(input)) {
        return TYTO_OK;
    }
    struct cursor *cursor = NEW(arena, struct cursor, 1);
    if (!cursor || !arena_own(arena, release_sample_window, &cursor->window)) {
        return NO_MEMORY(request->context);
    }
    input->cursor = cursor;
    TRY(connect_channels(input, measurement->channels, measurement->recording.full_scale,
                         &cursor->wired));
    choose_listened(input, cursor);
    int64_t stop = options->stop_s > 0 ? frame_of(input, options->stop_s) : ENDLESS;
    cursor->window = (struct sample_window){
        .context = request->context,
        .measurement = measurement,
        .wiring = &cursor->wired.wiring,
        .watch = request->watch,
        .drawn_channel = cursor->listened[0],
        .start = frame_of(input, options->start_s),
        .end = stop < measurement->recording.frames ? stop : measurement->recording.frames};
    cursor->scanned = cursor->window.start;
    cursor->stretch.end = cursor->window.start;
    if (options->with_maps && (options->interval_s > 0 || options->transients)) {
        cursor->sonogram = NEW(findings, struct sonogram, 1);
        if (!cursor->sonogram) {
            return NO_MEMORY(request->context);
        }
        cursor->sonogram->rate = measurement->recording.rate;
        cursor->sonogram->start_s = options->start_s;
        cursor->window.sonographer = sonographer_create(arena, cursor->sonogram);
    }
    if (options->average_s > 0) {
        cursor->average = running_average_create(arena, options);
    }
    if (options->transients) {
        start_finder(input, arena, cursor);
    }
    return arena->failed ? NO_MEMORY(request->context) : TYTO_OK;
}

static tyto_status scan_for_impact(const struct map_input *input, struct impact *impact,
                                   bool *found) {
    struct cursor *c = input->cursor;
    size_t channels = input->measurement.channels;
    while (!*found && c->scanned < c->window.end) {
        TRY(context_progress(input->request->context, "listening",
                             (double)c->scanned / (double)c->window.end));
        TRY(window_read(&c->window, c->scanned, FRAMES_PER_SCAN, c->samples));
        for (size_t t = 0; t < FRAMES_PER_SCAN && !*found && c->scanned < c->window.end;
             t++, c->scanned++) {
            const float *frame = c->samples + t * channels;
            const float heard[] = {frame[c->listened[0]], frame[c->listened[1]],
                                   frame[c->listened[2]]};
            *found = impact_finder_push(c->finder, heard, impact);
        }
    }
    *found = *found || impact_finder_finish(c->finder, impact);
    return TYTO_OK;
}

/* Its gate opens before the sound reaches the nearest microphone. */
static tyto_status find_impact(const struct map_input *input, int index, bool *found) {
    struct cursor *c = input->cursor;
    struct impact impact = {0};
    TRY(scan_for_impact(input, &impact, found));
    if (!*found && index == 0 && !live_has_ended(input->request->watch)) {
        return BAD_INPUT(input->request->context,
                         "no impact stands out in %s, in the bands asked for",
                         input->measurement.path);
    }
    int64_t onset = c->window.start + impact.onset;
    int64_t lead = frame_of(input, ONSET_LEAD_S + input->aperture / 2 / input->field.speed);
    int64_t rest = (int64_t)clamp((double)(onset - c->stretch.end - 2 * lead), 0,
                                  (double)frame_of(input, REST_S));
    c->stretch = (struct stretch){
        .first = onset, .end = c->window.start + impact.end, .lead = lead, .rest = rest};
    return TYTO_OK;
}

static tyto_status find_interval(const struct map_input *input, int index, bool *found) {
    const tyto_map_options *options = input->request->options;
    struct cursor *c = input->cursor;
    int64_t first = c->stretch.end;
    TRY(window_reach(&c->window, first, first + 1));
    if (index == 0 && first >= c->window.end && !live_has_ended(input->request->watch)) {
        return BAD_INPUT(input->request->context, "%s %s", input->measurement.path,
                         first > 0 ? "ends before {@start_s}" : "holds no samples");
    }
    *found = first < c->window.end;
    int64_t end = options->interval_s > 0
                      ? frame_of(input, options->start_s + (index + 1) * options->interval_s)
                      : ENDLESS;
    c->stretch = (struct stretch){.first = first, .end = end < c->window.end ? end : c->window.end};
    return TYTO_OK;
}

tyto_status find_case(const struct map_input *input, int index, double *done) {
    const struct cursor *c = input->cursor;
    if (!c) {
        *done = index < input->measurement.cases ? (index + 1.0) / input->measurement.cases : -1;
        return TYTO_OK;
    }
    bool found = false;
    TRY((c->finder ? find_impact : find_interval)(input, index, &found));
    *done = found ? (double)c->stretch.end / (double)c->window.end : -1;
    return TYTO_OK;
}

tyto_status settle_end(struct cursor *c, int64_t from, int64_t frame, int block) {
    TRY(window_reach(&c->window, from, (frame < c->stretch.end ? frame : c->stretch.end) + block));
    if (c->window.end < c->stretch.end + block) {
        c->stretch.end = c->window.end;
    }
    return TYTO_OK;
}
