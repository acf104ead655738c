#include "io/acoupipe.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* A data set may have this many groups, which bounds the memory of their list. */
enum { MAX_CASES = 10000000 };
/* A group's or a member's path fits this many bytes. */
enum { NAME_SIZE = 96 };
/* A group's number has at most this many digits, so that it fits 64 bits. */
enum { MAX_GROUP_DIGITS = 18 };

struct member {
    char name[NAME_SIZE];
};

static struct member member(const char *group, const char *feature) {
    struct member path;
    format_into(path.name, sizeof path.name, "%s/%s", group, feature);
    return path;
}

struct listing {
    struct arena *arena;
    struct dataset *dataset;
    hsize_t room;
};

static bool names_case(const char *name) {
    size_t digits = strspn(name, "0123456789");
    return name[digits] == '\0' && digits <= MAX_GROUP_DIGITS;
}

static herr_t stop_at_case(hid_t root, const char *name, const H5L_info_t *link, void *data) {
    (void)root, (void)link, (void)data;
    return names_case(name);
}

bool is_acoupipe(const struct h5_file *file) {
    return H5Literate(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, stop_at_case, NULL) > 0;
}

static herr_t add_group(hid_t root, const char *name, const H5L_info_t *link, void *data) {
    (void)root, (void)link;
    const struct listing *listing = data;
    struct dataset *dataset = listing->dataset;
    if (names_case(name) && (hsize_t)dataset->cases < listing->room) {
        dataset->group[dataset->cases++] = arena_format(listing->arena, "%s", name);
    }
    return 0;
}

static int by_number(const void *first, const void *second) {
    long long a = strtoll(*(const char *const *)first, NULL, 10);
    long long b = strtoll(*(const char *const *)second, NULL, 10);
    return (a > b) - (a < b);
}

tyto_status dataset_list(const struct h5_file *file, struct arena *arena, struct dataset *dataset) {
    H5G_info_t root;
    if (H5Gget_info(file->id, &root) < 0 || root.nlinks > MAX_CASES) {
        return BAD_INPUT(file->context, "%s is damaged, or has more than %d groups", file->path,
                         MAX_CASES);
    }
    *dataset = (struct dataset){.file = file, .group = NEW(arena, const char *, root.nlinks)};
    if (dataset->group &&
        H5Literate(file->id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, add_group,
                   &(struct listing){.arena = arena, .dataset = dataset, .room = root.nlinks}) <
            0) {
        return BAD_INPUT(file->context, "%s is damaged", file->path);
    }
    if (arena->failed) {
        return NO_MEMORY(file->context);
    }
    if (dataset->cases == 0) {
        return BAD_INPUT(file->context,
                         "%s is no AcouPipe data set, which has the groups 0, 1, ...", file->path);
    }
    qsort((void *)dataset->group, dataset->cases, sizeof *dataset->group, by_number);
    return TYTO_OK;
}

struct open_matrices {
    const struct h5_file *file;
    struct h5_array array;
    int channels;
    double *packed; /* for csmtriu */
};

static tyto_status read_bin(void *source, int bin, double complex *matrix) {
    const struct open_matrices *open = source;
    int size = open->channels, skipped = 3 - open->array.shape.rank;
    const hsize_t start[3] = {bin, 0, 0}, count[3] = {1, size, size};
    if (!open->packed) {
        return h5_read(open->file, &open->array, start + skipped, count + skipped, H5_COMPLEX,
                       matrix);
    }
    TRY(h5_read(open->file, &open->array, start + skipped, count + skipped, H5_DOUBLE,
                open->packed));
    for (int i = 0; i < size; i++) {
        matrix[i * size + i] = open->packed[i * size + i];
        for (int j = i + 1; j < size; j++) {
            matrix[i * size + j] = CMPLX(open->packed[i * size + j], open->packed[j * size + i]);
            matrix[j * size + i] = conj(matrix[i * size + j]);
        }
    }
    return TYTO_OK;
}

/* A few evenly spaced frequencies are lines that were picked from a spectrum. */
static double spectrum_spacing(const struct stored_case *stored) {
    enum { FEWEST_SPECTRUM_BINS = 12 };
    double spacing = even_spacing(stored->frequency, stored->bins);
    bool whole = stored->block_seconds > 0
                     ? fabs(spacing * stored->block_seconds - 1) < 0.01
                     : stored->frequency[0] == 0 || stored->bins >= FEWEST_SPECTRUM_BINS;
    return whole ? spacing : 0;
}

static tyto_status open_case(void *source, struct arena *arena, int index,
                             struct stored_case *found) {
    const struct dataset *dataset = source;
    const struct h5_file *file = dataset->file;
    const char *group = dataset->group[index];
    bool packed =
        !h5_has(file, member(group, "csm").name) && h5_has(file, member(group, "csmtriu").name);
    struct open_matrices draft = {.file = file};
    struct h5_numbers frequencies = {0};
    TRY(h5_open_array(file, arena, member(group, packed ? "csmtriu" : "csm").name, &draft.array));
    const struct h5_shape *shape = &draft.array.shape;
    hsize_t channels = shape->size[1], bins = shape->rank == 3 ? shape->size[0] : 1;
    frequencies.count = (int)clamp((double)bins, 1, MAX_STORED_BINS);
    if (h5_has(file, member(group, "f").name)) {
        TRY(h5_read_numbers(file, arena, member(group, "f").name, MAX_STORED_BINS, &frequencies));
    }
    if (shape->rank < 2 || shape->size[shape->rank == 3 ? 2 : 0] != channels || channels < 1 ||
        channels > MAX_CHANNELS || bins != (hsize_t)frequencies.count ||
        draft.array.is_complex == packed) {
        return BAD_INPUT(file->context,
                         "%s: %s must be %s, of shape (%d, M, M) to match f, with M up to %d",
                         file->path, draft.array.name, packed ? "real" : "complex",
                         frequencies.count, MAX_CHANNELS);
    }
    draft.channels = (int)channels;
    draft.packed = packed ? NEW(arena, double, channels *channels) : NULL;
    *found = (struct stored_case){
        .name = group,
        .channels = draft.channels,
        .bins = frequencies.count,
        .frequency = frequencies.value,
        .to_power = 1,
        .read = read_bin,
        .source = COPY(arena, &draft, 1),
    };
    h5_attribute(file, group, "snapshots", 1, &found->snapshots);
    h5_attribute(file, group, "block_seconds", 1, &found->block_seconds);
    found->bin_width = found->frequency ? spectrum_spacing(found) : 0;
    return arena->failed ? NO_MEMORY(file->context) : TYTO_OK;
}

tyto_status acoupipe_open(const struct h5_file *file, struct arena *arena,
                          struct measurement *measurement) {
    struct dataset *dataset = NEW(arena, struct dataset, 1);
    if (!dataset) {
        return NO_MEMORY(file->context);
    }
    TRY(dataset_list(file, arena, dataset));
    measurement->in_pascals = true;
    measurement->cases = dataset->cases;
    measurement->open_case = open_case;
    measurement->source = dataset;
    return TYTO_OK;
}

tyto_status dataset_read_truth(const struct dataset *dataset, struct arena *arena, int index,
                               int most_sources, struct labelled_case *truth) {
    const struct h5_file *file = dataset->file;
    const char *group = dataset->group[index];
    struct member label = member(group, "source_strength_estimated");
    if (!h5_has(file, label.name) && h5_has(file, member(group, "source_strength_analytic").name)) {
        label = member(group, "source_strength_analytic");
    }
    struct h5_numbers frequencies, places, strengths;
    TRY(h5_read_numbers(file, arena, member(group, "f").name, MAX_STORED_BINS, &frequencies));
    TRY(h5_read_numbers(file, arena, member(group, "loc").name, 3 * most_sources, &places));
    TRY(h5_read_numbers(file, arena, label.name, frequencies.count * most_sources, &strengths));
    int count = places.count / 3;
    if (places.shape.size[0] != 3 || strengths.count != frequencies.count * count) {
        return BAD_INPUT(file->context,
                         "%s: group %s needs loc of shape (3, J) and strengths of shape (%d, J)",
                         file->path, group, frequencies.count);
    }
    for (int i = 0; i < strengths.count; i++) {
        if (strengths.value[i] <= 0) {
            return BAD_INPUT(file->context, "%s: %s is not positive", file->path, label.name);
        }
    }
    tyto_point *position = NEW(arena, tyto_point, count);
    if (!position) {
        return NO_MEMORY(file->context);
    }
    for (int j = 0; j < count; j++) {
        position[j] =
            (tyto_point){places.value[j], places.value[count + j], places.value[2 * count + j]};
    }
    *truth = (struct labelled_case){.bins = frequencies.count,
                                    .sources = count,
                                    .frequency = frequencies.value,
                                    .position = position,
                                    .strength = strengths.value};
    return TYTO_OK;
}

void dataset_write_case(struct h5_file *file, int index, const struct labelled_case *labelled) {
    char group[NAME_SIZE];
    format_into(group, sizeof group, "%d", index);
    hsize_t bins = labelled->bins, sources = labelled->sources, channels = labelled->channels;
    double places[3 * MAX_CHANNELS];
    for (hsize_t j = 0; j < sources; j++) {
        places[j] = labelled->position[j].x;
        places[sources + j] = labelled->position[j].y;
        places[2 * sources + j] = labelled->position[j].z;
    }
    const struct {
        const char *name;
        struct h5_shape shape;
        const double *values;
    } features[] = {
        {"f", {1, {bins}}, labelled->frequency},
        {"loc", {2, {3, sources}}, places},
        {"source_strength_estimated", {2, {bins, sources}}, labelled->strength},
        {"source_strength_analytic", {2, {bins, sources}}, labelled->expected_strength},
        {"noise_strength_estimated", {2, {bins, channels}}, labelled->noise},
        {"noise_strength_analytic", {2, {bins, channels}}, labelled->expected_noise},
    };
    h5_write(file, member(group, "csm").name, H5_COMPLEX,
             (struct h5_shape){3, {bins, channels, channels}}, labelled->matrix);
    for (int i = 0; i < COUNT_OF(features); i++) {
        if (features[i].values) {
            h5_write(file, member(group, features[i].name).name, H5_DOUBLE, features[i].shape,
                     features[i].values);
        }
    }
    if (labelled->snapshots > 0) {
        h5_set_number(file, group, "snapshots", labelled->snapshots);
    }
    if (labelled->block_seconds > 0) {
        h5_set_number(file, group, "block_seconds", labelled->block_seconds);
    }
}
