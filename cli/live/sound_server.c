#include "live/sound_server.h"

/* A server must give copies, or silence, for so long before it is believed. */
#define MIXED_UP_SECONDS 0.25
#define MUTED_SECONDS 2.0
/* Channels are compared over at least this many frames, since fewer can be equal by chance. */
enum { LEAST_JUDGED = 16 };

const char *sound_server_of(snd_pcm_t *pcm) {
    static const char *const servers[] = {"PulseAudio", "PipeWire"};
    snd_output_t *output = NULL;
    if (snd_output_buffer_open(&output) < 0) {
        return NULL;
    }
    /* The dump names every plug-in of the chain. */
    snd_pcm_dump(pcm, output);
    char *dump = NULL;
    size_t size = snd_output_buffer_string(output, &dump);
    const char *found = NULL;
    for (size_t i = 0; i < sizeof servers / sizeof *servers && size > 0 && !found; i++) {
        if (memmem(dump, size, servers[i], strlen(servers[i]))) {
            found = servers[i];
        }
    }
    snd_output_close(output);
    return found;
}

static bool are_equal(const unsigned char *a, const unsigned char *b, int count, size_t stride,
                      int width) {
    for (int i = 0; i < count; i++) {
        if (memcmp(a + i * stride, b + i * stride, width) != 0) {
            return false;
        }
    }
    return true;
}

static enum served_block judge_block(const unsigned char *raw, int frames, int channels,
                                     int width) {
    size_t stride = (size_t)channels * width;
    int originals = 0, copies = 0;
    for (const unsigned char *own = raw; own < raw + stride; own += width) {
        if (are_equal(own, own + stride, frames - 1, stride, width)) {
            continue;
        }
        const unsigned char *first = raw;
        while (first < own && !are_equal(first, own, frames, stride, width)) {
            first += width;
        }
        originals += first == own;
        copies += first != own;
    }
    if (originals == 0) {
        return BLOCK_SILENT;
    }
    return copies > 0 && 2 * originals <= channels ? BLOCK_MIXED_UP : BLOCK_AS_RECORDED;
}

void begin_watch(struct server_watch *watch, const char *device, int channels, double rate) {
    watch->channels = channels;
    watch->rate = rate;
    watch->last = BLOCK_SILENT;
    fprintf(stderr,
            "tyto: warning: %s is the sound server %s, which may reorder and mix the channels, or "
            "take another source. To reach the array itself, " DEVICE_ITSELF_ADVICE "\n",
            device, watch->server);
}

void watch_block(struct server_watch *watch, const unsigned char *raw, int frames, int width) {
    enum served_block kind =
        frames >= LEAST_JUDGED ? judge_block(raw, frames, watch->channels, width) : watch->last;
    if (kind != watch->last) {
        watch->last = kind;
        watch->since = watch->frames;
    }
    watch->frames += frames;
    double lasted_s = (double)(watch->frames - watch->since) / watch->rate;
    watch->has_heard_array |= kind == BLOCK_AS_RECORDED;
    watch->is_mixed_up = kind == BLOCK_MIXED_UP && lasted_s > MIXED_UP_SECONDS;
    if (kind == BLOCK_SILENT && lasted_s > MUTED_SECONDS && !watch->has_told_of_silence) {
        fprintf(stderr,
                "tyto: warning: %s has given only silence since %.1f s: the source is muted, or "
                "the server has moved the stream to another one\n",
                watch->server, (double)watch->since / watch->rate);
        watch->has_told_of_silence = true;
    }
}

void report_mixing(const struct server_watch *watch, double heard_s) {
    if (watch->has_heard_array) {
        fprintf(stderr,
                "tyto: the array was lost after %.1f s: %s has moved the stream to a source with "
                "fewer channels, as it does when an array is unplugged\n",
                heard_s, watch->server);
    } else {
        fprintf(stderr,
                "tyto: %s makes its %d channels as copies from a source with fewer, so that source "
                "is not the array\n",
                watch->server, watch->channels);
    }
}
