#include "output/map/mesh.h"

#include "io/mesh/ply.h"
#include "output/html.h"
#include "output/map/layers.h"
#include "output/plot/map_style.h"

#include <string.h>

#define FLOOR_SHARE 1e-10    /* Of a map's peak. Viewers cannot colour a level of minus infinity. */
enum { MOST_DRAWN = 80000 }; /* These faces take 2 MB of the page, and turn smoothly. */

/* Turns the powers into levels, and gives the highest. */
static double make_levels(const struct case_record *record, float *map) {
    double peak = 1e-30;
    for (int i = 0; i < grid_size(&record->grid); i++) {
        peak = fmax(peak, map[i]);
    }
    for (int i = 0; i < grid_size(&record->grid); i++) {
        map[i] = (float)(10 * log10(fmax(map[i], FLOOR_SHARE * peak) / case_unit_power(record)));
    }
    return 10 * log10(peak / case_unit_power(record));
}

void print_map_ply(struct text *file, const struct case_record *record, double range_db) {
    struct arena arena = {0};
    const struct grid *grid = &record->grid;
    enum layer layer = main_layer(record);
    struct ply_column *columns = NEW(&arena, struct ply_column, 1 + record->bands);
    uint8_t(*colours)[3] = arena_alloc(&arena, grid_size(grid), sizeof *colours);
    int count = 0;
    double top_db = 0;
    for (int b = -1; b < record->bands && !arena.failed; b++) {
        const struct band_record *band = b >= 0 ? &record->band[b] : NULL;
        float *map = !band || band->das ? draw_layer(&arena, record, band, layer, grid) : NULL;
        if (map && band) {
            make_levels(record, map);
            columns[count++] = (struct ply_column){
                arena_format(&arena, "level_db_%.8gHz", band->band.frequency_hz), map};
        } else if (map) {
            top_db = make_levels(record, map);
            columns[count++] =
                (struct ply_column){record->ranks_unweighted ? "level_db" : "level_dba", map};
        }
    }
    const char *comment = arena_format(
        &arena, "The map of %s, in metres and %s. The colours span %.1f to %.1f dB.",
        layer_title(record, layer), case_level_unit(record), top_db - range_db, top_db);
    file->failed |= arena.failed;
    for (int i = 0; i < grid_size(grid) && !arena.failed; i++) {
        struct colour colour = shade(1 + (columns[0].value[i] - top_db) / range_db);
        memcpy(colours[i],
               (uint8_t[]){(uint8_t)(UINT8_MAX * colour.red), (uint8_t)(UINT8_MAX * colour.green),
                           (uint8_t)(UINT8_MAX * colour.blue)},
               sizeof *colours);
    }
    if (!arena.failed) {
        struct mesh mapped = grid->surface->mesh;
        mapped.count = grid->surface->seen;
        print_ply(file, &mapped, comment, (const uint8_t(*)[3])colours, columns, count);
    }
    arena_release(&arena);
}

struct lattice {
    tyto_point origin;
    double step;
    int stride; /* Of a cloud, only each such point is drawn. */
};

/* Puts the corners of some faces on the lattice, and counts those that still have three. */
static int pack_faces(const struct mesh *mesh, int first, int end, const struct lattice *lattice,
                      struct text *bytes) {
    int count = 0;
    for (int i = first; i < end; i += lattice->stride) {
        uint16_t corners[3][3];
        for (int k = 0; k < 3; k++) {
            tyto_point at = point_scaled(point_minus(mesh->face[i].corner[k], lattice->origin),
                                         1 / lattice->step);
            memcpy(corners[k],
                   (uint16_t[]){(uint16_t)lround(at.x), (uint16_t)lround(at.y),
                                (uint16_t)lround(at.z)},
                   sizeof *corners);
        }
        bool collapses = false;
        for (int k = 0; k < 3 && !mesh->is_cloud; k++) {
            collapses |= memcmp(corners[k], corners[(k + 1) % 3], sizeof *corners) == 0;
        }
        count += !collapses;
        if (bytes && !collapses) {
            text_append(bytes, corners, mesh->is_cloud ? sizeof *corners : sizeof corners);
        }
    }
    return count;
}

/* A coarser lattice simplifies a mesh, as its small faces collapse. */
json_t *mesh_json(const struct surface *surface) {
    if (!surface) {
        return json_null();
    }
    const struct mesh *mesh = &surface->mesh;
    struct box_3d box = box_of_faces(mesh->face, mesh->count);
    struct lattice lattice = {.origin = box.low,
                              .step = fmax(point_distance(box.low, box.high), 1e-3) / UINT16_MAX,
                              .stride = mesh->is_cloud ? 1 + mesh->count / MOST_DRAWN : 1};
    while (pack_faces(mesh, 0, mesh->count, &lattice, NULL) > MOST_DRAWN) {
        lattice.step *= 2;
    }
    struct text bytes = {0}, encoded = {0};
    int seen = pack_faces(mesh, 0, surface->seen, &lattice, &bytes);
    pack_faces(mesh, surface->seen, mesh->count, &lattice, &bytes);
    print_base64(&encoded, &bytes);
    json_t *result =
        encoded.failed ? NULL
                       : json_pack("{sb si s[fff] sf sf sf ss}", "is_cloud", mesh->is_cloud, "seen",
                                   seen, "origin", box.low.x, box.low.y, box.low.z, "step",
                                   lattice.step, "spacing", surface->spacing, "array_z",
                                   surface->centre.z, "corners", encoded.data ? encoded.data : "");
    text_release(&bytes);
    text_release(&encoded);
    return result;
}
