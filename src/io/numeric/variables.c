#include "io/numeric/variables.h"

#include <string.h>

/* An array may have this many values, which a double still counts exactly. */
#define MOST_VALUES 1e15

tyto_status start_variables(tyto_context *context, struct arena *arena, const char *path,
                            struct variable_list *list) {
    *list = (struct variable_list){.context = context,
                                   .arena = arena,
                                   .path = path,
                                   .item = NEW(arena, struct variable, MAX_VARIABLES)};
    return list->item ? TYTO_OK : NO_MEMORY(context);
}

void set_shape(struct variable *variable, const uint64_t *axes, int rank) {
    int long_axes = 0;
    double values = 1;
    variable->size[0] = variable->size[1] = 1;
    for (int i = 0; i < rank && values <= MOST_VALUES; i++) {
        values *= (double)axes[i];
        if (axes[i] != 1) {
            variable->size[0] = variable->size[1];
            variable->size[1] = (int64_t)axes[i];
            long_axes++;
        }
    }
    if (values == 0) {
        variable->flaw = "is empty";
    } else if (values > MOST_VALUES) {
        variable->flaw = "claims more values than a file can hold";
    } else if (long_axes > 2) {
        variable->flaw = "has more than two axes";
    }
}

tyto_status add_variable(struct variable_list *list, const struct variable *variable) {
    if (list->arena->failed) {
        return NO_MEMORY(list->context);
    }
    if (list->count == MAX_VARIABLES) {
        return BAD_INPUT(list->context, "%s has more than the limit of %d arrays or columns",
                         list->path, MAX_VARIABLES);
    }
    list->item[list->count++] = *variable;
    return TYTO_OK;
}

const char *own_name(const struct variable_list *list, const struct variable *variable) {
    const char *last = list->separator ? strrchr(variable->name, list->separator) : NULL;
    return last ? last + 1 : variable->name;
}

void print_variable(struct text *text, const struct variable *variable) {
    enum { LONGEST_LIST = 400 };
    const char *comma = text->length > 0 ? ", " : "";
    if (text->length > LONGEST_LIST) {
        text_print(text, "%s", text->data[text->length - 1] == '.' ? "" : ", ...");
    } else if (variable->flaw) {
        text_print(text, "%s%.60s (which %s)", comma, variable->name, variable->flaw);
    } else if (variable->size[0] == 1) {
        text_print(text, "%s%.60s (%lld)", comma, variable->name, (long long)variable->size[1]);
    } else {
        text_print(text, "%s%.60s (%lld x %lld)", comma, variable->name,
                   (long long)variable->size[variable->by_columns],
                   (long long)variable->size[!variable->by_columns]);
    }
}

tyto_status read_variable(const struct variable_list *list, struct arena *arena,
                          const struct variable *variable, double **values) {
    *values = NEW(arena, double, variable->size[0] * variable->size[1]);
    if (!*values) {
        return NO_MEMORY(list->context);
    }
    struct box whole = {.count = {variable->size[0], variable->size[1]}};
    return variable->read(variable->source, &whole, *values);
}

double unpack_number(const unsigned char *bytes, struct number_type type) {
    uint64_t bits = 0;
    for (int i = 0; i < type.bytes; i++) {
        bits = bits << 8 | bytes[type.big_endian ? i : type.bytes - 1 - i];
    }
    if (type.kind == NUMBER_UNSIGNED) {
        return (double)bits;
    }
    if (type.kind == NUMBER_SIGNED) {
        uint64_t sign = (uint64_t)1 << (8 * max_int(type.bytes, 1) - 1);
        return (double)(int64_t)((bits ^ sign) - sign);
    }
    union {
        uint32_t bits;
        float value;
    } single = {.bits = (uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } whole = {.bits = bits};
    return type.bytes == sizeof(float) ? single.value : whole.value;
}

static tyto_status read_run(const struct packed_numbers *packed, int64_t first, int64_t count,
                            double *values) {
    int64_t at = packed->offset + first * packed->type.bytes, size = count * packed->type.bytes;
    const unsigned char *bytes = (const unsigned char *)values;
    if (packed->bytes) {
        bytes = (const unsigned char *)packed->bytes + at;
    } else if ((int64_t)source_read(packed->file, at, values, size) != size) {
        return BAD_INPUT(packed->context, "%s: %s", packed->path,
                         packed->file->error ? strerror(packed->file->error)
                                             : "it was cut short while it was being read");
    }
    /* From the end, no double covers a stored number that is yet to be read. */
    for (int64_t i = count - 1; i >= 0; i--) {
        values[i] = unpack_number(bytes + i * packed->type.bytes, packed->type);
    }
    return TYTO_OK;
}

tyto_status read_packed(void *source, const struct box *box, double *values) {
    const struct packed_numbers *packed = source;
    int64_t first = box->first[0] * packed->columns + box->first[1];
    if (box->count[1] == packed->columns) {
        return read_run(packed, first, box->count[0] * box->count[1], values);
    }
    for (int64_t row = 0; row < box->count[0]; row++) {
        TRY(read_run(packed, first + row * packed->columns, box->count[1],
                     values + row * box->count[1]));
    }
    return TYTO_OK;
}

tyto_status add_vector(struct variable_list *list, struct variable vector, const double *values,
                       int64_t count) {
    vector.type = NATIVE_NUMBER(NUMBER_FLOAT, sizeof(double));
    set_shape(&vector, &(uint64_t){count}, 1);
    struct packed_numbers packed = {.type = vector.type, .columns = count, .bytes = values};
    vector.read = read_packed;
    vector.source = COPY(list->arena, &packed, 1);
    return add_variable(list, &vector);
}
