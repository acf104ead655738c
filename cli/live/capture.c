#include "live/capture.h"

#include "live/known_devices.h"
#include "live/sound_server.h"
#include "session.h"

#include <alsa/asoundlib.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>

/* The analysis may fall this many seconds behind before the device overruns. */
#define QUEUE_SECONDS 4.0
#define SILENT_DEVICE_SECONDS 5.0
enum {
    WIDEST_SAMPLE_BYTES = 4,
    USUAL_RATE = 48000,
    PERIOD_US = 8000,
    BUFFER_US = 500000,
    WAIT_MS = 100,
    MOST_CHANNELS = 256,
    MOST_TOLD = 3
};

static struct {
    const char *name;
    snd_pcm_t *pcm;
    snd_pcm_format_t format;
    unsigned rate, channels;
    int period; /* frames */
    unsigned char *raw;
    pthread_t thread;
    bool has_begun;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    float *queue; /* [capacity][channels] */
    int64_t capacity, written, taken;
    bool has_ended;
    atomic_bool is_closing;

    int overruns, error;
    int64_t lost; /* frames */

    struct server_watch watch;
    int64_t withheld; /* frames of a sound server's that are in doubt */
} capture = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static float decode(const unsigned char *bytes) {
    if (capture.format == SND_PCM_FORMAT_FLOAT_LE) {
        float value = 0;
        memcpy(&value, bytes, sizeof value);
        return value;
    }
    int size = snd_pcm_format_width(capture.format) / 8;
    uint32_t bits = 0;
    for (int i = 0; i < size; i++) {
        bits |= (uint32_t)bytes[i] << 8 * (4 - size + i);
    }
    return (float)(int32_t)bits * 0x1p-31F;
}

/* Silence, if `raw` is NULL. */
static void enqueue(const unsigned char *raw, int64_t frames) {
    int step = snd_pcm_format_physical_width(capture.format) / 8;
    pthread_mutex_lock(&capture.lock);
    while (frames > 0 && !capture.is_closing) {
        if (capture.written - capture.taken == capture.capacity) {
            pthread_cond_broadcast(&capture.changed);
            pthread_cond_wait(&capture.changed, &capture.lock);
            continue;
        }
        float *frame = capture.queue + capture.written++ % capture.capacity * capture.channels;
        for (unsigned i = 0; i < capture.channels; i++) {
            frame[i] = raw ? decode(raw + (size_t)i * step) : 0;
        }
        raw = raw ? raw + (size_t)capture.channels * step : NULL;
        frames--;
    }
    pthread_cond_broadcast(&capture.changed);
    pthread_mutex_unlock(&capture.lock);
}

/* Silence takes the place of what is lost, so that later times stay true. */
static int recover(int error, double *heard_until) {
    error = snd_pcm_recover(capture.pcm, error, 1);
    if (error == 0 && snd_pcm_state(capture.pcm) == SND_PCM_STATE_PREPARED) {
        error = snd_pcm_start(capture.pcm);
    }
    if (error < 0) {
        return error;
    }
    double now = clock_seconds();
    int64_t lost = llround(fmax(now - *heard_until, 0) * capture.rate);
    if (++capture.overruns <= MOST_TOLD) {
        fprintf(stderr, "tyto: warning: %s overran at %.1f s, and %.2f s are lost\n", capture.name,
                (double)capture.written / capture.rate, (double)lost / capture.rate);
    }
    capture.lost += lost;
    *heard_until = now;
    enqueue(NULL, lost);
    return 0;
}

/* Keeps what a sound server has mixed up from the analysis, and the silence that may precede it. */
static void enqueue_served(int frames) {
    struct server_watch *watch = &capture.watch;
    watch_block(watch, capture.raw, frames, snd_pcm_format_physical_width(capture.format) / 8);
    if (watch->last == BLOCK_MIXED_UP || !(watch->has_heard_array || watch->has_told_of_silence)) {
        capture.withheld += frames;
        return;
    }
    enqueue(NULL, capture.withheld);
    enqueue(capture.raw, frames);
    capture.withheld = 0;
}

static void *run(void *unused) {
    (void)unused;
    int error = snd_pcm_start(capture.pcm);
    double heard_until = clock_seconds(), last_sign = heard_until;
    while (error == 0 && !capture.watch.is_mixed_up && !capture.is_closing &&
           !session_is_stopping()) {
        snd_pcm_sframes_t got = snd_pcm_readi(capture.pcm, capture.raw, capture.period);
        if (got > 0) {
            snd_pcm_sframes_t waiting = snd_pcm_avail_update(capture.pcm);
            heard_until = waiting >= 0 ? clock_seconds() - (double)waiting / capture.rate
                                       : heard_until + (double)got / capture.rate;
            if (capture.watch.server) {
                enqueue_served((int)got);
            } else {
                enqueue(capture.raw, got);
            }
        } else if (got == -EAGAIN || got == -EINTR || got == 0) {
            snd_pcm_wait(capture.pcm, WAIT_MS);
            error = clock_seconds() > last_sign + SILENT_DEVICE_SECONDS ? -ETIMEDOUT : 0;
            continue;
        } else {
            error = recover((int)got, &heard_until);
        }
        last_sign = clock_seconds();
    }
    pthread_mutex_lock(&capture.lock);
    capture.error = error;
    capture.has_ended = true;
    pthread_cond_broadcast(&capture.changed);
    pthread_mutex_unlock(&capture.lock);
    return NULL;
}

/* The device starts at the first call, so that no sound waits for the set-up. */
static int read_captured(void *user, float *samples, int count) {
    (void)user;
    if (!capture.has_begun && pthread_create(&capture.thread, NULL, run, NULL) != 0) {
        return -1;
    }
    capture.has_begun = true;
    pthread_mutex_lock(&capture.lock);
    while (capture.written == capture.taken && !capture.has_ended) {
        pthread_cond_wait(&capture.changed, &capture.lock);
    }
    int64_t first = capture.taken % capture.capacity;
    int got = (int)fmin(
        count, fmin((double)(capture.written - capture.taken), (double)(capture.capacity - first)));
    memcpy(samples, capture.queue + first * capture.channels,
           sizeof *samples * got * capture.channels);
    capture.taken += got;
    pthread_cond_broadcast(&capture.changed);
    pthread_mutex_unlock(&capture.lock);
    return got;
}

__attribute__((format(printf, 1, 2))) _Noreturn static void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "tyto: %s: ", capture.name);
    vfprintf(stderr, format, arguments);
    fputs("\n", stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

static void choose_format(snd_pcm_hw_params_t *setup, tyto_sample_format asked) {
    static const struct {
        tyto_sample_format own;
        snd_pcm_format_t alsa;
    } formats[] = {{TYTO_SAMPLES_S32, SND_PCM_FORMAT_S32_LE},
                   {TYTO_SAMPLES_S24, SND_PCM_FORMAT_S24_3LE},
                   {TYTO_SAMPLES_S24_IN_32, SND_PCM_FORMAT_S24_LE},
                   {TYTO_SAMPLES_F32, SND_PCM_FORMAT_FLOAT_LE},
                   {TYTO_SAMPLES_S16, SND_PCM_FORMAT_S16_LE}};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        capture.format = formats[i].alsa;
        if ((asked == TYTO_SAMPLES_NOT_RAW || asked == formats[i].own) &&
            snd_pcm_hw_params_set_format(capture.pcm, setup, capture.format) == 0) {
            return;
        }
    }
    refuse(asked == TYTO_SAMPLES_NOT_RAW ? "it has no sample format that tyto reads"
                                         : "it has not this --sample-format");
}

/* A device that has a fixed number keeps it, unless another is asked for. */
static void choose_channels(snd_pcm_hw_params_t *setup, unsigned asked, unsigned needed) {
    unsigned least = 0, most = 0;
    snd_pcm_hw_params_get_channels_min(setup, &least);
    snd_pcm_hw_params_get_channels_max(setup, &most);
    capture.channels = asked > 0 ? asked : needed > least ? needed : least;
    if (capture.channels > MOST_CHANNELS ||
        snd_pcm_hw_params_set_channels(capture.pcm, setup, capture.channels) < 0) {
        refuse("it gives %u to %u channels, not %u; check its firmware, or give --input-channels",
               least, most, capture.channels);
    }
}

static void choose_rate(snd_pcm_hw_params_t *setup, double asked, unsigned usual) {
    capture.rate = asked > 0 ? (unsigned)lround(fmin(asked, 1e9)) : usual;
    if (snd_pcm_hw_params_set_rate_near(capture.pcm, setup, &capture.rate, NULL) < 0 ||
        (asked > 0 && capture.rate != asked)) {
        refuse("it cannot capture at %g Hz; its nearest rate is %u Hz", asked, capture.rate);
    }
}

static const struct known_device *open_device(void) {
    silence_alsa();
    int error = snd_pcm_open(&capture.pcm, capture.name, SND_PCM_STREAM_CAPTURE, SND_PCM_NONBLOCK);
    if (error == -EBUSY) {
        refuse("it is busy. A sound server, such as PulseAudio or PipeWire, or another program "
               "holds it: end that program, or " DEVICE_ITSELF_ADVICE);
    }
    if (error < 0) {
        refuse("%s; 'tyto devices' lists those that there are",
               error == -ENOENT ? "there is no such device" : snd_strerror(error));
    }
    capture.watch.server = sound_server_of(capture.pcm);
    snd_pcm_info_t *info = NULL;
    snd_pcm_info_alloca(&info);
    return recognise_device(
        capture.name, snd_pcm_info(capture.pcm, info) == 0 ? snd_pcm_info_get_card(info) : -1);
}

void capture_open(tyto_context *context, tyto_input *input, tyto_array_options *array) {
    capture.name = input->path;
    const struct known_device *known = open_device();
    if (!array->name && known) {
        array->name = known->preset;
    }
    if (!array->name && known) {
        refuse("two boards have this name, so give %s", known->choices);
    }
    if (!array->name && capture.watch.server) {
        refuse("it is the sound server %s, which does not say what its source is: give --array. To "
               "reach the array itself, " DEVICE_ITSELF_ADVICE,
               capture.watch.server);
    }
    if (!array->name) {
        refuse("tyto does not know this device, so give its --array");
    }
    int needed = 0;
    if (tyto_array_channels(context, array, &needed) != TYTO_OK) {
        refuse("%s", tyto_context_error(context));
    }
    snd_pcm_hw_params_t *setup = NULL;
    snd_pcm_hw_params_alloca(&setup);
    if (snd_pcm_hw_params_any(capture.pcm, setup) < 0 ||
        snd_pcm_hw_params_set_access(capture.pcm, setup, SND_PCM_ACCESS_RW_INTERLEAVED) < 0) {
        refuse("it gives no interleaved samples; try plughw in place of hw");
    }
    choose_format(setup, input->raw);
    choose_channels(setup, input->channels, known ? known->channels : (unsigned)needed);
    choose_rate(setup, input->rate_hz, known ? known->rate_hz : USUAL_RATE);
    snd_pcm_hw_params_set_period_time_near(capture.pcm, setup, &(unsigned){PERIOD_US}, NULL);
    snd_pcm_hw_params_set_buffer_time_near(capture.pcm, setup, &(unsigned){BUFFER_US}, NULL);
    int error = snd_pcm_hw_params(capture.pcm, setup);
    if (error < 0) {
        refuse("%s", snd_strerror(error));
    }
    capture.period = (int)ceil(1e-6 * PERIOD_US * capture.rate);
    capture.capacity = (int64_t)(QUEUE_SECONDS * capture.rate);
    capture.raw = calloc((size_t)capture.period * capture.channels, WIDEST_SAMPLE_BYTES);
    capture.queue = calloc(capture.capacity * capture.channels, sizeof *capture.queue);
    if (!capture.raw || !capture.queue) {
        refuse("out of memory");
    }
    fprintf(stderr, "tyto: capturing %u channels of %s at %u Hz from %s, as %s\n", capture.channels,
            snd_pcm_format_name(capture.format), capture.rate, capture.name, array->name);
    if (capture.watch.server) {
        begin_watch(&capture.watch, capture.name, (int)capture.channels, capture.rate);
    }
    *input = (tyto_input){.path = capture.name,
                          .rate_hz = capture.rate,
                          .channels = (int)capture.channels,
                          .read = read_captured};
}

bool capture_close(void) {
    if (!capture.pcm) {
        return true;
    }
    pthread_mutex_lock(&capture.lock);
    capture.is_closing = true;
    pthread_cond_broadcast(&capture.changed);
    pthread_mutex_unlock(&capture.lock);
    if (capture.has_begun) {
        pthread_join(capture.thread, NULL);
    }
    snd_pcm_close(capture.pcm);
    snd_config_update_free_global();
    free(capture.raw);
    free(capture.queue);
    if (capture.overruns > 0) {
        fprintf(
            stderr,
            "tyto: warning: %s had %d overrun%s, and silence stands for the %.2f s that are lost\n",
            capture.name, capture.overruns, capture.overruns == 1 ? "" : "s",
            (double)capture.lost / capture.rate);
    }
    if (capture.error < 0) {
        fprintf(stderr, "tyto: %s was lost after %.1f s: %s\n", capture.name,
                (double)capture.written / capture.rate, snd_strerror(capture.error));
    }
    if (capture.watch.is_mixed_up) {
        report_mixing(&capture.watch, (double)capture.written / capture.rate);
    }
    return capture.error == 0 && !capture.watch.is_mixed_up;
}
