#include "run/scene/residual_meter.h"

/* A window holds sound from one direction if one wave has this share of it. bench/residuals.py
 * shows how often noise and the rest of an object reach it, and how often a sound that is left out
 * does. */
#define DIRECTIONAL_SHARE 0.15
/* A window that is this many dB below the input's mean level holds nothing that anyone would miss.
 */
#define FAINTEST_DB 25.0
/* Windows that follow each other within this many degrees, two steps of the scan, are one stretch.
 */
#define SAME_DIRECTION_DEG 25.0
/* The direction is sought in windows of this many frames, the pause that parts an object's turns.
 */
enum { WINDOW_FRAMES = 5 };

struct window {
    int64_t first, count; /* samples */
    tyto_point direction; /* in the room */
    double energy;
};

void release_residual_meter(struct residual_meter *m) {
    arena_release(&m->arena);
    vector_release(&m->objects);
    vector_release(&m->levels);
    vector_release(&m->windows);
}

/* Of the channels that the model hears, the scan takes as many as it can. */
static struct heard_channels scanned_channels(const struct residual_meter *m) {
    const struct heard_channels *heard = &m->linker->selection.heard;
    struct heard_channels scanned = *heard;
    scanned.count = thin_channels(&m->input->selector.whole.receiver[0], scanned.channel,
                                  heard->count, MAX_SCANNED_CHANNELS);
    for (int i = 0, kept = 0; i < heard->count && kept < scanned.count; i++) {
        if (heard->channel[i] == scanned.channel[kept]) {
            scanned.gain[kept++] = heard->gain[i];
        }
    }
    return scanned;
}

static bool follow_selection(struct residual_meter *m) {
    struct heard_channels heard = scanned_channels(m);
    const struct front_end *front_end = &m->linker->selection.front_end;
    int scans = weighs_baffles(front_end) ? front_end->baffles : 1;
    if (scans != m->scans || heard.count != m->heard.count ||
        memcmp(heard.channel, m->heard.channel, heard.count * sizeof *heard.channel) != 0) {
        const struct listening_array *whole = &m->input->selector.whole;
        arena_release(&m->arena);
        m->scans = scans;
        for (int i = 0; i < m->scans; i++) {
            struct receiver receiver =
                heard_part(&whole->receiver[scans > 1 ? i : likeliest_baffle(front_end)],
                           heard.channel, heard.count);
            m->scan[i] = residual_scan_create(&m->arena, &receiver, m->input->rate);
        }
    }
    m->heard = heard;
    return !m->arena.failed;
}

static double level_db(double energy, int64_t samples) {
    return 10 * log10(energy / (double)samples);
}

static void move_energy(struct metered_energy *from, struct metered_energy *to) {
    to->residual += from->residual;
    to->input += from->input;
    to->samples += from->samples;
    *from = (struct metered_energy){0};
}

static void end_frame(struct residual_meter *m) {
    if (m->keeps_levels) {
        struct frame_levels levels = {
            .residual_db = (float)level_db(m->frame.residual, m->frame.samples),
            .input_db = (float)level_db(m->frame.input, m->frame.samples)};
        vector_append(&m->levels, &levels, sizeof levels);
    }
    move_energy(&m->frame, &m->window);
    m->frames++;
}

static void end_window(struct residual_meter *m) {
    struct scan_peak peak = {0};
    for (int i = 0; i < m->scans; i++) {
        struct scan_peak own = take_scan_peak(m->scan[i]);
        if (own.share > peak.share) {
            peak = own;
        }
    }
    if (peak.share > DIRECTIONAL_SHARE) {
        struct window window = {.first = m->samples - m->window.samples,
                                .count = m->window.samples,
                                .energy = m->window.residual};
        double middle_s = ((double)window.first + (double)window.count / 2) / m->input->rate;
        window.direction = rotate(turning_at(&m->input->priors.turning, middle_s), peak.direction);
        vector_append(&m->windows, &window, sizeof window);
    }
    move_energy(&m->window, &m->whole);
}

static bool add_object(struct residual_meter *m, int64_t first, const float *samples, int count) {
    int at = (int)(first - m->samples), channels = m->input->wiring.count,
        channel = m->linker->selection.heard.channel[0];
    while (m->objects.count < at + count && !m->objects.failed) {
        vector_append(&m->objects, &(float){0}, sizeof(float));
    }
    for (int t = max_int(-at, 0); t < count && !m->objects.failed; t++) {
        ((float *)m->objects.items)[at + t] += samples[t * channels + channel];
    }
    return !m->objects.failed;
}

static void add_sample(struct residual_meter *m, const float *sample, float objects) {
    float heard[MAX_SCANNED_CHANNELS] = {0};
    for (int i = 0; i < m->heard.count; i++) {
        heard[i] = m->heard.gain[i] * sample[m->heard.channel[i]];
    }
    objects *= m->heard.gain[0];
    for (int i = 0; i < m->scans; i++) {
        scan_sample(m->scan[i], heard, objects);
    }
    m->frame.residual += square(heard[0]);
    m->frame.input += square(heard[0] + objects);
    m->frame.samples++;
    m->samples++;
}

bool meter_audio(struct residual_meter *m, int number, int64_t first, const float *samples,
                 int count) {
    if (number > 0) {
        return add_object(m, first, samples, count);
    }
    float *objects = m->objects.items;
    for (int t = 0; t < count; t++) {
        if (m->frame.samples + m->window.samples == 0 && !follow_selection(m)) {
            return false;
        }
        add_sample(m, samples + (size_t)t * m->input->wiring.count,
                   t < m->objects.count ? objects[t] : 0);
        if ((double)m->samples * FRAME_RATE >= (m->frames + 1) * m->input->rate) {
            end_frame(m);
            if (m->frames % WINDOW_FRAMES == 0) {
                end_window(m);
            }
        }
    }
    m->objects.count = max_int(m->objects.count - count, 0);
    if (m->objects.count > 0) {
        memmove(objects, objects + count, m->objects.count * sizeof *objects);
    }
    return !m->levels.failed && !m->windows.failed;
}

/* Joins the windows in place, and gives the number of stretches. */
static int join_windows(const struct residual_meter *m) {
    struct window *windows = m->windows.items, *last = NULL;
    double faintest_db = level_db(m->whole.input, m->whole.samples) - FAINTEST_DB;
    int count = 0;
    for (int i = 0; i < m->windows.count; i++) {
        struct window next = windows[i];
        if (level_db(next.energy, next.count) < faintest_db) {
            continue;
        }
        if (last && last->first + last->count == next.first &&
            angle_deg(point_unit(last->direction), next.direction) < SAME_DIRECTION_DEG) {
            last->count += next.count;
            last->energy += next.energy;
            last->direction = point_plus(last->direction, next.direction);
        } else {
            last = &windows[count++];
            *last = next;
        }
    }
    return count;
}

tyto_residual finish_residual_meter(struct residual_meter *m, struct arena *arena) {
    if (m->frame.samples > 0) {
        end_frame(m);
    }
    /* A shorter window has too few blocks for noise to average out. */
    if (m->frames % WINDOW_FRAMES > WINDOW_FRAMES / 2 ||
        (m->frames % WINDOW_FRAMES == 0 && m->window.samples > 0)) {
        end_window(m);
    }
    move_energy(&m->window, &m->whole);
    int count = join_windows(m);
    tyto_directional_sound *sounds = NEW(arena, tyto_directional_sound, count);
    for (int i = 0; i < count && sounds; i++) {
        const struct window *stretch = (const struct window *)m->windows.items + i;
        sounds[i] = (tyto_directional_sound){
            .start_s = m->start_s + (double)stretch->first / m->input->rate,
            .end_s = m->start_s + (double)(stretch->first + stretch->count) / m->input->rate,
            .direction = public_direction(stretch->direction),
            .level_db = level_db(stretch->energy, stretch->count)};
    }
    return (tyto_residual){.level_db = level_db(m->whole.residual, m->whole.samples),
                           .input_level_db = level_db(m->whole.input, m->whole.samples),
                           .directional_count = count,
                           .directional = sounds};
}
