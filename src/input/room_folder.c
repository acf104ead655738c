#include "input/room_folder.h"

#include "array/presets.h"
#include "array/receiver.h"
#include "input/array_setup.h"
#include "input/excerpt.h"
#include "io/folder.h"
#include "io/table.h"
#include "nn/row_kernels.h"
#include "scene/simulate/sounds.h"

#include <unistd.h>

enum { RESPONSE_TAPS = SCENE_RATE * 6 / 5, LONGEST_TABLE = 1 << 20 };

struct room_reader {
    tyto_context *context;
    struct arena *arena;
    const char *folder;
    int channels; /* of the files */
    int channel[MAX_RECEIVER_CHANNELS];
    struct measured_room *room;
};

static tyto_status read_array(struct room_reader *r, int most_channels) {
    const char *path = arena_format(r->arena, "%s/array.csv", r->folder);
    if (!path) {
        return NO_MEMORY(r->context);
    }
    struct receiver whole;
    tyto_array_options array = {.name = access(path, F_OK) == 0 ? path : AMBISONIC_NAME};
    TRY(load_receiver(r->context, r->arena, &array, &whole));
    r->channels = whole.count;
    for (int i = 0; i < whole.count; i++) {
        r->channel[i] = i;
    }
    int count = thin_channels(&whole, r->channel, whole.count, most_channels);
    r->room->receiver = count < whole.count ? receiver_part(&whole, r->channel, count) : whole;
    return TYTO_OK;
}

static tyto_status read_response(const struct room_reader *r, struct arena *scratch,
                                 const char *name, struct seat *seat) {
    const char *path = arena_format(scratch, "%s/%s", r->folder, name);
    struct excerpt excerpt = {
        .samples = RESPONSE_TAPS, .channels = r->room->receiver.count, .channel = r->channel};
    excerpt.value = NEW(r->arena, float, (size_t)excerpt.channels *RESPONSE_TAPS);
    if (!path || !excerpt.value) {
        return NO_MEMORY(r->context);
    }
    struct measurement file;
    TRY(open_recording(r->context, scratch, &(tyto_input){.path = path}, &file));
    if (file.channels != r->channels) {
        return BAD_INPUT(r->context,
                         "%s has %d channels, but its room's array has %d; without array.csv that "
                         "is first-order ambisonics",
                         path, file.channels, r->channels);
    }
    TRY(read_excerpt(r->context, &file, &excerpt));
    double energy = row_kernels()->dot(RESPONSE_TAPS, excerpt.value, excerpt.value);
    if (!(energy > 0)) {
        return BAD_INPUT(r->context, "%s is silent in its first channel", path);
    }
    scale_signal(excerpt.value, (size_t)excerpt.channels * RESPONSE_TAPS, 1 / sqrt(energy));
    seat->response = excerpt.value;
    return TYTO_OK;
}

static tyto_status read_seats(const struct room_reader *r) {
    const char *path = arena_format(r->arena, "%s/sources.csv", r->folder), *text = NULL;
    struct number_table table;
    if (path) {
        TRY(read_text(r->context, r->arena, path, LONGEST_TABLE, &text));
    } else {
        return NO_MEMORY(r->context);
    }
    TRY(parse_number_table(r->context, r->arena, path, text, &table));
    int azimuth = table_find(&table, "azimuth"), elevation = table_find(&table, "elevation");
    int file = table.cell_heading ? table.cells - 1 : -1;
    while (file >= 0 && !heading_has_word(table.cell_heading[file], "file")) {
        file--;
    }
    if (table.rows == 0 || azimuth < 0 || elevation < 0 || file < 0) {
        return BAD_INPUT(r->context, "%s needs the columns file, azimuth_deg and elevation_deg",
                         path);
    }
    r->room->taps = RESPONSE_TAPS;
    r->room->seats = table.rows;
    r->room->seat = NEW(r->arena, struct seat, table.rows);
    for (int row = 0; row < table.rows && r->room->seat; row++) {
        struct seat *seat = &r->room->seat[row];
        seat->direction =
            direction_of(table_value(&table, row, azimuth), table_value(&table, row, elevation));
        if (file >= table.row[row]->count || !point_is_finite(seat->direction)) {
            return BAD_INPUT(r->context, "%s: line %d lacks its file or its direction", path,
                             table.row[row]->line);
        }
        struct arena scratch = {0};
        tyto_status status = read_response(r, &scratch, table.row[row]->text[file], seat);
        arena_release(&scratch);
        TRY(status);
    }
    return r->room->seat ? TYTO_OK : NO_MEMORY(r->context);
}

tyto_status load_rooms(tyto_context *context, struct arena *arena, const char *folder,
                       int most_channels, struct room_bank *bank) {
    struct path_list paths;
    TRY(list_folder(context, arena, folder, LIST_FOLDERS, 0, &paths));
    if (paths.count == 0) {
        return BAD_INPUT(context, "%s needs a folder for each room", folder);
    }
    *bank = (struct room_bank){.rooms = paths.count,
                               .room = NEW(arena, struct measured_room, paths.count)};
    for (int i = 0; i < paths.count && bank->room; i++) {
        struct room_reader reader = {
            .context = context, .arena = arena, .folder = paths.path[i], .room = &bank->room[i]};
        TRY(read_array(&reader, most_channels));
        TRY(read_seats(&reader));
    }
    return bank->room ? TYTO_OK : NO_MEMORY(context);
}
