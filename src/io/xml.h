/* Acoular's XML files, through Expat. */
#ifndef TYTO_IO_XML_H
#define TYTO_IO_XML_H

#include "io/table.h"

/* The attributes that one kind of file has on each <pos>. */
struct xml_kind {
    const char *item; /* what a <pos> stands for */
    int count;
    const char *attribute[3];
};

/* Gives a row for each <pos>. The small build refuses all. */
tyto_status parse_xml(tyto_context *context, struct arena *arena, const char *path,
                      const struct xml_kind *kind, struct number_table *table);

#endif
