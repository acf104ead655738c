/* The universal file format. A data set lies between two lines of -1. Number 58 holds one function:
 * eleven lines of header in fixed columns, and then its values, which 58b has in binary. */
#include "io/file.h"
#include "io/numeric/formats.h"
#include "io/numeric/rate.h"

#include <math.h>
#include <string.h>
#include <strings.h>

/* A file has at most this many bytes, since it is read whole. */
#define LARGEST_FILE ((size_t)2 << 30)
/* The time step may be off by this share, since the header has it to six digits. */
#define STEP_PRECISION 5e-6

/* This is the number of the universal file's data set that holds a function. */
enum { FUNCTION_SET = 58 };
/* Data set 58 has this many lines before its values. */
enum { HEADER_LINES = 11 };
/* A line of 80 columns fits this many bytes. */
enum { FIELD_SIZE = 81 };
/* These are the places of lines in the header of data set 58, counted from 0. */
enum { NAME_LINE = 0, FUNCTION_LINE = 5, FORM_LINE = 6, ABSCISSA_LINE = 7, ORDINATE_LINE = 8 };
/* These are data set 58's codes for the kind of function. */
enum { GENERAL_FUNCTION = 0, TIME_RESPONSE = 1 };
/* These are data set 58's codes for the quantity on an axis. */
enum { UNKNOWN_QUANTITY = 0, GENERAL_QUANTITY = 1, TIME_QUANTITY = 17 };
/* These are data set 58's codes for the type of its values. */
enum { REAL_SINGLE = 2, REAL_DOUBLE = 4 };

struct line {
    const char *start;
    size_t length;
};

struct reader {
    struct variable_list *list;
    const char *at, *end;
    int set; /* counts the data sets from 1 */
};

struct function {
    struct line header[HEADER_LINES];
    bool is_binary, big_endian;
    int64_t bytes; /* of binary values */
};

static struct line next_line(struct reader *r) {
    const char *newline = memchr(r->at, '\n', r->end - r->at);
    struct line line = {.start = r->at, .length = (newline ? newline : r->end) - r->at};
    r->at = newline ? newline + 1 : r->end;
    return line;
}

/* Gives the text in `width` columns from `column` on, without the blanks round it. */
static const char *field(struct line line, size_t column, size_t width, char text[FIELD_SIZE]) {
    size_t length = line.length > column ? line.length - column : 0;
    if (length > width) {
        length = width;
    }
    memcpy(text, line.start + (length > 0 ? column : 0), length);
    while (length > 0 && (text[length - 1] == ' ' || text[length - 1] == '\r')) {
        length--;
    }
    text[length] = '\0';
    return text + strspn(text, " ");
}

/* Fortran may write an exponent with a D. Gives NAN for anything but a number. */
static double number_in(struct line line, size_t column, size_t width) {
    char text[FIELD_SIZE];
    double value = 0;
    field(line, column, width, text);
    char *exponent = strpbrk(text, "Dd");
    if (exponent) {
        *exponent = 'E';
    }
    return parse_number(text, &value) ? value : NAN;
}

static bool is_delimiter(struct line line) {
    char text[FIELD_SIZE];
    return strcmp(field(line, 0, FIELD_SIZE - 1, text), "-1") == 0;
}

static tyto_status refuse(const struct reader *r, const char *fault) {
    return BAD_INPUT(r->list->context, "%s: data set %d %s", r->list->path, r->set, fault);
}

/* A negative number may follow another without a blank. The line of -1 is no value. */
static double next_text_value(struct reader *r) {
    r->at += strspn(r->at, " \t\r\n");
    struct line word = {.start = r->at, .length = *r->at == '-' || *r->at == '+'};
    while (
        !strchr(" \t\r\n", word.start[word.length]) &&
        (!strchr("+-", word.start[word.length]) || strchr("EeDd", word.start[word.length - 1]))) {
        word.length++;
    }
    r->at += word.length;
    bool fits = word.length < FIELD_SIZE && !is_delimiter(word);
    return fits ? number_in(word, 0, FIELD_SIZE - 1) : NAN;
}

static double next_value(struct reader *r, const struct function *f, int bytes) {
    if (!f->is_binary) {
        return next_text_value(r);
    }
    struct number_type type = {.kind = NUMBER_FLOAT, .bytes = bytes, .big_endian = f->big_endian};
    r->at += bytes;
    return unpack_number((const unsigned char *)r->at - bytes, type);
}

/* Without an even step, each value follows its time. */
static tyto_status read_values(struct reader *r, const struct function *f, int64_t count,
                               double *times, double *values) {
    int bytes = number_in(f->header[FORM_LINE], 0, 10) == REAL_SINGLE ? 4 : 8;
    /* Writers differ on whether the times of doubles are doubles too. */
    int time_bytes = !times ? 0 : f->bytes == 2 * count * bytes ? bytes : 4;
    if (f->is_binary && count * (bytes + time_bytes) > r->end - r->at) {
        return refuse(r, "is cut short");
    }
    for (int64_t i = 0; i < count; i++) {
        if (times) {
            times[i] = next_value(r, f, time_bytes);
        }
        values[i] = next_value(r, f, bytes);
        if (!f->is_binary && isnan(values[i])) {
            return BAD_INPUT(r->list->context,
                             "%s: value %lld of the %lld in data set %d is missing or no number",
                             r->list->path, (long long)i + 1, (long long)count, r->set);
        }
    }
    return TYTO_OK;
}

static bool is_of_time(const struct function *f) {
    double kind = number_in(f->header[FUNCTION_LINE], 0, 5),
           type = number_in(f->header[FORM_LINE], 0, 10),
           abscissa = number_in(f->header[ABSCISSA_LINE], 0, 10);
    bool may_be =
        kind == GENERAL_FUNCTION &&
        (abscissa == TIME_QUANTITY || abscissa == UNKNOWN_QUANTITY || abscissa == GENERAL_QUANTITY);
    return (kind == TIME_RESPONSE || may_be) && (type == REAL_SINGLE || type == REAL_DOUBLE);
}

static const char *unit_of(struct line axis, char text[FIELD_SIZE]) {
    enum { UNIT_AT = 47, UNIT_WIDTH = 20 };
    return field(axis, UNIT_AT, UNIT_WIDTH, text);
}

static tyto_status add_function(struct reader *r, const struct function *f) {
    struct variable_list *list = r->list;
    struct line form = f->header[FORM_LINE];
    double stated = number_in(form, 10, 10), step = number_in(form, 43, 13);
    if (!(stated >= 1 && stated <= (double)(r->end - r->at) / 2)) {
        return refuse(r, "is cut short, or does not say how many values it has");
    }
    int64_t count = (int64_t)stated;
    bool is_even = number_in(form, 20, 10) != 0;
    double *values = NEW(list->arena, double, count),
           *times = is_even ? NULL : NEW(list->arena, double, count);
    if (list->arena->failed) {
        return NO_MEMORY(list->context);
    }
    TRY(read_values(r, f, count, times, values));
    char text[FIELD_SIZE];
    double seconds = seconds_of(unit_of(f->header[ABSCISSA_LINE], text));
    if (!(seconds > 0)) {
        seconds = 1;
    }
    struct variable channel = {.rate = rate_of_step(step * seconds, STEP_PRECISION)};
    int64_t uneven = 0;
    if (times) {
        channel.rate = rate_of_times(times, count, seconds, &uneven);
    }
    if (uneven > 0) {
        channel.flaw = "is not evenly spaced in time";
    }
    channel.name =
        arena_format(list->arena, "%s", field(f->header[NAME_LINE], 0, FIELD_SIZE - 1, text));
    const char *unit = unit_of(f->header[ORDINATE_LINE], text);
    channel.in_pascals = strcasecmp(unit, "Pa") == 0 || strcmp(unit, "N/m^2") == 0;
    return add_vector(list, channel, values, count);
}

static tyto_status read_function(struct reader *r, struct line title) {
    enum { BIG_ENDIAN_ORDER = 2, IEEE_754 = 2 };
    struct function f = {.is_binary = title.length > 6 && (title.start[6] | 0x20) == 'b',
                         .big_endian = number_in(title, 7, 6) == BIG_ENDIAN_ORDER};
    for (int i = 0; i < HEADER_LINES; i++) {
        f.header[i] = next_line(r);
    }
    if (f.is_binary) {
        double bytes = number_in(title, 31, 12);
        if (!(bytes >= 0 && bytes <= (double)(r->end - r->at))) {
            return refuse(r, "is cut short");
        }
        if (number_in(title, 13, 6) != IEEE_754) {
            return refuse(r, "has no IEEE floats; export it as text");
        }
        f.bytes = (int64_t)bytes;
    }
    if (is_of_time(&f)) {
        return add_function(r, &f);
    }
    r->at += f.bytes;
    return TYTO_OK;
}

static tyto_status read_sets(struct reader *r) {
    bool inside = false;
    while (r->at < r->end) {
        if (!is_delimiter(next_line(r))) {
            continue;
        }
        inside = !inside;
        struct line title = inside ? next_line(r) : (struct line){.start = ""};
        r->set += inside;
        if (number_in(title, 0, 6) == FUNCTION_SET) {
            TRY(read_function(r, title));
        }
    }
    return r->list->count > 0 ? TYTO_OK
                              : BAD_INPUT(r->list->context,
                                          "%s is a universal file without a real function of time "
                                          "in a data set 58",
                                          r->list->path);
}

tyto_status list_uff(struct variable_list *list) {
    struct arena scratch = {0};
    char *bytes = NULL;
    size_t size = 0;
    list->are_channels = true;
    tyto_status status =
        read_file(list->context, &scratch, list->path, LARGEST_FILE, &bytes, &size);
    if (status == TYTO_OK) {
        status = read_sets(&(struct reader){.list = list, .at = bytes, .end = bytes + size});
    }
    arena_release(&scratch);
    return status;
}
