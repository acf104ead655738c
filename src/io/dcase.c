#include "io/dcase.h"

#include "io/table.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A list of labels has at most this many bytes. */
enum { LABEL_FILE_LIMIT = 256 << 20 };
/* A class's or a source's number is at most this, which fits an int. */
enum { MOST_NUMBER = 1000000000 };

/* Columns; -1 where there is none. */
struct label_layout {
    int frame, class_index, source;
    int polar[2], cartesian[3];
    bool in_radians[2];
    bool is_asa;
};

#define FIND(table, ...) table_find_any(table, WORDS(__VA_ARGS__))
/* A value above this is taken for an angle, since no Cartesian label reaches so many metres. */
#define FARTHEST_VECTOR_M 10.0

enum direction_form { FORM_ANGLES, FORM_VECTORS, FORM_UNCLEAR };

/* Three columns are a vector, perhaps in metres, or whole degrees and a distance. */
static enum direction_form form_of(const struct number_table *table, int first) {
    double largest = 0;
    bool whole = true, negative = false;
    for (int row = 0; row < table->rows; row++) {
        const double *value = &table->value[(size_t)row * table->columns + first];
        largest = fmax(largest, fmax(fmax(fabs(value[0]), fabs(value[1])), fabs(value[2])));
        whole &= value[0] == floor(value[0]) && value[1] == floor(value[1]);
        negative |= value[2] < 0;
    }
    if (largest > FARTHEST_VECTOR_M) {
        return negative ? FORM_UNCLEAR : FORM_ANGLES;
    }
    return !whole || negative || largest <= 1.001 ? FORM_VECTORS : FORM_UNCLEAR;
}

/* Gives what is wrong, or NULL. Columns that the header names stay as they are. */
static const char *complete_by_position(const struct number_table *table,
                                        struct label_layout *layout) {
    /* pandas puts its index in front, under an empty heading. */
    int first = table->heading && table->heading[0][0] == '\0' && table_column_counts(table, 0);
    int columns = table->columns - first, angle = first + (columns == 4 ? 2 : 3);
    if (columns < 4 || columns > 7) {
        return "has neither a header nor 4 to 7 columns of numbers, as in "
               "frame,class,source,azimuth,elevation";
    }
    if ((layout->frame >= 0 && layout->frame != first) ||
        (layout->class_index >= 0 && layout->class_index != first + 1)) {
        return "has a header that must name both the frame and the class";
    }
    layout->frame = first;
    layout->class_index = first + 1;
    if (layout->polar[0] >= 0 || layout->cartesian[0] >= 0) {
        angle = layout->polar[0] >= 0 ? min_int(layout->polar[0], layout->polar[1])
                                      : layout->cartesian[0];
        layout->source = angle > first + 2 ? first + 2 : -1;
        return angle >= first + 2 ? NULL
                                  : "has a header that must name both the frame and the class";
    }
    enum direction_form form = columns < 6    ? FORM_ANGLES
                               : columns == 7 ? FORM_VECTORS
                                              : form_of(table, angle);
    layout->source = columns == 4 ? -1 : first + 2;
    layout->polar[0] = form == FORM_ANGLES ? angle : -1;
    layout->polar[1] = angle + 1;
    for (int axis = 0; axis < 3; axis++) {
        layout->cartesian[axis] = angle + axis;
    }
    return form == FORM_UNCLEAR
               ? "may end in x,y,z or in azimuth,elevation,distance; say which in a header"
               : NULL;
}

/* Gives what is wrong, or NULL. */
static const char *find_layout(const struct number_table *t, struct label_layout *layout) {
    *layout = (struct label_layout){
        .frame = FIND(t, "frame"),
        .class_index = FIND(t, "class"),
        .source = FIND(t, "source", "track"),
        .polar = {FIND(t, "azimuth", "azi", "az"), FIND(t, "elevation", "ele", "el")},
        .cartesian = {FIND(t, "x"), FIND(t, "y"), FIND(t, "z")}};
    int *polar = layout->polar, *xyz = layout->cartesian;
    bool has_vectors = xyz[0] >= 0 && xyz[1] >= 0 && xyz[2] >= 0;
    layout->is_asa = layout->frame < 0 && FIND(t, "time") >= 0 && FIND(t, "src") >= 0 &&
                     FIND(t, "src") == FIND(t, "idx");
    if (layout->is_asa) {
        layout->frame = FIND(t, "time");
        layout->source = FIND(t, "src");
        if (layout->class_index < 0 || polar[0] < 0 || polar[1] < 0) {
            return "must have numbers in all of ASA's columns, " ASA_HEADER;
        }
    }
    if (layout->frame < 0 && FIND(t, "start", "onset", "time", "seconds") >= 0) {
        return "has times, as DCASE 2019's labels do, where frames of 100 ms are needed";
    }
    if (!has_vectors && (polar[0] >= 0) != (polar[1] >= 0)) {
        return polar[0] >= 0 ? "has azimuths, but no elevations, as DCASE 2025's stereo labels do"
                             : "has elevations, but no azimuths";
    }
    if (polar[1] < 0) {
        polar[0] = -1;
    }
    if (!has_vectors && polar[0] < 0 && (xyz[0] >= 0 || xyz[1] >= 0 || xyz[2] >= 0)) {
        return "must have all of x, y and z";
    }
    for (int i = 0; i < 2 && polar[0] >= 0; i++) {
        layout->in_radians[i] = heading_has_any(t->heading[polar[i]], WORDS("rad", "radians"));
    }
    bool complete =
        layout->frame >= 0 && layout->class_index >= 0 && (polar[0] >= 0 || has_vectors);
    return complete ? NULL : complete_by_position(t, layout);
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
    *event = (struct event){.frame = (int)row[layout->frame],
                            .class_index = (int)row[layout->class_index],
                            .source = (int)source,
                            .direction = {0, 0, 0}};
    if (layout->polar[0] >= 0) {
        double azimuth = row[layout->polar[0]] * (layout->in_radians[0] ? 180 / PI : 1),
               elevation = row[layout->polar[1]] * (layout->in_radians[1] ? 180 / PI : 1);
        if (layout->is_asa && !(elevation > -0.1 && elevation < 180.1)) {
            return "an elevation outside ASA's 0 to 180 degrees from the zenith";
        }
        if (layout->is_asa) {
            elevation = 90 - elevation;
        }
        event->direction = direction_of(azimuth, elevation);
        return fabs(azimuth) < 360.1 && fabs(elevation) < 90.1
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
                                const char *path, struct label_table *labels) {
    struct event_list *list = &labels->events;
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
    const char *misfit = find_layout(&table, &layout);
    if (misfit) {
        return BAD_INPUT(context, "%s %s", path, misfit);
    }
    labels->is_asa = layout.is_asa;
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

tyto_status read_label_table(tyto_context *context, struct arena *arena, const char *path,
                             struct label_table *table) {
    struct stat file;
    *table = (struct label_table){0};
    if (stat(path, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0) {
        return TYTO_OK;
    }
    struct arena scratch = {0};
    tyto_status status = parse_events(context, arena, &scratch, path, table);
    arena_release(&scratch);
    return status;
}

tyto_status read_events(tyto_context *context, struct arena *arena, const char *path,
                        struct event_list *list) {
    struct label_table table;
    tyto_status status = read_label_table(context, arena, path, &table);
    *list = table.events;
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
