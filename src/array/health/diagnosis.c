#include "array/health/diagnosis.h"

#include "array/health/geometry_fit.h"
#include "array/health/prediction.h"
#include "base/sorting.h"
#include "dsp/linalg.h"

/* A copy of a channel differs from it by at most this share of its power. */
#define SAME_WITHIN 1e-6

struct examination {
    struct survey survey;
    struct diagnosis *diagnosis;
    int channels;
    double total[MAX_CHANNELS]; /* each one's power */
    bool usable[MAX_CHANNELS];
    double factor[MAX_CHANNELS]; /* 0 unless it is trusted */
    int group[MAX_CHANNELS];     /* from 1 */
};

double correction_factor(const tyto_channel_health *health) {
    bool correctable = health->fault == TYTO_FAULT_NONE || health->fault == TYTO_FAULT_INVERTED ||
                       health->fault == TYTO_FAULT_GAIN;
    return !correctable
               ? 0
               : (health->fault == TYTO_FAULT_INVERTED ? -1 : 1) * pow(10, -health->gain_db / 20);
}

static bool are_same(const struct examination *e, int a, int b) {
    const struct field_sample *sample = e->survey.sample;
    if (!(fabs(e->total[a] - e->total[b]) < 1e-3 * e->total[a])) {
        return false;
    }
    double difference = e->total[a] + e->total[b];
    for (int bin = 0; bin < sample->bins; bin++) {
        difference -= 2 * sample_real_cross(sample, bin, a, b);
    }
    return difference < SAME_WITHIN * e->total[a];
}

/* In a simulation without noise, microphones that lie alike towards the source are the same by
 * right. There the channels have nothing of their own. */
static bool is_noiseless(const struct examination *e, int a) {
    const struct survey *s = &e->survey;
    int twins = 0, coherent = 0;
    for (int b = 0; b < e->channels; b++) {
        double shared = 0;
        for (int bin = 0; bin < s->sample->bins; bin++) {
            double other = survey_power(s, bin, b);
            shared += other > 0 ? norm2(sample_cross(s->sample, bin, a, b)) / other : 0;
        }
        twins += are_same(e, a, b);
        coherent += shared > 0.9995 * e->total[a];
    }
    return coherent > twins || twins == e->channels;
}

static int find_broken(struct examination *e) {
    tyto_channel_health *health = e->diagnosis->health;
    int usable = 0;
    bool any_sound = quantile(e->total, e->channels, 1) > 0;
    for (int a = 0; a < e->channels; a++) {
        if (health[a].fault == TYTO_FAULT_NONE && any_sound && !(e->total[a] > 0)) {
            health[a].fault = TYTO_FAULT_DEAD;
        }
        for (int b = 0; b < e->channels && health[a].fault == TYTO_FAULT_NONE; b++) {
            if (a != b && are_same(e, a, b) && !is_noiseless(e, a)) {
                health[a].fault = TYTO_FAULT_DUPLICATED;
                health[a].other = health[b].channel;
            }
        }
        e->usable[a] = health[a].fault == TYTO_FAULT_NONE && any_sound;
        usable += e->usable[a];
    }
    return usable;
}

/* With no sound to compare, only a vast difference of the noise tells. */
static void find_faint(const struct examination *e) {
    double usual = quantile(e->total, e->channels, 0.5);
    for (int i = 0; i < e->channels; i++) {
        if (e->usable[i] && e->total[i] < usual * pow(10, -MOST_CORRECTED_DB / 10)) {
            e->diagnosis->health[i].fault = TYTO_FAULT_DEAD;
        }
    }
}

static void trust_group(struct examination *e, int group) {
    for (int i = 0; i < e->channels; i++) {
        e->factor[i] = e->usable[i] && e->group[i] == group;
    }
}

static bool neighbours_agree(const struct examination *e) {
    const struct survey *s = &e->survey;
    double one[MAX_CHANNELS] = {0};
    for (int a = 0; a < e->channels; a++) {
        for (int i = 0; e->usable[a] && i < min_int(LINKS + 1, s->nearest_count); i++) {
            one[s->nearest[a][i]] = 1;
            bool misfit = is_misfit(fit_channel(s, a, one, 1));
            one[s->nearest[a][i]] = 0;
            if (misfit) {
                return false;
            }
        }
    }
    return true;
}

/* Neighbours differ across a null too, but then each lies between the others. */
static bool is_smooth(const struct examination *e) {
    double sum = 0;
    int told = 0;
    for (int i = 0; i < e->channels; i++) {
        if (!e->usable[i]) {
            continue;
        }
        struct channel_fit fit = fit_channel(&e->survey, i, e->factor, PREDICTORS);
        if (is_misfit(fit) || fit.residual > 3 * SMOOTH_RESIDUAL) {
            return false;
        }
        told += !isnan(fit.residual);
        sum += fmax(fit.residual, 0);
    }
    return told > PREDICTORS && sum < 0.5 * SMOOTH_RESIDUAL * told;
}

static bool borders_on_trusted(const struct examination *e, int channel, int reach) {
    for (int i = 0; i < min_int(reach, e->survey.nearest_count); i++) {
        if (e->factor[e->survey.nearest[channel][i]] != 0) {
            return true;
        }
    }
    return false;
}

/* Takes in every channel that the group predicts, the nearest first. Gives its size. */
static int grow_group(struct examination *e, int group, bool takes_from_others) {
    int size = 0;
    trust_group(e, group);
    for (int reach = 2; reach <= NEAREST;) {
        bool grown = false;
        for (int i = 0; i < e->channels; i++) {
            bool is_free = e->group[i] == 0 || (takes_from_others && e->group[i] != group);
            if (e->usable[i] && is_free && borders_on_trusted(e, i, reach)) {
                struct channel_fit fit = fit_channel(&e->survey, i, e->factor, PREDICTORS);
                if (!is_misfit(fit) && fit.agreement > MEMBER_AGREEMENT) {
                    e->group[i] = group;
                    e->factor[i] = 1;
                    grown = true;
                }
            }
        }
        reach *= grown ? 1 : 2;
    }
    for (int i = 0; i < e->channels; i++) {
        size += e->group[i] == group;
    }
    return size;
}

/* Whether the channel shares the sound with a trusted neighbour, in most of its bins. */
static bool shares_sound(const struct examination *e, int channel) {
    for (int i = 0, seen = 0; i < e->survey.nearest_count && seen < LINKS; i++) {
        int other = e->survey.nearest[channel][i];
        if (e->factor[other] != 0) {
            if (survey_link(&e->survey, channel, other).coherence > LEAST_AGREEMENT) {
                return true;
            }
            seen++;
        }
    }
    return false;
}

static tyto_channel_health name_fault(const struct examination *e, int channel,
                                      struct channel_fit fit, int group_size) {
    tyto_channel_health health = {.delay_s = fit.delay_s};
    bool off_level = fabs(fit.level_db) > MOST_MISMATCH_DB,
         inverted = fit.agreement < -LEAST_AGREEMENT;
    if (!is_misfit(fit)) {
        return (tyto_channel_health){0};
    }
    if (!isnan(fit.delay_s)) {
        health.fault = TYTO_FAULT_LATE;
    } else if (fit.level_db < -MOST_CORRECTED_DB) {
        health.fault = TYTO_FAULT_DEAD;
    } else if (fabs(fit.agreement) < LEAST_AGREEMENT) {
        health.fault = group_size > 1                     ? TYTO_FAULT_LATE
                       : fit.level_db < -MOST_MISMATCH_DB ? TYTO_FAULT_DEAD
                       : shares_sound(e, channel) && fit.level_db > MOST_MISMATCH_DB / 2
                           ? TYTO_FAULT_NOISY
                       : shares_sound(e, channel) ? TYTO_FAULT_MISFIT
                                                  : TYTO_FAULT_NOISE_ONLY;
    } else {
        double above_db = level_above_smooth_db(&e->survey, channel, e->factor);
        bool flat = !(fabs(above_db - fit.level_db) > MOST_MISMATCH_DB) ||
                    above_db * fit.level_db > square(MOST_MISMATCH_DB);
        health.fault = off_level && !flat ? TYTO_FAULT_MISFIT
                       : inverted         ? TYTO_FAULT_INVERTED
                                          : TYTO_FAULT_GAIN;
        health.gain_db = off_level && flat ? fit.level_db : 0;
    }
    return health;
}

static void record_fault(struct examination *e, int channel, tyto_channel_health found) {
    tyto_channel_health *health = &e->diagnosis->health[channel];
    health->fault = found.fault;
    health->gain_db = found.gain_db;
    health->delay_s = found.fault == TYTO_FAULT_LATE ? found.delay_s : 0;
}

static double median_of_known(const double *values, int count, int least) {
    double known[MAX_CHANNELS];
    int kept = 0;
    for (int i = 0; i < count; i++) {
        known[kept] = values[i];
        kept += !isnan(values[i]);
    }
    return kept >= least ? quantile(known, kept, 0.5) : NAN;
}

/* Round a null, the sound is faint, and changes its sign and its level within a spacing. */
static bool is_excused(const struct survey *survey, struct channel_fit fit, double depth_db) {
    return shows_nulls(survey) && depth_db > VALLEY_DB &&
           !(fit.level_db > depth_db + MOST_MISMATCH_DB / 2) &&
           (isnan(fit.delay_s) || fit.level_db < -MOST_MISMATCH_DB / 2);
}

/* A group is judged where it meets the trusted channels, and joins them if it agrees there. Gives
 * its size. */
static int judge_group(struct examination *e, int group, tyto_channel_health *found) {
    double level[MAX_CHANNELS], agreement[MAX_CHANNELS], delay[MAX_CHANNELS], depth[MAX_CHANNELS];
    int size = 0, count = 0, member = 0;
    for (int i = 0; i < e->channels; i++) {
        size += e->group[i] == group;
    }
    for (int reach = LINKS; count == 0 && reach < 2 * NEAREST; reach *= 2) {
        for (int i = 0; i < e->channels; i++) {
            if (e->group[i] == group && borders_on_trusted(e, i, reach)) {
                struct channel_fit fit = fit_channel(&e->survey, i, e->factor, PREDICTORS);
                level[count] = fit.level_db;
                agreement[count] = fit.agreement;
                depth[count] = valley_depth_db(&e->survey, i, e->factor);
                delay[count++] = fit.delay_s;
                member = i;
            }
        }
    }
    struct channel_fit fit = {.level_db = median_of_known(level, count, 1),
                              .agreement = median_of_known(agreement, count, count / 2 + 1),
                              .delay_s = median_of_known(delay, count, count / 2 + 1)};
    if (!is_excused(&e->survey, fit, median_of_known(depth, count, 1))) {
        *found = name_fault(e, member, fit, size);
    }
    for (int i = 0; i < e->channels; i++) {
        if (e->group[i] == group) {
            record_fault(e, i, *found);
            e->factor[i] = !is_misfit(fit) && !isnan(fit.agreement);
        }
    }
    return size;
}

static void trust_corrected(struct examination *e) {
    for (int i = 0; i < e->channels; i++) {
        e->factor[i] = e->usable[i] ? correction_factor(&e->diagnosis->health[i]) : 0;
    }
}

/* The group that lies nearest to a trusted channel, of those that are still open; or 0. */
static int next_group(const struct examination *e, const bool *judged) {
    int next = 0;
    double least = INFINITY;
    for (int i = 0; i < e->channels; i++) {
        for (int j = 0; j < e->channels && e->usable[i] && !judged[e->group[i]]; j++) {
            if (e->factor[j] != 0 && survey_spacing(&e->survey, i, j) < least) {
                least = survey_spacing(&e->survey, i, j);
                next = e->group[i];
            }
        }
    }
    return next;
}

/* The largest group of channels that predict each other is taken to be right; of two, the first. */
static void judge_groups(struct examination *e) {
    int groups = 0, trusted = 0, most = 0;
    for (int i = 0; i < e->channels; i++) {
        if (e->usable[i] && e->group[i] == 0) {
            groups++;
            e->group[i] = groups;
            int size = grow_group(e, groups, false);
            if (size > most) {
                trusted = groups;
            }
            most = max_int(most, size);
        }
    }
    most = grow_group(e, trusted, true);
    /* Over several spacings, a sign is ambiguous, so the groups are judged outwards. */
    bool judged[MAX_CHANNELS + 1] = {false};
    judged[trusted] = true;
    for (int group = next_group(e, judged); group > 0 && most > 1; group = next_group(e, judged)) {
        tyto_channel_health found = {0};
        int size = judge_group(e, group, &found);
        judged[group] = true;
        e->diagnosis->gain_tie |= 4 * size > 3 * most && found.gain_db != 0;
    }
    trust_corrected(e);
}

/* Faults one channel at a time, the worst first, since it makes its neighbours misfit too. */
static void judge_singly(struct examination *e) {
    for (int round = 0; 3 * round < e->channels; round++) {
        int worst = -1;
        double most = 0;
        struct channel_fit worst_fit;
        for (int i = 0; i < e->channels; i++) {
            if (!e->usable[i] || e->diagnosis->health[i].fault != TYTO_FAULT_NONE) {
                continue;
            }
            struct channel_fit fit = fit_channel(&e->survey, i, e->factor, PREDICTORS);
            double size =
                fmax(1 - fit.agreement, 0) + fmax(fabs(fit.level_db) / (2 * MOST_MISMATCH_DB), 0);
            if (is_misfit(fit) && size > most &&
                !is_excused(&e->survey, fit, valley_depth_db(&e->survey, i, e->factor))) {
                worst = i;
                most = size;
                worst_fit = fit;
            }
        }
        if (worst < 0) {
            return;
        }
        record_fault(e, worst, name_fault(e, worst, worst_fit, 1));
        trust_corrected(e);
    }
}

static void find_sensitivities(const struct examination *e) {
    const struct survey *s = &e->survey;
    double highest = EVEN_PHASE * s->speed / (2 * PI * geometry_aperture(s->array));
    double usual[MOST_SMOOTH_BINS], ratio[MAX_CHANNELS];
    int chosen[MOST_SMOOTH_BINS], count = 0;
    for (int i = 0; i < s->smooth_count; i++) {
        int bin = s->smooth[i], trusted = 0;
        for (int channel = 0; channel < e->channels; channel++) {
            ratio[trusted] = survey_power(s, bin, channel);
            trusted += fabs(e->factor[channel]) == 1;
        }
        if (s->sample->frequency[bin] < highest && s->coherence[bin] > EVEN_COHERENCE &&
            trusted > 0) {
            usual[count] = quantile(ratio, trusted, 0.5);
            chosen[count++] = bin;
        }
    }
    for (int channel = 0; channel < e->channels && count >= FEWEST_SMOOTH_BINS; channel++) {
        for (int i = 0; i < count; i++) {
            ratio[i] = survey_power(s, chosen[i], channel) / usual[i];
        }
        e->diagnosis->sensitivity_db[channel] =
            e->factor[channel] != 0 ? ratio_db(quantile(ratio, count, 0.5)) : NAN;
    }
}

static void test_field(struct examination *e) {
    e->diagnosis->has_sound = e->survey.sounding > 0;
    trust_corrected(e);
    if (e->survey.array->directional) {
        find_faint(e);
        return;
    }
    if (!e->diagnosis->has_sound) {
        find_faint(e);
    } else if (is_narrow(&e->survey)) {
        judge_singly(e);
    } else if (!neighbours_agree(e) && !is_smooth(e)) {
        judge_groups(e);
    }
    find_sensitivities(e);
    if (e->diagnosis->tests_geometry) {
        e->diagnosis->geometry_fit = fit_geometry(&e->survey, e->factor);
    }
}

bool diagnose(const struct field_sample *sample, const struct geometry *array, double speed,
              struct diagnosis *diagnosis) {
    struct arena arena = {0};
    struct examination *e = NEW(&arena, struct examination, 1);
    double *power = NEW(&arena, double, (size_t)sample->bins * sample->channels);
    diagnosis->has_sound = diagnosis->gain_tie = false;
    diagnosis->geometry_fit = NAN;
    for (int i = 0; i < sample->channels; i++) {
        diagnosis->sensitivity_db[i] = NAN;
    }
    if (!arena.failed) {
        e->diagnosis = diagnosis;
        e->channels = sample->channels;
        e->survey = (struct survey){
            .sample = sample, .array = array, .speed = speed, .usable = e->usable, .power = power};
        for (int i = 0; i < sample->bins * sample->channels; i++) {
            int channel = i % sample->channels;
            power[i] = fmax(sample_real_cross(sample, i / sample->channels, channel, channel), 0);
            e->total[channel] += power[i];
        }
        if (find_broken(e) >= 3 && point_distance(array->position[0], array->position[1]) > 0) {
            survey_sound(&arena, &e->survey);
            if (!arena.failed) {
                test_field(e);
            }
        }
    }
    bool done = !arena.failed;
    arena_release(&arena);
    return done;
}
