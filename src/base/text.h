/* Formatting and parsing with a decimal point, whatever the host program's locale. */
#ifndef TYTO_BASE_TEXT_H
#define TYTO_BASE_TEXT_H

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>

/* As vsnprintf and snprintf. */
size_t format_list(char *buffer, size_t size, const char *format, va_list arguments);
void format_into(char *buffer, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* True if `text` is one finite number, blanks aside. A decimal comma counts as a point. */
bool parse_number(const char *text, double *value);

/* Reads the number after any white space at `*text`, and moves past it. False if there is none. */
bool scan_number(const char **text, double *value);

/* A growing string. All zero is empty; a failure is sticky. */
struct text {
    char *data;
    size_t length, capacity;
    bool failed;
    FILE *file; /* Unless this is NULL, the text goes there, and only its end stays in `data`. */
};

void text_append(struct text *text, const void *bytes, size_t count);
void text_print(struct text *text, const char *format, ...) PRINTF_LIKE(2);
void text_release(struct text *text);

#endif
