#include "base/text.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The C library returns a static object for "C", so this cannot fail and needs no freeing. */
static locale_t c_locale(void) {
    return newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

size_t format_list(char *buffer, size_t size, const char *format, va_list arguments) {
    locale_t host = uselocale(c_locale());
    int length = vsnprintf(buffer, size, format, arguments);
    uselocale(host);
    return (size_t)max_int(length, 0);
}

void format_into(char *buffer, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_list(buffer, size, format, arguments);
    va_end(arguments);
}

bool parse_number(const char *text, double *value) {
    static const char blanks[] = " \t\r\n", minus_sign[] = "\u2212";
    text += strspn(text, blanks);
    bool typeset_minus = strncmp(text, minus_sign, strlen(minus_sign)) == 0;
    char copy[128];
    if (strlen(text) >= sizeof copy) {
        return false;
    }
    format_into(copy, sizeof copy, "%s%s", typeset_minus ? "-" : "",
                typeset_minus ? text + strlen(minus_sign) : text);
    char *comma = strchr(copy, ',');
    if (comma && comma[1] >= '0' && comma[1] <= '9') {
        *comma = '.';
    }
    char *end = NULL;
    *value = strtod_l(copy, &end, c_locale());
    return end != copy && end[strspn(end, blanks)] == '\0' && isfinite(*value);
}

bool scan_number(const char **text, double *value) {
    char *end = NULL;
    *value = strtod_l(*text, &end, c_locale());
    bool found = end != *text;
    *text = end;
    return found;
}

/* Makes room for `count` more bytes and a terminator. */
static bool reserve(struct text *text, size_t count) {
    if (text->file && text->length > 0) {
        text->failed |= fwrite(text->data, 1, text->length, text->file) < text->length;
        text->length = 0;
    }
    size_t needed = text->length + count + 1;
    if (!text->failed && needed > text->capacity) {
        char *data = realloc(text->data, 2 * needed);
        if (data) {
            text->data = data;
            text->capacity = 2 * needed;
        }
        text->failed = !data;
    }
    return !text->failed;
}

void text_append(struct text *text, const void *bytes, size_t count) {
    if (reserve(text, count)) {
        memcpy(text->data + text->length, bytes, count);
        text->length += count;
        text->data[text->length] = '\0';
    }
}

void text_print(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t count = format_list(NULL, 0, format, arguments);
    va_end(arguments);
    if (reserve(text, count)) {
        va_start(arguments, format);
        text->length += format_list(text->data + text->length, count + 1, format, arguments);
        va_end(arguments);
    }
}

void text_release(struct text *text) {
    free(text->data);
    *text = (struct text){0};
}
