#include "io/headings.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || (unsigned char)byte > 127 || byte == '"' ||
           byte == '\'' || byte == '%';
}

static bool is_among(const char *word, size_t length, const char *const *names) {
    for (; *names; names++) {
        if (strlen(*names) == length && strncasecmp(word, *names, length) == 0) {
            return true;
        }
    }
    return false;
}

void heading_unit(const char *heading, const char *const *names, char unit[UNIT_SIZE]) {
    size_t used = 0;
    bool divides = false;
    for (const char *word = heading + (heading[0] == '%'); *word;) {
        size_t length = 0;
        while (is_word_byte(word[length])) {
            length++;
        }
        bool per = is_among(word, length, (const char *const[]){"per", NULL});
        /* "x in mm" has a preposition, and "x in" has inches. */
        bool preposition =
            is_among(word, length, (const char *const[]){"in", NULL}) &&
            strpbrk(word + length, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") &&
            strchr(" _", word[length]);
        if (length == 0 || per) {
            divides |= per || *word == '/';
        } else if (!preposition && !is_among(word, length, names)) {
            if (divides && used > 0 && used + 1 < UNIT_SIZE) {
                unit[used++] = '/';
            }
            divides = false;
            for (size_t i = 0; i < length && used + 1 < UNIT_SIZE; i++) {
                unit[used++] =
                    (char)(word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i]);
            }
        }
        word += length > 0 ? length : 1;
    }
    unit[used] = '\0';
}

int find_channel_column(const struct number_table *table) {
    static const char *const channel[] = {"channel", "channels", "chan",  "ch",
                                          "input",   "kanal",    "canal", NULL};
    static const char *const microphone[] = {"mic",     "microphone", "mikrofon",
                                             "capsule", "sensor",     NULL};
    static const char *const number[] = {"number", "num", "no", "nr", "id", "index", "idx", NULL};
    const char *const *const ranks[] = {channel, microphone, number};
    for (int rank = 0; rank < COUNT_OF(ranks) && table->heading; rank++) {
        for (int column = 0; column < table->columns; column++) {
            char whole[UNIT_SIZE], rest[UNIT_SIZE];
            const char *heading = table->heading[column];
            heading_unit(heading, (const char *const[]){NULL}, whole);
            heading_unit(heading, ranks[rank], rest);
            bool named = strcmp(whole, rest) != 0;
            bool alone = rest[0] == '\0' || is_among(rest, strlen(rest), number);
            /* "DAQ channel" numbers channels, but "channel gain" does not. */
            const char *last = heading + strlen(heading);
            while (last > heading && is_word_byte(last[-1])) {
                last--;
            }
            if (named && (alone || (rank == 0 && is_among(last, strlen(last), channel)))) {
                return column;
            }
        }
    }
    return -1;
}

tyto_status sort_by_channel(tyto_context *context, struct arena *arena, const char *path,
                            int column, struct number_table *table) {
    double *sorted = NEW(arena, double, (size_t)table->rows * table->columns);
    bool *seen = NEW(arena, bool, table->rows);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    double least = INFINITY;
    for (int row = 0; row < table->rows; row++) {
        least = fmin(least, table_value(table, row, column));
    }
    for (int row = 0; row < table->rows; row++) {
        double number = table_value(table, row, column), place = number - least;
        if (place != floor(place) || place >= table->rows || seen[(int)place]) {
            return BAD_INPUT(
                context,
                "%s: its %d rows must have the channel numbers %g to %g, each once, but %g %s; "
                "--channels picks among a recording's channels",
                path, table->rows, least, least + table->rows - 1, number,
                place == floor(place) && place < table->rows ? "comes twice" : "is among them");
        }
        seen[(int)place] = true;
        memcpy(sorted + (size_t)place * table->columns, table->value + (size_t)row * table->columns,
               table->columns * sizeof *sorted);
    }
    table->value = sorted;
    return TYTO_OK;
}
