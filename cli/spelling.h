/* The options that stand for the library's settings. */
#ifndef TYTO_CLI_SPELLING_H
#define TYTO_CLI_SPELLING_H

#include <stddef.h>

/* A tyto_spelling_callback. */
void spell_as_flag(void *user, const char *setting, const char *value, char *text, size_t size);

#endif
