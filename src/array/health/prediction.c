#include "array/health/prediction.h"

#include "base/beam_kernels.h"
#include "base/sorting.h"
#include "dsp/linalg.h"

/* A plane wave predicts a channel if it explains this share of the neighbours' power. */
#define PLANE_WAVE_FIT 0.9
enum { FEWEST_FOR_SLOPE = 5, FEWEST_FOR_WAVE = 6, MOST_WAVE_STEPS = 12, FEWEST_WINDY_BINS = 3 };

struct neighbourhood {
    const struct survey *survey;
    int channel, count;
    int neighbour[PREDICTORS];
    double factor[PREDICTORS];
    tyto_point offset[PREDICTORS];
};

static struct neighbourhood gather(const struct survey *s, int channel, const double *factor,
                                   int most) {
    struct neighbourhood n = {.survey = s, .channel = channel};
    for (int i = 0; i < s->nearest_count && n.count < most; i++) {
        int other = s->nearest[channel][i];
        if (factor[other] != 0) {
            n.neighbour[n.count] = other;
            n.factor[n.count] = factor[other];
            n.offset[n.count] = point_minus(s->array->position[other], s->array->position[channel]);
            n.count++;
        }
    }
    return n;
}

static double neighbour_power(const struct neighbourhood *n, int bin, int i) {
    return square(n->factor[i]) * survey_power(n->survey, bin, n->neighbour[i]);
}

/* The prior is a diffuse field and, where the neighbours can show one, a slope such as a dipole's
 * null has. Gives the share of the power that the weights are expected to miss. */
static double krige(const struct neighbourhood *n, double frequency, double *weight) {
    double wavenumber = SPARE_PATH * 2 * PI * frequency / n->survey->speed;
    double slope = n->count >= FEWEST_FOR_SLOPE ? 0.3 / point_dot(n->offset[1], n->offset[1]) : 0;
    double matrix[PREDICTORS * PREDICTORS], shared[PREDICTORS], missed = 1 + OWN_ERROR;
    for (int i = 0; i < n->count; i++) {
        shared[i] = sinc(wavenumber * point_length(n->offset[i]));
        weight[i] = shared[i];
        for (int j = i; j < n->count; j++) {
            matrix[i * n->count + j] =
                sinc(wavenumber * point_distance(n->offset[i], n->offset[j])) +
                slope * point_dot(n->offset[i], n->offset[j]) + (i == j ? OWN_ERROR : 0);
        }
    }
    if (!eliminate(n->count, n->count, matrix, weight)) {
        return INFINITY;
    }
    back_substitute(n->count, n->count, matrix, weight);
    for (int i = 0; i < n->count; i++) {
        missed -= weight[i] * shared[i];
    }
    return missed;
}

struct bin_prediction {
    double own, around, predicted, cross; /* powers: the channel's, its neighbours', ... */
    double noise_gain;
};

static struct bin_prediction predict_bin(const struct neighbourhood *n, int bin,
                                         const double *weight) {
    const struct field_sample *sample = n->survey->sample;
    struct bin_prediction p = {.own = survey_power(n->survey, bin, n->channel)};
    double total = 0;
    for (int i = 0; i < n->count; i++) {
        double own = weight[i] * n->factor[i];
        total += fabs(weight[i]);
        p.around += fabs(weight[i]) * neighbour_power(n, bin, i);
        p.noise_gain += square(weight[i]);
        p.predicted += square(weight[i]) * neighbour_power(n, bin, i);
        p.cross += own * sample_real_cross(sample, bin, n->channel, n->neighbour[i]);
        for (int j = 0; j < i; j++) {
            p.predicted += 2 * own * weight[j] * n->factor[j] *
                           sample_real_cross(sample, bin, n->neighbour[i], n->neighbour[j]);
        }
    }
    p.around /= total;
    return p;
}

static struct channel_fit fit_smooth(const struct neighbourhood *n) {
    const struct survey *s = n->survey;
    double level[MOST_SMOOTH_BINS], residual[MOST_SMOOTH_BINS], agreement = 0, weights = 0;
    int count = 0, windy = 0;
    for (int i = 0; i < s->smooth_count; i++) {
        int bin = s->smooth[i];
        double weight[PREDICTORS], coherence = s->coherence[bin];
        if (coherence <= SMOOTH_COHERENCE) {
            continue;
        }
        double missed = krige(n, s->sample->frequency[bin], weight);
        if (missed > (is_narrow(s) ? 0.6 : 1) * MOST_UNCERTAINTY) {
            break;
        }
        struct bin_prediction p = predict_bin(n, bin, weight);
        if (!(p.around > 0 && p.predicted > 0)) {
            continue;
        }
        double error = p.own - 2 * p.cross + p.predicted - s->noise[bin] * (1 + p.noise_gain);
        /* On a steep slope, the level may lie anywhere from the neighbours' to the predicted one.
         */
        double slope = p.predicted / p.around, expected = p.around;
        if (n->count >= FEWEST_FOR_SLOPE && (slope > 2 || slope < 0.4 * square(coherence))) {
            expected = clamp(p.own, fmin(p.around, p.predicted), fmax(p.around, p.predicted));
        }
        /* In a null, neither the level nor the sign says anything. */
        bool in_null = p.predicted < 0.25 * p.around * square(coherence) && p.own < 0.6 * p.around;
        bool is_close = error < 0.1 * p.around && p.own < p.around && n->count > 1 &&
                        p.own > 0.5 * s->noise[bin];
        residual[count] = error / fmax(p.around, p.predicted);
        level[count++] = in_null || is_close ? 0 : ratio_db(p.own / expected);
        double correlation = p.own > 0 ? p.cross / sqrt(p.own * p.predicted) / coherence : 0;
        double sureness = square(square(coherence));
        agreement += sureness * (in_null || is_close ? 1 : clamp(correlation, -1, 1));
        weights += sureness;
        windy += windy == count - 1 && fabs(correlation) < LEAST_AGREEMENT &&
                 fabs(level[windy]) > MOST_MISMATCH_DB;
    }
    if (count == 0) {
        return (struct channel_fit){.level_db = NAN, .agreement = NAN, .residual = NAN};
    }
    /* Wind spoils only the lowest bins. */
    if (windy >= FEWEST_WINDY_BINS) {
        return (struct channel_fit){.level_db = quantile(level, windy, 0.5),
                                    .residual = quantile(residual, windy, 0.5)};
    }
    return (struct channel_fit){.level_db = quantile(level, count, 0.5),
                                .agreement = agreement / weights,
                                .residual = quantile(residual, count, 0.5)};
}

struct level_step {
    double step_db;   /* from the neighbours' median */
    double spread_db; /* among them */
};

static struct level_step step_of(const struct neighbourhood *n, const double *level_db) {
    double around[PREDICTORS];
    for (int i = 0; i < n->count; i++) {
        around[i] = level_db[n->neighbour[i]] + ratio_db(square(n->factor[i]));
    }
    return (struct level_step){.step_db = level_db[n->channel] - quantile(around, n->count, 0.5),
                               .spread_db =
                                   quantile(around, n->count, 1) - quantile(around, n->count, 0)};
}

double level_above_smooth_db(const struct survey *s, int channel, const double *factor) {
    struct neighbourhood n = gather(s, channel, factor, LINKS);
    double level_db[MAX_CHANNELS];
    survey_levels(s, s->smooth_count > 0 ? s->smooth[s->smooth_count - 1] + 1 : 0, level_db);
    return n.count > 0 ? step_of(&n, level_db).step_db : NAN;
}

double valley_depth_db(const struct survey *s, int channel, const double *factor) {
    struct neighbourhood n = gather(s, channel, factor, LINKS);
    double trusted[MAX_CHANNELS], lowest = INFINITY;
    int count = 0;
    for (int i = 0; i < s->sample->channels; i++) {
        trusted[count] = s->level_db[i] + ratio_db(square(factor[i]));
        count += factor[i] != 0;
    }
    for (int i = 0; i < n.count; i++) {
        lowest = fmin(lowest, s->level_db[n.neighbour[i]] + ratio_db(square(n.factor[i])));
    }
    return n.count > 0 ? quantile(trusted, count, 0.75) - lowest : 0;
}

/* The strongest wave in the neighbourhood, as its cross-spectra with the loudest neighbour show it.
 * Gives the channel's agreement with the plane wave that fits the neighbours, if one does. */
static double continue_wave(const struct neighbourhood *n, int bin) {
    const struct survey *s = n->survey;
    double wavelength = s->speed / s->sample->frequency[bin], energy = 0, best = 0;
    int steps = (int)ceil(6 * point_length(n->offset[n->count - 1]) / wavelength), loudest = 0;
    if (n->count < FEWEST_FOR_WAVE || steps > MOST_WAVE_STEPS) {
        return NAN;
    }
    for (int i = 1; i < n->count; i++) {
        if (neighbour_power(n, bin, i) > neighbour_power(n, bin, loudest)) {
            loudest = i;
        }
    }
    double complex wave[PREDICTORS], turn[PREDICTORS],
        predicted = 0, own = sample_cross(s->sample, bin, n->channel, n->neighbour[loudest]);
    double gain[PREDICTORS], length[PREDICTORS];
    for (int i = 0; i < n->count; i++) {
        wave[i] =
            n->factor[i] * sample_cross(s->sample, bin, n->neighbour[i], n->neighbour[loudest]);
        energy += norm2(wave[i]) / n->count;
        gain[i] = 1.0 / n->count;
    }
    for (int x = -steps; x <= steps; x++) {
        for (int y = -steps; y <= steps; y++) {
            if (x * x + y * y > steps * steps) {
                continue;
            }
            for (int i = 0; i < n->count; i++) {
                length[i] = (x * n->offset[i].x + y * n->offset[i].y) / steps;
            }
            beam_kernels()->phasors(n->count, length, gain, wavelength, turn);
            double complex sum = 0;
            for (int i = 0; i < n->count; i++) {
                sum += turn[i] * wave[i];
            }
            if (norm2(sum) > best) {
                predicted = sum;
            }
            best = fmax(best, norm2(sum));
        }
    }
    double along = creal(predicted * conj(own)) / sqrt(best * norm2(own));
    bool tells = best > PLANE_WAVE_FIT * energy && norm2(own) > energy / 2 && fabs(along) > 0.85;
    return tells ? along : NAN;
}

static int clearest_bin(const struct survey *s) {
    int clearest = -1;
    for (int bin = 0; bin < s->sample->bins; bin++) {
        if (s->coherence[bin] > 0.75 &&
            (clearest < 0 || s->coherence[bin] > 1.1 * s->coherence[clearest])) {
            clearest = bin;
        }
    }
    return clearest;
}

/* Where a link's sign is unclear the channel may fit, but is no witness for others. */
static double link_agreement(const struct survey *s, struct link link, double factor) {
    double high = fmaxf(link.positive, link.negative), size = fmin(high / s->usual_peak, 1);
    if (high < link.chance || fminf(link.positive, link.negative) > CLEAR_SIGN * high) {
        return fmin(size, MEMBER_AGREEMENT);
    }
    return copysign(size, factor * (link.positive - link.negative));
}

struct link_summary {
    double delay_s, agreement, coherence;
};

static struct link_summary sum_links(const struct neighbourhood *n) {
    const struct survey *s = n->survey;
    int count = min_int(n->count, LINKS), late = 0;
    double agreement[LINKS], delay[LINKS];
    struct link_summary sum = {0};
    for (int i = 0; i < count; i++) {
        struct link link = survey_link(s, n->channel, n->neighbour[i]);
        agreement[i] = link_agreement(s, link, n->factor[i]);
        sum.coherence = fmax(sum.coherence, link.coherence);
        /* Harmonics in a room have peaks at any lag. */
        if (link_is_late(link) && (s->usual_peak > 0 || link.beyond > 2 * CLEAR_PEAK)) {
            delay[late++] = link.lag_s;
        }
    }
    bool same_way = late > 0 && quantile(delay, late, 0) * quantile(delay, late, 1) > 0;
    /* A periodic sound peaks at other lags too, so one prompt link clears the channel. */
    bool prompt = s->usual_peak > 0 && quantile(agreement, count, 1) > MEMBER_AGREEMENT;
    sum.delay_s = 2 * late > count && same_way && !prompt ? quantile(delay, late, 0.5) : NAN;
    sum.agreement = s->usual_peak > 0 ? quantile(agreement, count, 0.5) : NAN;
    return sum;
}

/* Improves on what kriging could tell from the few long waves. */
static void fit_short_waves(const struct neighbourhood *n, struct link_summary links,
                            struct channel_fit *fit) {
    const struct survey *s = n->survey;
    struct level_step level = step_of(n, s->level_db);
    /* Unlike a gain, a null makes the neighbours differ too; and a tone may have one anywhere. */
    double leeway_db = level.spread_db + (is_narrow(s) ? MOST_MISMATCH_DB : 0);
    bool is_dead = level.step_db < -MOST_CORRECTED_DB && level.spread_db < 2 * MOST_MISMATCH_DB &&
                   !(fit->residual < SMOOTH_RESIDUAL);
    bool is_sloped = level.spread_db > 0.7 * MOST_MISMATCH_DB &&
                     (shows_nulls(s) || -level.step_db < level.spread_db + MOST_MISMATCH_DB / 2);
    bool may_be_null = level.step_db < 0 && !is_dead && (is_narrow(s) || is_sloped);
    bool is_faint = level.step_db < -MOST_MISMATCH_DB || level.spread_db > 2 * MOST_MISMATCH_DB;
    fit->level_db =
        may_be_null || (level.step_db > 0 && level.step_db < leeway_db) ? 0 : level.step_db;
    if (may_be_null && is_faint) {
        fit->agreement = NAN;
    } else if (s->usual_peak > 0) {
        fit->agreement = links.agreement;
    } else if (links.coherence < LEAST_COHERENCE) {
        fit->agreement = 0;
    } else if (isnan(fit->agreement) && clearest_bin(s) >= 0) {
        fit->agreement = continue_wave(n, clearest_bin(s));
    }
}

struct channel_fit fit_channel(const struct survey *s, int channel, const double *factor,
                               int most_neighbours) {
    struct neighbourhood n = gather(s, channel, factor, most_neighbours);
    if (n.count == 0 || s->sounding == 0) {
        return (struct channel_fit){
            .level_db = NAN, .agreement = NAN, .residual = NAN, .delay_s = NAN};
    }
    struct channel_fit fit = fit_smooth(&n);
    struct link_summary links = sum_links(&n);
    if (s->smooth_sounding < FEWEST_SMOOTH_BINS || (isnan(fit.agreement) && s->usual_peak > 0)) {
        fit_short_waves(&n, links, &fit);
    }
    /* A polarity holds at all frequencies, while coherent sources oppose each other only at some.
     */
    if (fit.agreement < LEAST_AGREEMENT && links.agreement > MEMBER_AGREEMENT &&
        fabs(fit.level_db) < MOST_MISMATCH_DB / 2) {
        fit.agreement = links.agreement;
    }
    fit.delay_s = links.delay_s;
    if (!isnan(links.delay_s)) {
        fit.agreement = 0;
    }
    return fit;
}
