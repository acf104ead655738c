/* The words in which a table of options is written. A row is its flag, the form of its value, its
 * help, one of the macros that name a member, and whatever else of tyto_option applies. Define
 * OPTIONS as the table's structure, and PREFIX as what messages put before its members' names. */
#ifndef TYTO_OPTIONS_ROWS_H
#define TYTO_OPTIONS_ROWS_H

#include "input/bounds.h"
#include "options/read.h"
#include "tyto/tyto.h"

#define MEMBER(name) (((OPTIONS *)0)->name)
#define ANY_MEMBER(kind, name)                                                                     \
    .type = TYTO_OPTION_##kind, .member = PREFIX #name, .offset = offsetof(OPTIONS, name)
/* This is the member's offset, and does not compile if the member has another type. */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): A type cannot stand in parentheses. */
#define OFFSET(name, c_type) _Generic(MEMBER(name), c_type : offsetof(OPTIONS, name))
#define TYPED_MEMBER(kind, name, c_type)                                                           \
    .type = TYTO_OPTION_##kind, .member = PREFIX #name, .offset = OFFSET(name, c_type)

#define SWITCH(name) TYPED_MEMBER(SWITCH, name, bool)
#define CHOICE(name, names) ANY_MEMBER(CHOICE, name), .choices = (names)
#define INTEGER(name) TYPED_MEMBER(INTEGER, name, int), .least = 1, .most = 1
#define SEED(name) TYPED_MEMBER(SEED, name, uint64_t)
#define NUMBER(name) TYPED_MEMBER(NUMBER, name, double), .least = 1, .most = 1
#define TEXT(name) TYPED_MEMBER(TEXT, name, const char *)
#define INPUT(name) TYPED_MEMBER(INPUT, name, const char *)
#define OUTPUT(name) TYPED_MEMBER(OUTPUT, name, const char *)
#define ADDRESS(name) ANY_MEMBER(ADDRESS, name), .hidden = true
/* A value of each of these three has from `fewest` to `all` numbers. */
#define NUMBERS(name, fewest, all)                                                                 \
    TYPED_MEMBER(NUMBERS, name, double *), .least = (fewest), .most = (all)
#define POINTER(name, fewest, all)                                                                 \
    ANY_MEMBER(POINTER, name), .item_size = sizeof *MEMBER(name), .least = (fewest), .most = (all)
/* Each value adds an item. */
#define ITEMS(name, count, fewest, all)                                                            \
    LIST_OF(LIST, name, count), .least = (fewest), .most = (all), .repeats = true
/* Each number of the one value is an item. */
#define LIST(name, count) LIST_OF(LIST, name, count), .least = 1, .most = 1
#define CHANNELS(name, count) LIST_OF(CHANNELS, name, count), .repeats = true
#define LIST_OF(kind, name, count)                                                                 \
    ANY_MEMBER(kind, name), .item_size = sizeof *MEMBER(name), .count_offset = OFFSET(count, int)

#define BETWEEN(lowest, highest, of_unit) .low = (lowest), .high = (highest), .unit = (of_unit)
#define OR_AUTO(name) .auto_member = PREFIX #name, .auto_offset = OFFSET(name, bool)
#define GROUP(name, rows) ANY_MEMBER(GROUP, name), .table = (rows)
#define END .type = TYTO_OPTION_END, .offset = sizeof(OPTIONS)

/* These are the bounds of kinds of quantity that several tables have. */
#define METRES BETWEEN(-LONGEST_M, LONGEST_M, "m")
#define SPEED_OF_SOUND BETWEEN(SLOWEST_SOUND, FASTEST_SOUND, "m/s")
#define VELOCITY BETWEEN(-1e6, 1e6, "m/s")
#define RPM BETWEEN(-FASTEST_RPM, FASTEST_RPM, "rpm")

#endif
