#include "run/csm.h"

#include "dsp/welch.h"
#include "input/bounds.h"
#include "input/excerpt.h"

enum { FRAMES_PER_READ = 4096 };

struct averaging {
    tyto_context *context;
    struct arena scratch;
    const tyto_csm_options *options;
    struct measurement measurement;
    struct wiring wiring;
    struct welch_settings settings;
};

static tyto_status choose_channels(struct averaging *a) {
    const tyto_csm_options *options = a->options;
    int channels = a->measurement.channels;
    a->wiring.count = options->channel_count > 0 ? options->channel_count : channels;
    for (int i = 0; i < a->wiring.count; i++) {
        int channel = options->channel_count > 0 ? options->channels[i] : i;
        if (channel < 0 || channel >= channels) {
            return BAD_INPUT(a->context, "%s has no channel %d: its %d channels count from 0",
                             a->measurement.path, channel, channels);
        }
        a->wiring.channel[i] = channel;
    }
    return TYTO_OK;
}

static tyto_status choose_bins(struct averaging *a) {
    const tyto_csm_options *options = a->options;
    double rate = a->measurement.recording.rate;
    int usual = (int)clamp(exp2(round(log2(USUAL_BLOCK_SECONDS * rate))), MIN_BLOCK, MAX_BLOCK);
    int block = options->block > 0 ? options->block : usual, count = 0;
    int *bins = NEW(&a->scratch, int, block / 2 + 1);
    if (!bins) {
        return NO_MEMORY(a->context);
    }
    double low = options->range_hz[0], high = options->range_hz[1];
    for (int bin = 0; bin <= block / 2; bin++) {
        double hertz = bin * rate / block;
        if ((low == 0 && high == 0) || (hertz >= low && hertz <= high)) {
            bins[count++] = bin;
        }
    }
    if (count == 0) {
        return BAD_ARGUMENT(a->context,
                            "{@range_hz} holds none of the bins of %s, which lie %g Hz "
                            "apart up to %g Hz",
                            a->measurement.path, rate / block, rate / 2);
    }
    double gigabytes = count * square(a->wiring.count) * sizeof(double complex) / 1e9;
    if (gigabytes > LARGEST_MATRICES_GB) {
        return BAD_ARGUMENT(a->context,
                            "the matrices of %s would take %.0f GB, but the limit is %g; "
                            "give a shorter {@block} or a {@range_hz}",
                            a->measurement.path, gigabytes, LARGEST_MATRICES_GB);
    }
    a->settings = (struct welch_settings){.channels = a->wiring.count,
                                          .block = block,
                                          .hop = welch_hop(block, options->overlap_percent),
                                          .threads = a->context->threads,
                                          .rate = rate,
                                          .window = options->window,
                                          .bins = bins,
                                          .bin_count = count};
    return TYTO_OK;
}

static tyto_status push_samples(struct averaging *a, struct welch *welch, float *samples) {
    const struct recording *recording = &a->measurement.recording;
    double stop_s = a->options->stop_s > 0 ? a->options->stop_s : INFINITY;
    int64_t first = llround(fmin(a->options->start_s * recording->rate, (double)ENDLESS));
    int64_t end = llround(fmin(stop_s * recording->rate, (double)recording->frames)), at = first;
    for (int wanted = 0, got = 0; at < end && got == wanted; at += got) {
        wanted = (int)fmin(FRAMES_PER_READ, (double)(end - at));
        TRY(context_progress(a->context, "reading", (double)(at - first) / (double)(end - first)));
        TRY(read_samples(a->context, &a->measurement, &a->wiring, at, wanted, samples, &got));
        welch_push(welch, samples, got, a->measurement.channels, a->wiring.channel);
    }
    if (at - first < a->settings.block) {
        return BAD_INPUT(a->context, "%s has %lld samples to analyse, fewer than one block of %d",
                         a->measurement.path, (long long)(at - first), a->settings.block);
    }
    if (at < end && !recording->peek) {
        context_warn(a->context, "%s is cut off at %.3f s, and is read that far",
                     a->measurement.path, (double)at / recording->rate);
    }
    return TYTO_OK;
}

static tyto_status average(struct averaging *a, struct arena *arena, const tyto_input *input,
                           tyto_csm *result) {
    TRY(open_recording(a->context, &a->scratch, input, &a->measurement));
    TRY(choose_channels(a));
    TRY(choose_bins(a));
    struct csm csm;
    struct welch *welch = welch_create(&a->scratch, arena, &a->settings, &csm);
    float *samples = NEW(&a->scratch, float, FRAMES_PER_READ * a->measurement.channels);
    if (!welch || !samples) {
        return NO_MEMORY(a->context);
    }
    TRY(push_samples(a, welch, samples));
    welch_finish(welch, NULL);
    *result = (tyto_csm){.channels = csm.channels,
                         .bins = csm.bins,
                         .frequencies_hz = csm.frequency,
                         .matrices = (const double *)csm.matrix,
                         .snapshots = csm.snapshots,
                         .in_pascals = a->measurement.in_pascals};
    return TYTO_OK;
}

tyto_status average_recording(tyto_context *context, struct arena *arena, const tyto_input *input,
                              const tyto_csm_options *options, tyto_csm *csm) {
    struct averaging averaging = {.context = context, .options = options};
    tyto_status status = average(&averaging, arena, input, csm);
    arena_release(&averaging.scratch);
    return status;
}
