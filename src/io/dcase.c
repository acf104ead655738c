#include "io/dcase.h"

#include "io/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LABEL_FILE_LIMIT = 256 << 20, MOST_NUMBER = 1000000000 };

/* Columns; -1 where there is none. */
struct label_layout {
    int frame, class_index, source;
    int polar[2], cartesian[3];
};

static int find_any(const struct number_table *table, const char *const *words) {
    int column = -1;
    for (; *words && column < 0; words++) {
        column = table_find(table, *words);
    }
    return column;
}

#define FIND(table, ...) find_any(table, (const char *const[]){__VA_ARGS__, NULL})

static bool layout_from_header(const struct number_table *t, struct label_layout *layout) {
    *layout =
        (struct label_layout){FIND(t, "frame"),
                              FIND(t, "class"),
                              FIND(t, "source", "track"),
                              {FIND(t, "azimuth", "azi", "az"), FIND(t, "elevation", "ele", "el")},
                              {FIND(t, "x"), FIND(t, "y"), FIND(t, "z")}};
    const int *xyz = layout->cartesian;
    layout->polar[0] = layout->polar[1] < 0 ? -1 : layout->polar[0];
    return layout->frame >= 0 && layout->class_index >= 0 &&
           (layout->polar[0] >= 0 || (xyz[0] >= 0 && xyz[1] >= 0 && xyz[2] >= 0));
}

/* Six columns end in a vector, or in angles and a distance, and then not all are within 1. */
static bool ends_in_vectors(const struct number_table *table, int first) {
    for (int row = 0; row < table->rows; row++) {
        for (int column = first + 3; column < first + 6; column++) {
            if (fabs(table_value(table, row, column)) > 1.001) {
                return false;
            }
        }
    }
    return true;
}

static bool layout_by_position(const struct number_table *table, struct label_layout *layout) {
    /* pandas puts its index in front, under an empty heading. */
    int first = table->heading && table->heading[0][0] == '\0' && table_column_counts(table, 0);
    int columns = table->columns - first, angle = first + (columns == 4 ? 2 : 3);
    bool cartesian = columns == 7 || (columns == 6 && ends_in_vectors(table, first));
    *layout = (struct label_layout){first,
                                    first + 1,
                                    columns == 4 ? -1 : first + 2,
                                    {cartesian ? -1 : angle, angle + 1},
                                    {angle, angle + 1, angle + 2}};
    return columns >= 4 && columns <= 7;
}

static bool is_count(double value, double most) {
    return value >= 0 && value <= most && value == floor(value);
}

/* Gives what is wrong with the row, or NULL. */
static const char *read_row(const double *row, const struct label_layout *layout,
                            struct event *event) {
    double source = layout->source < 0 ? 0 : row[layout->source];
    if (!is_count(row[layout->frame], MAX_FRAME)) {
        return "a frame that is no whole number from 0";
    }
    if (!is_count(row[layout->class_index], MOST_NUMBER) || !is_count(source, MOST_NUMBER)) {
        return "a class or source that is no whole number from 0";
    }
    *event = (struct event){
        (int)row[layout->frame], (int)row[layout->class_index], (int)source, {0, 0, 0}};
    if (layout->polar[0] >= 0) {
        double azimuth = row[layout->polar[0]], elevation = row[layout->polar[1]];
        event->direction = direction_of(azimuth, elevation);
        return fabs(azimuth) <= 360 && fabs(elevation) <= 90
                   ? NULL
                   : "an azimuth beyond 360 or an elevation beyond 90 degrees";
    }
    const int *xyz = layout->cartesian;
    event->direction = point_unit((tyto_point){row[xyz[0]], row[xyz[1]], row[xyz[2]]});
    return point_length(event->direction) > 0.5 ? NULL : "a vector without a direction";
}

static int by_frame(const void *left, const void *right) {
    const struct event *a = *(const struct event *const *)left,
                       *b = *(const struct event *const *)right;
    return a->frame != b->frame ? a->frame - b->frame : (a > b) - (a < b);
}

static tyto_status parse_events(tyto_context *context, struct arena *arena, struct arena *scratch,
                                const char *path, struct event_list *list) {
    const char *text = NULL;
    struct number_table table;
    struct label_layout layout;
    TRY(read_text(context, scratch, path, LABEL_FILE_LIMIT, &text));
    TRY(parse_number_table(context, scratch, path, text, &table));
    if (table.rows == 0) {
        /* A header may stand alone, but rows that were not understood must not count as silence. */
        const char *second = strpbrk(text + strspn(text, " \t\r\n"), "\r\n");
        return second && second[strspn(second, " \t\r\n,;")] != '\0'
                   ? BAD_INPUT(context, "%s has no rows of numbers", path)
                   : TYTO_OK;
    }
    if (FIND(&table, "azimuth", "azi", "az") == table.columns - 1 &&
        !layout_from_header(&table, &layout)) {
        return BAD_INPUT(context, "%s has azimuths, but no elevations", path);
    }
    if (!layout_from_header(&table, &layout) && !layout_by_position(&table, &layout)) {
        return BAD_INPUT(context,
                         "%s has %d columns of numbers, but labels have 4 to 7, as in "
                         "frame,class,source,azimuth,elevation",
                         path, table.columns);
    }
    struct event *events = NEW(scratch, struct event, table.rows);
    const struct event **order = NEW(scratch, const struct event *, table.rows);
    list->event = NEW(arena, struct event, table.rows);
    if (scratch->failed || !list->event) {
        return NO_MEMORY(context);
    }
    for (int row = 0; row < table.rows; row++) {
        const char *fault =
            read_row(table.value + (size_t)row * table.columns, &layout, &events[row]);
        if (fault) {
            return BAD_INPUT(context, "%s: row %d has %s", path, row + 1, fault);
        }
        order[row] = &events[row];
    }
    qsort((void *)order, table.rows, sizeof(const struct event *), by_frame);
    for (; list->count < table.rows; list->count++) {
        list->event[list->count] = *order[list->count];
    }
    return TYTO_OK;
}

tyto_status read_events(tyto_context *context, struct arena *arena, const char *path,
                        struct event_list *list) {
    struct stat file;
    *list = (struct event_list){0};
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0) {
        return TYTO_OK;
    }
    struct arena scratch = {0};
    tyto_status status = parse_events(context, arena, &scratch, path, list);
    arena_release(&scratch);
    return status;
}

tyto_status check_classes(tyto_context *context, const char *path, const struct event_list *list,
                          int classes) {
    for (int i = 0; i < list->count; i++) {
        if (list->event[i].class_index >= classes) {
            return BAD_INPUT(
                context, "%s has class %d in frame %d, but there are %d classes, counted from 0",
                path, list->event[i].class_index, list->event[i].frame, classes);
        }
    }
    return TYTO_OK;
}

void print_event(struct text *text, const struct event *event, bool cartesian) {
    tyto_point u = event->direction;
    text_print(text, "%d,%d,%d,", event->frame, event->class_index, event->source);
    if (cartesian) {
        text_print(text, "%.4f,%.4f,%.4f,0\n", u.x, u.y, u.z);
    } else {
        text_print(text, "%ld,%ld\n", lround(azimuth_deg(u)), lround(elevation_deg(u)));
    }
}
