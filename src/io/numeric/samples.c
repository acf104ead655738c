/* A recording in a file of arrays. */
#include "io/readers.h"

#include "io/numeric/choice.h"
#include "io/numeric/formats.h"
#include "io/numeric/rate.h"

/* Samples are converted this many values at a time. */
enum { PIECE_VALUES = 1 << 18 };
/* Integers of up to this many bytes count from full scale, and wider ones are taken as they are. */
enum { WIDEST_SCALED_BYTES = 4 };

struct numeric_recording {
    struct choice choice;
    int channels, time_axis;
    int64_t frames;
    double zero; /* the value of silence, which is not 0 for unsigned integers */
    double *piece;
};

/* Reads the channels of one variable into their places in `samples`. */
static tyto_status read_piece(const struct numeric_recording *r, const struct variable *variable,
                              int64_t first, int count, float *samples) {
    int64_t own = variable->size[!r->time_axis];
    struct box box = {.count = {own, own}};
    box.first[r->time_axis] = first;
    box.count[r->time_axis] = count;
    TRY(variable->read(variable->source, &box, r->piece));
    int64_t frame_step = r->time_axis == 0 ? own : 1, channel_step = r->time_axis == 0 ? 1 : count;
    for (int64_t frame = 0; frame < count; frame++) {
        for (int64_t channel = 0; channel < own; channel++) {
            samples[frame * r->channels + channel] =
                (float)(r->piece[frame * frame_step + channel * channel_step] - r->zero);
        }
    }
    return TYTO_OK;
}

static tyto_status read_frames(void *source, int64_t first, int count, float *samples, int *got) {
    const struct numeric_recording *r = source;
    *got = (int)clamp((double)(r->frames - first), 0, count);
    for (int done = 0, most = PIECE_VALUES / r->channels; done < *got; done += most) {
        for (int i = 0; i < r->choice.count; i++) {
            TRY(read_piece(r, r->choice.variable[i], first + done, min_int(most, *got - done),
                           samples + (size_t)done * r->channels + i));
        }
    }
    return TYTO_OK;
}

/* A tacho or a trigger beside the microphones has another unit. */
static bool is_mostly_in_pascals(const struct choice *choice) {
    int count = 0;
    for (int i = 0; i < choice->count; i++) {
        count += choice->variable[i]->in_pascals;
    }
    return 2 * count > choice->count;
}

tyto_status numeric_open(tyto_context *context, struct arena *arena, const tyto_input *input,
                         enum file_family family, struct measurement *measurement) {
    struct variable_list list;
    struct numeric_recording r = {.piece = NEW(arena, double, PIECE_VALUES)};
    TRY(list_variables(context, arena, input->path, family, &list));
    TRY(choose_samples(&list, family == FILE_NUMPY ? NULL : input->variable, &r.choice));
    const struct variable *first = r.choice.variable[0];
    r.time_axis =
        first->size[0] == first->size[1] ? first->by_columns : first->size[1] > first->size[0];
    r.frames = first->size[r.time_axis];
    int64_t channels = r.choice.count * first->size[!r.time_axis];
    if (channels > MAX_CHANNELS) {
        return BAD_INPUT(context, "%s: %.60s has %lld channels; 1 to %d are possible", list.path,
                         first->name, (long long)channels, MAX_CHANNELS);
    }
    double rate = 0;
    tyto_status status = find_rate(&list, first, &rate);
    if (status != TYTO_OK && (status != TYTO_BAD_INPUT || input->rate_hz == 0)) {
        return status;
    }
    /* Python's own integers have 64 bits, which says nothing of a converter's range. */
    bool is_scaled = first->type.kind != NUMBER_FLOAT && first->type.bytes <= WIDEST_SCALED_BYTES;
    double full_scale = is_scaled ? exp2(8 * first->type.bytes - 1) : 1;
    r.zero = is_scaled && first->type.kind == NUMBER_UNSIGNED ? full_scale : 0;
    r.channels = measurement->channels = (int)channels;
    measurement->in_pascals = is_mostly_in_pascals(&r.choice);
    measurement->may_be_volts = first->type.kind == NUMBER_FLOAT && !measurement->in_pascals;
    measurement->recording = (struct recording){.rate = status == TYTO_OK ? rate : 0,
                                                .frames = r.frames,
                                                .full_scale = full_scale,
                                                .read = read_frames,
                                                .source = COPY(arena, &r, 1),
                                                .rewinds = true};
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}
