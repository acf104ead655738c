#include "io/numeric/rate.h"

#include "io/headings.h"

#include <math.h>
#include <string.h>

/* A time step that was stored as a float may be off by this share. */
#define SINGLE_PRECISION 1e-7
/* A row that is missing puts some time at least half a step off, and rounding must not. */
#define MOST_JITTER_STEPS 0.45

#define TIME_WORDS WORDS("time", "times", "t", "timestamp", "zeit", "temps", "elapsed", "vector")

static bool is_one_of(const char *word, const char *const *words) {
    while (*words && strcmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

/* The name in lower case, without blanks, marks or a unit of hertz. */
static const char *plain_name(const char *name, char plain[UNIT_SIZE]) {
    heading_unit(name, WORDS("hz"), plain);
    size_t kept = 0;
    for (const char *at = plain; *at; at++) {
        if (*at != '"') {
            plain[kept++] = *at;
        }
    }
    plain[kept >= 2 && strncmp(plain + kept - 2, "hz", 2) == 0 ? kept - 2 : kept] = '\0';
    return plain;
}

static bool names_step(const char *name) {
    char plain[UNIT_SIZE];
    return is_one_of(plain_name(name, plain),
                     WORDS("dt", "deltat", "sampleinterval", "samplinginterval", "wfincrement"));
}

bool names_rate(const char *name) {
    char plain[UNIT_SIZE];
    return names_step(name) ||
           is_one_of(plain_name(name, plain),
                     WORDS("fs", "sr", "rate", "srate", "fsample", "fsamp", "samplerate",
                           "samplingrate", "samprate", "samplefreq", "samplingfreq", "sampfreq",
                           "samplefrequency", "samplingfrequency", "abtastrate"));
}

double seconds_of(const char *unit) {
    return is_one_of(unit, WORDS("s", "sec", "secs", "second", "seconds")) ? 1
           : is_one_of(unit, WORDS("ms", "msec", "milliseconds"))          ? 1e-3
           : is_one_of(unit, WORDS("us", "µs", "μs", "microseconds"))      ? 1e-6
           : is_one_of(unit, WORDS("ns", "nanoseconds"))                   ? 1e-9
                                                                           : 0;
}

bool names_times(const char *name) {
    char unit[UNIT_SIZE];
    heading_unit(name, TIME_WORDS, unit);
    return seconds_of(unit) > 0 ? strcmp(name, "s") != 0
                                : unit[0] == '\0' && heading_has_any(name, TIME_WORDS) &&
                                      strcmp(name, "vector") != 0;
}

double rate_of_step(double step_s, double precision) {
    double rate = step_s > 0 ? 1 / step_s : 0;
    return fabs(rate - round(rate)) <= precision * rate ? round(rate) : rate;
}

double rate_of_times(const double *times, int64_t count, double unit_s, int64_t *uneven) {
    double span = times[count - 1] - times[0], step = span / (double)(count - 1), worst = 0;
    int64_t place = 0;
    for (int64_t i = 0; i < count; i++) {
        double off = fabs(times[i] - times[0] - (double)i * step);
        if (!(off <= worst)) {
            worst = off;
            place = i;
        }
    }
    *uneven = step > 0 && worst < MOST_JITTER_STEPS * step ? 0 : place + 1;
    return *uneven ? 0 : rate_of_step(step * unit_s, 2 * worst / span + SINGLE_PRECISION);
}

static tyto_status read_times(const struct variable_list *list, struct arena *scratch,
                              const struct variable *variable, double *rate) {
    double *times = NULL;
    char unit[UNIT_SIZE];
    int64_t uneven = 0;
    heading_unit(own_name(list, variable), TIME_WORDS, unit);
    TRY(read_variable(list, scratch, variable, &times));
    *rate = rate_of_times(times, variable->size[1], unit[0] ? seconds_of(unit) : 1, &uneven);
    if (uneven) {
        return BAD_INPUT(list->context,
                         "%s: \"%.40s\" does not rise evenly near sample %lld, so samples are "
                         "missing or it has too few digits; {@input.rate_hz} takes the samples as "
                         "evenly spaced",
                         list->path, variable->name, (long long)uneven);
    }
    if (unit[0] == '\0' && *rate < LOWEST_LIKELY_RATE) {
        return BAD_INPUT(list->context,
                         "%s: \"%.40s\" would give %g Hz if it is in seconds; name its unit, as in "
                         "time_ms, or give {@input.rate_hz}",
                         list->path, variable->name, *rate);
    }
    return TYTO_OK;
}

/* Gives 0 unless the variable states a rate for samples of this length. */
static tyto_status rate_in(const struct variable_list *list, const struct variable *variable,
                           int64_t length, double *rate) {
    const char *name = own_name(list, variable);
    *rate = 0;
    if (variable->flaw || variable->size[0] != 1) {
        return TYTO_OK;
    }
    if (variable->size[1] == 1 && names_rate(name)) {
        TRY(variable->read(variable->source, &(struct box){.count = {1, 1}}, rate));
        if (names_step(name)) {
            *rate = rate_of_step(*rate, SINGLE_PRECISION);
        }
        return TYTO_OK;
    }
    if (variable->size[1] != length || length < 2 || !names_times(name)) {
        return TYTO_OK;
    }
    struct arena scratch = {0};
    tyto_status status = read_times(list, &scratch, variable, rate);
    arena_release(&scratch);
    return status;
}

/* Whether the name lies in the structure or group whose name, with its separator, is `length` bytes
 * of `holder`. An array holds its own attributes. */
static bool is_held(const char *name, const char *holder, size_t length) {
    return length == 0 || (strncmp(name, holder, length - 1) == 0 &&
                           (name[length - 1] == holder[length - 1] || name[length - 1] == '\0'));
}

/* How closely a variable belongs to the samples: the deeper the holder that they share, the closer.
 * One in a holder of its own, such as info.fs, comes last. It is not theirs at all, which gives 0,
 * if that holder has other samples. */
static size_t closeness(const struct variable_list *list, const struct variable *variable,
                        const struct variable *samples) {
    size_t holder = own_name(list, variable) - variable->name;
    if (is_held(samples->name, variable->name, holder)) {
        return 2 + holder;
    }
    for (const struct variable *other = list->item; other < list->item + list->count; other++) {
        if (other != variable && variable_length(other) > MAX_CHANNELS &&
            is_held(other->name, variable->name, holder)) {
            return 0;
        }
    }
    return 1;
}

static tyto_status find_among(const struct variable_list *list, const struct variable *samples,
                              bool (*is_wanted)(const char *name), double *rate) {
    const struct variable *best = NULL, *rival = NULL;
    double rival_rate = 0;
    size_t closest = 1;
    for (const struct variable *v = list->item; v < list->item + list->count; v++) {
        size_t own = is_wanted(own_name(list, v)) ? closeness(list, v, samples) : 0;
        double stated = 0;
        if (own >= closest) {
            TRY(rate_in(list, v, variable_length(samples), &stated));
        }
        if (stated > 0 && (!best || own > closest)) {
            best = v;
            rival = NULL;
            closest = own;
            *rate = stated;
        } else if (stated > 0 && fabs(stated / *rate - 1) > 1e-5) {
            rival = v;
            rival_rate = stated;
        }
    }
    if (best && rival) {
        return BAD_INPUT(list->context,
                         "%s states two sample rates, %g Hz in %.40s and %g Hz in %.40s: give "
                         "{@input.rate_hz}",
                         list->path, *rate, best->name, rival_rate, rival->name);
    }
    return TYTO_OK;
}

tyto_status find_rate(const struct variable_list *list, const struct variable *samples,
                      double *rate) {
    *rate = samples->rate;
    if (*rate == 0) {
        TRY(find_among(list, samples, names_rate, rate));
    }
    return *rate == 0 ? find_among(list, samples, names_times, rate) : TYTO_OK;
}
