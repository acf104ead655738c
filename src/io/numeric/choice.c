#include "io/numeric/choice.h"

#include "io/numeric/rate.h"

#include <ctype.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

tyto_status refuse_with_list(const struct variable_list *list, const struct choice *choice,
                             const char *before, const char *after) {
    struct text names = {0};
    for (int i = 0; i < (choice ? choice->count : list->count); i++) {
        print_variable(&names, choice ? choice->variable[i] : &list->item[i]);
    }
    tyto_status status = BAD_INPUT(list->context, "%s %s %s%s", list->path, before,
                                   names.data ? names.data : "nothing", after);
    text_release(&names);
    return status;
}

/* Sound goes up and down. A column that only rises counts the rows, or tells their time. */
static tyto_status only_rises(const struct variable *vector, bool *rises) {
    enum { FEWEST = 16, PIECE = 1024 };
    double values[PIECE], first = NAN, last = -INFINITY;
    *rises = vector->size[1] >= FEWEST;
    for (int64_t at = 0; at < vector->size[1] && *rises; at += PIECE) {
        int64_t count = vector->size[1] - at < PIECE ? vector->size[1] - at : PIECE;
        TRY(vector->read(vector->source, &(struct box){{0, at}, {1, count}}, values));
        if (at == 0) {
            first = values[0];
        }
        for (int i = 0; i < count; i++) {
            *rises &= values[i] >= last;
            last = values[i];
        }
    }
    *rises &= last > first;
    return TYTO_OK;
}

static tyto_status take_channels(const struct variable_list *list, struct choice *choice) {
    for (const struct variable *v = list->item; v < list->item + list->count; v++) {
        bool is_axis = names_times(v->name) || names_rate(v->name);
        if (!is_axis && !v->flaw) {
            TRY(only_rises(v, &is_axis));
        }
        if (!is_axis) {
            choice->variable[choice->count++] = v;
        }
    }
    return TYTO_OK;
}

static void take_named(const struct variable_list *list, const char *wanted,
                       struct choice *choice) {
    wanted += list->separator == '/' && wanted[0] == '/';
    for (const struct variable *v = list->item; v < list->item + list->count; v++) {
        if (strcmp(wanted, v->name) == 0 || fnmatch(wanted, v->name, 0) == 0) {
            choice->variable[choice->count++] = v;
        }
    }
}

/* Takes the matrices, or else the vectors, that are at least this long. */
static void take_shaped(const struct variable_list *list, bool matrices, int64_t shortest,
                        struct choice *choice) {
    for (const struct variable *v = list->item; v < list->item + list->count; v++) {
        if (!v->flaw && (v->size[0] > 1) == matrices && variable_length(v) >= shortest &&
            (matrices || !names_times(own_name(list, v)))) {
            choice->variable[choice->count++] = v;
        }
    }
}

/* Whether two names differ in one number at most, as mic2_Pa and mic10_Pa do. Gives the numbers. */
static bool are_siblings(const char *a, const char *b, long numbers[2]) {
    size_t same = 0;
    while (a[same] != '\0' && a[same] == b[same]) {
        same++;
    }
    while (same > 0 && isdigit((unsigned char)a[same - 1])) {
        same--;
    }
    char *rest[2];
    numbers[0] = strtol(a + same, &rest[0], 10);
    numbers[1] = strtol(b + same, &rest[1], 10);
    return isdigit((unsigned char)a[same]) && isdigit((unsigned char)b[same]) &&
           strcmp(rest[0], rest[1]) == 0;
}

/* The vectors whose names are siblings of the one at `first`, with their numbers. */
struct family {
    int count, place[MAX_CHANNELS];
    long number[MAX_CHANNELS];
};

static void find_family(const struct choice *choice, int first, struct family *family) {
    *family = (struct family){.count = 1, .place = {first}};
    for (int i = first + 1; i < choice->count; i++) {
        long numbers[2];
        if (are_siblings(choice->variable[first]->name, choice->variable[i]->name, numbers) &&
            (family->count == 1 || numbers[0] == family->number[0])) {
            family->number[0] = numbers[0];
            family->number[family->count] = numbers[1];
            family->place[family->count++] = i;
        }
    }
}

/* A table's order means something, so only numbers that count from 0 or 1 overrule it. Serial
 * numbers do not. */
static void sort_family(const struct family *family, bool needs_counting, struct choice *choice) {
    const struct variable *sorted[MAX_CHANNELS];
    long lowest = family->number[0], highest = lowest;
    for (int i = 0; i < family->count; i++) {
        int rank = 0;
        for (int j = 0; j < family->count; j++) {
            rank += family->number[j] < family->number[i] ||
                    (family->number[j] == family->number[i] && j < i);
        }
        sorted[rank] = choice->variable[family->place[i]];
        if (family->number[i] < lowest) {
            lowest = family->number[i];
        }
        if (family->number[i] > highest) {
            highest = family->number[i];
        }
    }
    if (!needs_counting || (lowest <= 1 && highest - lowest == family->count - 1)) {
        for (int i = 0; i < family->count; i++) {
            choice->variable[family->place[i]] = sorted[i];
        }
    }
}

/* Puts numbered vectors in the order of their numbers, and says whether all are of one family. */
static bool sort_by_number(const struct variable_list *list, struct choice *choice) {
    bool is_sorted[MAX_CHANNELS] = {0};
    int families = 0;
    for (int first = 0; first < choice->count; first++) {
        if (!is_sorted[first]) {
            struct family family;
            find_family(choice, first, &family);
            sort_family(&family, list->are_channels, choice);
            families++;
            for (int i = 0; i < family.count; i++) {
                is_sorted[family.place[i]] = true;
            }
        }
    }
    return families == 1;
}

static tyto_status check_alike(const struct variable_list *list, const struct choice *choice) {
    const struct variable *first = choice->variable[0];
    for (int i = 0; i < choice->count; i++) {
        const struct variable *own = choice->variable[i];
        if (own->flaw) {
            return BAD_INPUT(list->context, "%s: %.60s %s", list->path, own->name, own->flaw);
        }
        if (own->size[0] > 1 && choice->count > 1) {
            return refuse_with_list(list, choice, "has several arrays that could be the samples:",
                                    "; name one with {@input.variable}");
        }
        if (own->size[1] != first->size[1] || own->rate != first->rate ||
            own->type.kind != first->type.kind ||
            (own->type.kind != NUMBER_FLOAT && own->type.bytes != first->type.bytes)) {
            return refuse_with_list(
                list, &(struct choice){2, (const struct variable *[]){first, own}},
                "has channels that differ in length, rate or type, such as",
                "; pick the microphones by their names, as with {@input.variable=mic*}");
        }
    }
    return TYTO_OK;
}

tyto_status choose_samples(const struct variable_list *list, const char *wanted,
                           struct choice *choice) {
    *choice = (struct choice){.variable = NEW(list->arena, const struct variable *, list->count)};
    if (!choice->variable) {
        return NO_MEMORY(list->context);
    }
    if (wanted) {
        take_named(list, wanted, choice);
    } else if (list->are_channels) {
        TRY(take_channels(list, choice));
    } else {
        /* What is longer than any list of microphones goes before a geometry or a calibration. */
        take_shaped(list, true, MAX_CHANNELS + 1, choice);
        if (choice->count == 0) {
            take_shaped(list, false, MAX_CHANNELS + 1, choice);
        }
        if (choice->count == 0) {
            take_shaped(list, true, 2, choice);
        }
    }
    if (choice->count == 0) {
        return refuse_with_list(list, NULL,
                                wanted ? "has no array that {@input.variable} names; it holds"
                                       : "has no array of samples and channels; it holds",
                                "");
    }
    if (choice->count > MAX_CHANNELS) {
        return BAD_INPUT(list->context, "%s has %d channels; 1 to %d are possible", list->path,
                         choice->count, MAX_CHANNELS);
    }
    if (!sort_by_number(list, choice) && !wanted && !list->are_channels) {
        return refuse_with_list(
            list, choice, "has several arrays that could be the samples:",
            "; name one with {@input.variable}, or a vector for each channel as "
            "with {@input.variable=mic*}");
    }
    return check_alike(list, choice);
}
