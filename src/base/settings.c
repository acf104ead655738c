#include "base/settings.h"
#include <string.h>

/* A setting's name fits this many bytes. */
enum { NAME_SIZE = 64 };
/* A setting's spelling fits this many bytes, even with a list of all channels. */
enum { SPELLING_SIZE = 8192 };

static void spell_one(const struct speller *speller, const char *marked, int length,
                      struct text *text) {
    char name[NAME_SIZE], value[SPELLING_SIZE], spelling[SPELLING_SIZE] = "";
    int name_length = (int)strcspn(marked, "=}");
    bool has_value = name_length < length;
    format_into(name, sizeof name, "%.*s", name_length, marked);
    format_into(value, sizeof value, "%.*s", has_value ? length - name_length - 1 : 0,
                marked + name_length + 1);
    if (speller->spell) {
        speller->spell(speller->user, name, has_value ? value : NULL, spelling, sizeof spelling);
    }
    if (spelling[0] != '\0') {
        text_print(text, "%s", spelling);
    } else {
        text_print(text, has_value ? "`%s` = %s" : "`%s`%s", name, value);
    }
}

void spell_settings(const struct speller *speller, const char *message, struct text *text) {
    for (const char *start, *end; (start = strstr(message, "{@")) && (end = strchr(start, '}'));
         message = end + 1) {
        text_print(text, "%.*s", (int)(start - message), message);
        spell_one(speller, start + 2, (int)(end - start - 2), text);
    }
    text_print(text, "%s", message);
}

const char *spelled_copy(struct arena *arena, const struct speller *speller, const char *message) {
    if (!message) {
        return NULL;
    }
    struct text text = {0};
    spell_settings(speller, message, &text);
    arena->failed |= text.failed;
    const char *copy = text.failed ? NULL : arena_format(arena, "%s", text.data);
    text_release(&text);
    return copy;
}

static void spell_in_words(void *user, const char *setting, const char *value, char *text,
                           size_t size) {
    (void)user;
    const char *member = strchr(setting, '.') ? strchr(setting, '.') + 1 : setting;
    format_into(text, size, "the %.*s%s%s", (int)strcspn(member, "_"), member, value ? " " : "",
                value ? value : "");
}

void drop_advice(char *message, size_t size) {
    static const char *const separators[] = {"; ", ", which ", ": give "};
    const char *setting = strstr(message, "{@");
    char *cut = NULL;
    for (char *at = message; setting && at < setting; at++) {
        for (int i = 0; i < COUNT_OF(separators); i++) {
            if (strncmp(at, separators[i], strlen(separators[i])) == 0) {
                cut = at;
            }
        }
    }
    if (cut) {
        *cut = '\0';
    }
    struct text words = {0};
    spell_settings(&(struct speller){.spell = spell_in_words}, message, &words);
    if (!words.failed) {
        format_into(message, size, "%s", words.data);
    }
    text_release(&words);
}
