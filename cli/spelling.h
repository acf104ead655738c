/* The options that stand for the library's settings. */
#ifndef TYTO_CLI_SPELLING_H
#define TYTO_CLI_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* Whether the flag of this name may be written -o. */
bool has_letter(const char *name);

/* A tyto_spelling_callback. */
void spell_as_flag(void *user, const char *setting, const char *value, char *text, size_t size);

#endif
