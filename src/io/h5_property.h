/* Small values as different programs store them in HDF5: names in any case, and numbers as
 * attributes, data sets or compound types. */
#ifndef TYTO_IO_H5_PROPERTY_H
#define TYTO_IO_H5_PROPERTY_H

#include "io/h5.h"

struct h5_name {
    char text[256];
};

/* The path as the file spells it, whatever the case and trailing blanks; as given if there is none.
 */
struct h5_name h5_spelling(const struct h5_file *file, const char *path);

enum { PROPERTY_NUMBERS = 6, PROPERTY_TEXT = 1024 };

struct h5_property {
    bool present;
    int count, columns; /* of numbers, and of those along the last axis; 0 for anything else */
    double number[PROPERTY_NUMBERS];
    char text[PROPERTY_TEXT];
};

/* An attribute of the object, a data set in it, or a member of its compound type. Members named as
 * axes come in the order x, y, z, with minima before maxima. */
struct h5_property h5_property(const struct h5_file *file, const char *object, const char *name);

#endif
