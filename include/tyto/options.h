/* The option structures, described in tables. The command's flags and help, Python's keywords and
 * every call's checks follow from these, and a program may fill the structures from text with them.
 */
#ifndef TYTO_OPTIONS_H
#define TYTO_OPTIONS_H

#include "tyto/context.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What kind of member an option sets. */
typedef enum tyto_option_type {
    TYTO_OPTION_END,      /* The row ends a table, and its offset is the size of the structure. */
    TYTO_OPTION_GROUP,    /* The member is a structure with a table of its own. */
    TYTO_OPTION_SWITCH,   /* It is a bool. It takes no value, unless it has two choices. */
    TYTO_OPTION_CHOICE,   /* It is an enum, whose names are the choices. */
    TYTO_OPTION_INTEGER,  /* It is an int. */
    TYTO_OPTION_SEED,     /* It is a uint64_t. */
    TYTO_OPTION_NUMBER,   /* It is a double. */
    TYTO_OPTION_NUMBERS,  /* It is an array of doubles. */
    TYTO_OPTION_POINTER,  /* It points to one item, such as a tyto_point, or is NULL. */
    TYTO_OPTION_LIST,     /* It points to such items, and another member counts them. */
    TYTO_OPTION_CHANNELS, /* It is a list of ints, in whose text 2-4 stands for 2,3,4. */
    TYTO_OPTION_TEXT,     /* It is a string. */
    TYTO_OPTION_INPUT,    /* It is the path of something that is read, and never replaced. */
    TYTO_OPTION_OUTPUT,   /* It is the path of something that is written. */
    TYTO_OPTION_ADDRESS   /* It is a pointer that has no text, as to a callback. */
} tyto_option_type;

typedef struct tyto_option {
    const char *name; /* This is the command's flag, without its dashes. */
    const char *form; /* This shows a value, as "X,Y[,Z]" does. Switches and choices have none. */
    const char *help;
    tyto_option_type type;
    const char *member; /* This is its name in messages, before a front end spells it. */
    size_t offset;

    double low, high; /* Each number lies between these, unless they are equal. */
    const char *unit;
    /* This stands for a number that is not given, and need not lie within the bounds. */
    double initial;
    bool may_be_infinite;
    const char *const *choices; /* The list ends in NULL. */

    int least, most;     /* One value has this many numbers, with commas between them. */
    size_t item_size;    /* This is the size of what the member points to. */
    size_t count_offset; /* The member there counts a list's items, */
    int most_items;      /* of which there may be this many; 0 sets no limit. */
    bool repeats;        /* Each value adds to those before it. */

    const char *auto_member; /* The value "auto" sets this bool instead. */
    size_t auto_offset;
    const char *needs; /* One of the options with these names, between commas, must be given too. */
    const char *excludes; /* This is the name of one that must not. */
    const char *keyword;  /* This is its name in Python, where that is not the flag's. */
    bool hidden;          /* It is neither a flag nor a keyword. */
    /* This reads a value of a form of its own, and returns false for one that has not that form. */
    bool (*read)(tyto_context *context, const struct tyto_option *option, const char *text,
                 void *structure);

    const struct tyto_option *table; /* A group has these rows, */
    const char *without;             /* and hides those with these names, between commas. */
    size_t base; /* tyto_option_at gives here where the row's offsets count from. */
} tyto_option;

/* Each describes the structure that its comment names. */
extern const tyto_option tyto_array_table[];            /* tyto_array_options */
extern const tyto_option tyto_input_table[];            /* tyto_input */
extern const tyto_option tyto_check_table[];            /* tyto_check_options */
extern const tyto_option tyto_csm_table[];              /* tyto_csm_options */
extern const tyto_option tyto_map_table[];              /* tyto_map_options */
extern const tyto_option tyto_save_table[];             /* tyto_save_options */
extern const tyto_option tyto_scene_table[];            /* tyto_scene_options */
extern const tyto_option tyto_priors_table[];           /* tyto_scene_priors */
extern const tyto_option tyto_simulation_table[];       /* tyto_simulation */
extern const tyto_option tyto_dataset_table[];          /* tyto_dataset_options */
extern const tyto_option tyto_recording_table[];        /* tyto_recording_options */
extern const tyto_option tyto_scene_simulation_table[]; /* tyto_scene_simulation */
extern const tyto_option tyto_train_table[];            /* tyto_train_options */
extern const tyto_option tyto_map_training_table[];     /* tyto_map_training */
extern const tyto_option tyto_scene_training_table[];   /* tyto_scene_training */

/* Gives the rows in turn from index 0, with each group's rows in its place, and then false. */
bool tyto_option_at(const tyto_option *table, int index, tyto_option *option);
/* Finds the row of a setting that a tyto_spelling_callback is asked about, in any table. */
bool tyto_option_find(const char *setting, tyto_option *option);

/* Gives the table's structure with nothing given. The context owns it. NULL if memory runs out. */
void *tyto_options_create(tyto_context *context, const tyto_option *table);

/* An option's name, and its value as the command takes it. That of a plain switch is NULL. */
typedef struct tyto_setting {
    const char *name, *value;
} tyto_setting;

/* Puts the settings into the structure in their order, and checks each. The context owns the lists
 * and strings that the structure then points to. */
tyto_status tyto_options_read(tyto_context *context, const tyto_option *table,
                              const tyto_setting *settings, int count, void *structure);

#ifdef __cplusplus
}
#endif
#endif
