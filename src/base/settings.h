/* Messages name a setting as {@distance_m}, or with a value as {@array.unit=mm}, so that each front
 * end can spell it as its own option or field. The name is the member's in the public structures.
 */
#ifndef TYTO_BASE_SETTINGS_H
#define TYTO_BASE_SETTINGS_H

#include "base/arena.h"
#include "base/text.h"
#include "tyto/context.h"

/* All zero spells settings as C does. */
struct speller {
    tyto_spelling_callback spell;
    void *user;
};

/* Appends the message to the text, with its settings spelled out. */
void spell_settings(const struct speller *speller, const char *message, struct text *text);
/* Cuts the message before the clause that names a setting, or else puts its settings into words. */
void drop_advice(char *message, size_t size);
/* NULL stays NULL. Check the arena. */
const char *spelled_copy(struct arena *arena, const struct speller *speller, const char *message);

#endif
