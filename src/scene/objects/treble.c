#include "scene/objects/treble.h"

#include "dsp/linalg.h"
#include "scene/objects/tuning.h"
#include "scene/recognise/tuning.h"
#include "scene/spatial_kernels.h"

/* The lattice is fine enough for the narrow lobes of 20 cm at 16 kHz. The search takes only the
 * strongest bins, and ends at the limit of hearing, above which converters put their own noise. */
enum { SEARCHED_DIRECTIONS = 3000, SEARCHED_BINS = 32, SEARCHED_BANDS = 24 };
enum { TERMS = MAX_STEERED_CHANNELS * MAX_STEERED_CHANNELS };

struct treble {
    struct tape *tape;
    const struct stem_maker *maker;
    const struct receiver *receiver;
    struct channel_spectra spectra;
    int hops;     /* of a treble mask */
    float *power; /* [TREBLE_BANDS][hops]: of the cells that stand out and are no source's yet */
};

static int band_of(const struct treble *t, int bin) {
    return subband_of_bin(&t->maker->stft, t->maker->rate, bin) - SUBBANDS;
}

static double frequency_of(const struct treble *t, int bin) {
    return bin * t->maker->rate / t->maker->stft.size;
}

static double complex value_at(const struct treble *t, int bin, int channel, int hop) {
    const float *at = bin_of(&t->spectra, bin) + 2 * channel * t->spectra.stride + hop;
    return CMPLX(at[0], at[t->spectra.stride]);
}

static double sum_of(const float *values, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++) {
        sum += values[i];
    }
    return sum;
}

/* What the model hears fades towards 8 kHz, so a cell that is far louder than the octave below is
 * another sound. Gives the energy of the whole spectrum. */
static double find_prominent_cells(struct treble *t) {
    int hops = min_int(t->hops, t->spectra.frames), heard_bins = 0, bins[TREBLE_BANDS] = {0};
    float *below = tape_zeros(t->tape, t->hops), *own = TAPE_NEW(t->tape, float, t->spectra.stride);
    double energy = 0;
    for (int bin = 1; bin < t->spectra.bins; bin++) {
        int band = band_of(t, bin);
        spatial_kernels()->power(2, t->spectra.stride, bin_of(&t->spectra, bin), own);
        energy += sum_of(own, hops);
        if (band >= 0 && band < SEARCHED_BANDS) {
            row_kernels()->add(hops, own, t->power + band * t->hops);
            bins[band]++;
        } else if (band < 0 && bin > STFT_BINS / 2) {
            row_kernels()->add(hops, own, below);
            heard_bins++;
        }
    }
    for (int cell = 0; cell < TREBLE_BANDS * t->hops; cell++) {
        int band = cell / t->hops, hop = cell % t->hops;
        if (t->power[cell] * (double)heard_bins <= TREBLE_PROMINENCE * bins[band] * below[hop]) {
            t->power[cell] = 0;
        }
    }
    return energy;
}

/* Writes covariance[channels][channels] of a bin's prominent cells, and gives its trace. */
static double covariance_of(const struct treble *t, int bin, double complex *covariance) {
    int m = t->spectra.channels, band = band_of(t, bin);
    double trace = 0;
    memset(covariance, 0, sizeof *covariance * m * m);
    for (int hop = 0; band >= 0 && hop < min_int(t->hops, t->spectra.frames); hop++) {
        for (int i = 0; i < m && t->power[band * t->hops + hop] > 0; i++) {
            trace += norm2(value_at(t, bin, i, hop));
            for (int j = 0; j < m; j++) {
                covariance[i * m + j] += value_at(t, bin, i, hop) * conj(value_at(t, bin, j, hop));
            }
        }
    }
    return trace;
}

/* The power of a beam with this steering vector. */
static double steered_power(int m, const double complex *steering,
                            const double complex *covariance) {
    double power = 0, length = 1e-30;
    for (int i = 0; i < m; i++) {
        length += norm2(steering[i]);
        for (int j = 0; j < m; j++) {
            power += creal(conj(steering[i]) * covariance[i * m + j] * steering[j]);
        }
    }
    return power / length;
}

/* Whether a beam has much more of the power than it would of a diffuse field's. */
static bool is_directional(int m, double steered, double whole) {
    return steered * m > whole * (1 + (m - 1) * TREBLE_DIRECTNESS);
}

/* Writes the direction from which most of the prominent cells' power comes, and gives that share.
 */
static double steer(const struct treble *t, const struct receiver *receiver, tyto_point *found) {
    struct tape_mark mark = t->tape->top;
    int m = t->spectra.channels, best = 0;
    double complex covariance[TERMS],
        *steering = TAPE_NEW(t->tape, double complex, (SEARCHED_DIRECTIONS * m));
    tyto_point *direction = TAPE_NEW(t->tape, tyto_point, SEARCHED_DIRECTIONS);
    double *map = TAPE_NEW(t->tape, double, SEARCHED_DIRECTIONS), whole = 0;
    double *energy = TAPE_NEW(t->tape, double, t->spectra.bins);
    for (int d = 0; d < SEARCHED_DIRECTIONS; d++) {
        direction[d] = fold_direction(receiver, lattice_direction(d, SEARCHED_DIRECTIONS));
        map[d] = 0;
    }
    for (int bin = 0; bin < t->spectra.bins; bin++) {
        energy[bin] = covariance_of(t, bin, covariance);
    }
    for (int searched = 0; searched < SEARCHED_BINS; searched++) {
        int strongest = 0;
        for (int bin = 1; bin < t->spectra.bins; bin++) {
            if (energy[bin] > energy[strongest]) {
                strongest = bin;
            }
        }
        energy[strongest] = 0;
        whole += covariance_of(t, strongest, covariance);
        plane_wave_responses(receiver, frequency_of(t, strongest), direction, SEARCHED_DIRECTIONS,
                             steering);
        for (int d = 0; d < SEARCHED_DIRECTIONS; d++) {
            map[d] += steered_power(m, steering + d * m, covariance);
        }
    }
    for (int d = 1; d < SEARCHED_DIRECTIONS; d++) {
        if (map[d] > map[best]) {
            best = d;
        }
    }
    *found = direction[best];
    double share = map[best] / whole;
    t->tape->top = mark;
    return share;
}

/* False unless the cells come from one direction. Sound that the model does not hear has not told
 * whether the array is open or rigid, so both are tried. */
static bool locate_treble(struct treble *t, const struct front_end *front_end, tyto_point *found) {
    double most = 0;
    for (int i = 0; i < front_end->baffles; i++) {
        tyto_point direction;
        double share = steer(t, &front_end->manifold[i]->receiver, &direction);
        if (share > most) {
            most = share;
            *found = direction;
            t->receiver = &front_end->manifold[i]->receiver;
        }
    }
    return is_directional(t->spectra.channels, most, 1);
}

/* Takes the prominent cells that come from the direction, and gives their power. */
static float *take_cells(const struct treble *t, tyto_point direction) {
    int m = t->spectra.channels, cells = TREBLE_BANDS * t->hops;
    float *taken = tape_zeros(t->tape, cells), *steered = tape_zeros(t->tape, cells),
          *whole = tape_zeros(t->tape, cells);
    for (int bin = STFT_BINS; bin < t->spectra.bins; bin++) {
        double complex steering[MAX_STEERED_CHANNELS];
        plane_wave_responses(t->receiver, frequency_of(t, bin), &direction, 1, steering);
        int band = band_of(t, bin);
        for (int hop = 0; band >= 0 && hop < min_int(t->hops, t->spectra.frames); hop++) {
            double complex beam = 0;
            double length = 1e-30;
            for (int i = 0; i < m; i++) {
                beam += conj(steering[i]) * value_at(t, bin, i, hop);
                length += norm2(steering[i]);
                whole[band * t->hops + hop] += (float)norm2(value_at(t, bin, i, hop));
            }
            steered[band * t->hops + hop] += (float)(norm2(beam) / length);
        }
    }
    for (int cell = 0; cell < cells; cell++) {
        if (is_directional(m, steered[cell], whole[cell])) {
            taken[cell] = t->power[cell];
            t->power[cell] = 0;
        }
    }
    return taken;
}

/* It is of no class that the model knows, and least of all speech. */
static float *unknown_class(struct tape *tape, const struct scene_model *model) {
    float *logits = tape_zeros(tape, model->design.classes);
    for (int i = 0; i < model->design.classes; i++) {
        const char *name = model->class_name[i];
        logits[i] =
            (float)SUREST_PRESENCE * (float)((strcmp(name, OTHER_CLASS) == 0) - is_speech(name));
    }
    return logits;
}

/* `taken` becomes its treble mask. */
static struct inferred_object make_fragment(const struct treble *t, const struct scene_model *model,
                                            int frames, tyto_point direction, float *taken) {
    struct inferred_object object = new_fragment(t->tape, frames);
    float *energy = tape_zeros(t->tape, frames), loudest = 0;
    for (int cell = 0; cell < TREBLE_BANDS * t->hops; cell++) {
        int frame = min_int(cell % t->hops * STFT_HOP / FRAME_SAMPLES, frames - 1);
        energy[frame] += taken[cell];
        loudest = fmaxf(loudest, energy[frame]);
        taken[cell] = taken[cell] > 0;
    }
    for (int frame = 0; frame < frames; frame++) {
        object.active[frame] = energy[frame] >= PAUSE_SHARE * loudest;
        object.direction[frame] = direction;
    }
    object.presence = SUREST_PRESENCE;
    object.mask = tape_zeros(t->tape, count_cells(frames));
    object.treble = taken;
    object.description = (struct description){.power = loudest * FRAME_RATE / t->maker->rate,
                                              .clarity = 1,
                                              .class_logits = unknown_class(t->tape, model)};
    return object;
}

/* Whether the model has heard a source in that direction at the time, such as a talker whose
 * sibilants these are. Its own mask goes on above 8 kHz. */
static bool is_known(const struct inference *inference, const struct inferred_object *object) {
    for (int i = 0; i < inference->objects; i++) {
        const struct inferred_object *other = &inference->object[i];
        for (int frame = 0; frame < inference->frames && other->presence > 0; frame++) {
            if (object->active[frame] && other->active[frame] &&
                angle_deg(object->direction[frame], other->direction[frame]) < ANCHOR_DEG) {
                return true;
            }
        }
    }
    return false;
}

static void transform(struct treble *t, const float *input, size_t stride, int frames,
                      int channels) {
    size_t samples = (size_t)(frames * t->maker->rate / FRAME_RATE);
    float *heard = TAPE_NEW(t->tape, float, (channels * samples));
    for (int i = 0; i < channels; i++) {
        for (size_t at = 0; at < samples; at++) {
            heard[i * samples + at] =
                t->maker->heard.gain[i] * input[t->maker->heard.channel[i] * stride + at];
        }
    }
    t->spectra = transform_channels(t->tape, &t->maker->stft, heard, channels, (int)samples);
}

void find_treble(struct tape *tape, const struct front_end *front_end, const struct priors *priors,
                 const struct stem_maker *maker, const float *input, size_t stride, int first_frame,
                 struct inference *inference) {
    if (maker->rate <= SCENE_RATE || front_end->baffles == 0) {
        return;
    }
    struct treble t = {
        .tape = tape, .maker = maker, .hops = count_steps(inference->frames) * STEP_HOPS};
    int cells = TREBLE_BANDS * t.hops;
    t.power = tape_zeros(tape, cells);
    /* Most chunks have no such sound, which one channel shows. */
    struct tape_mark mark = tape->top;
    transform(&t, input, stride, inference->frames, 1);
    double least = PAUSE_SHARE * find_prominent_cells(&t);
    tape->top = mark;
    if (sum_of(t.power, cells) <= least) {
        return;
    }
    transform(&t, input, stride, inference->frames, maker->heard.count);
    for (tyto_point direction = {0}; inference->objects < MAX_SLOTS &&
                                     sum_of(t.power, cells) > least &&
                                     locate_treble(&t, front_end, &direction);) {
        float *taken = take_cells(&t, direction);
        if (sum_of(taken, cells) <= least) {
            return;
        }
        struct inferred_object object =
            make_fragment(&t, front_end->model, inference->frames, direction, taken);
        object.track = MAX_SLOTS + inference->objects;
        place_in_room(priors, first_frame, inference->frames, &object);
        if (!is_known(inference, &object)) {
            inference->object[inference->objects++] = object;
        }
    }
}
