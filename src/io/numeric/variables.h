/* The named arrays of numbers in a file. Each format lists its own, and one piece of code then
 * finds the samples, the rate or the geometry among them. */
#ifndef TYTO_IO_NUMERIC_VARIABLES_H
#define TYTO_IO_NUMERIC_VARIABLES_H

#include "base/arena.h"
#include "base/context.h"
#include "io/byte_source.h"

enum { MAX_VARIABLES = 10000 };
/* An array that has to be unpacked into memory may take this many gigabytes. */
#define LARGEST_HELD_GB 4.0

struct number_type {
    enum { NUMBER_FLOAT, NUMBER_SIGNED, NUMBER_UNSIGNED } kind;
    int bytes;
    bool big_endian;
};

#define IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define NATIVE_NUMBER(kind, bytes) ((struct number_type){kind, bytes, IS_BIG_ENDIAN})

struct box {
    int64_t first[2], count[2];
};

struct variable {
    const char *name; /* with those of the structures or groups that hold it */
    /* The axes as they are stored, so the second varies fastest. A vector is 1 by its length. */
    int64_t size[2];
    bool by_columns; /* its writer sees the two axes the other way round */
    struct number_type type;
    const char *flaw; /* NULL, or why it cannot be used, as in "is complex" */
    double rate;      /* 0 unless the format keeps it with the samples */
    bool in_pascals;
    /* Reads values[count[0]][count[1]]. */
    tyto_status (*read)(void *source, const struct box *box, double *values);
    void *source;
};

struct variable_list {
    tyto_context *context;
    struct arena *arena; /* which owns the variables */
    const char *path;
    char separator;    /* between the parts of a name; 0 if names have none */
    bool are_channels; /* the format holds nothing but channels, and perhaps their times */
    int count;
    struct variable *item; /* has room for MAX_VARIABLES */
};

tyto_status start_variables(tyto_context *context, struct arena *arena, const char *path,
                            struct variable_list *list);
/* Takes the axes in the order in which they are stored, and drops those of length 1. */
void set_shape(struct variable *variable, const uint64_t *axes, int rank);
tyto_status add_variable(struct variable_list *list, const struct variable *variable);

static inline int64_t variable_length(const struct variable *variable) {
    return variable->size[0] > variable->size[1] ? variable->size[0] : variable->size[1];
}

/* The name without the structures or groups that hold it. */
const char *own_name(const struct variable_list *list, const struct variable *variable);
/* Appends to a list for a message, such as "a (16 x 100), b (100)". */
void print_variable(struct text *text, const struct variable *variable);

/* Reads all values into the arena. */
tyto_status read_variable(const struct variable_list *list, struct arena *arena,
                          const struct variable *variable, double **values);

/* Numbers that lie side by side, in memory or else in a file. */
struct packed_numbers {
    tyto_context *context;
    const char *path;
    struct number_type type;
    int64_t columns;
    const void *bytes;
    struct byte_source *file;
    int64_t offset;
};

/* The `read` of a variable whose source is such numbers. */
tyto_status read_packed(void *source, const struct box *box, double *values);
double unpack_number(const unsigned char *bytes, struct number_type type);

/* Adds a vector of doubles, which must outlive the list. */
tyto_status add_vector(struct variable_list *list, struct variable vector, const double *values,
                       int64_t count);

#endif
