#include "io/h5.h"

#include "base/text.h"
#include "io/file.h"

#include <errno.h>
#include <math.h>
#include <string.h>

/* HDF5's cache of chunks has this many slots, a prime, as its manual advises. */
enum { CACHE_SLOTS = 2003 };
/* HDF5's cache of chunks holds this many bytes, so that samples that are read a short time at once
 * unpack each chunk only once. */
enum { CACHE_BYTES = 1 << 24 };

static void prepare_library(void) {
    /* HDF5's exit handler crashes on a file that a full disk kept from closing. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

void h5_release(hid_t id) {
    if (id >= 0) {
        H5Idec_ref(id);
    }
}

static void close_file(void *resource) {
    const struct h5_file *file = resource;
    h5_release(file->complex_type);
    h5_release(file->access);
    h5_release(file->id);
}

static void close_array(void *resource) {
    h5_release(*(hid_t *)resource);
}

// NOLINTBEGIN(readability-non-const-parameter): HDF5 fixes the signature
static herr_t refuse_link(const char *file, const char *group, const char *target_file,
                          const char *target, unsigned *flags, hid_t access, void *data) {
    (void)file, (void)group, (void)target_file, (void)target, (void)flags, (void)access, (void)data;
    return -1;
}
// NOLINTEND(readability-non-const-parameter)

static tyto_status adopt(tyto_context *context, struct arena *arena, const char *path, hid_t id,
                         struct h5_file **result) {
    struct h5_file *file = NEW(arena, struct h5_file, 1);
    if (!file) {
        h5_release(id);
        return NO_MEMORY(context);
    }
    *file = (struct h5_file){.context = context,
                             .path = path,
                             .id = id,
                             .access = H5Pcreate(H5P_DATASET_ACCESS),
                             .complex_type = H5Tcreate(H5T_COMPOUND, 2 * sizeof(double)),
                             .failed = false};
    if (!arena_own(arena, close_file, file) ||
        H5Pset_chunk_cache(file->access, CACHE_SLOTS, CACHE_BYTES, H5D_CHUNK_CACHE_W0_DEFAULT) <
            0 ||
        H5Pset_elink_cb(file->access, refuse_link, NULL) < 0 ||
        H5Tinsert(file->complex_type, "r", 0, H5T_NATIVE_DOUBLE) < 0 ||
        H5Tinsert(file->complex_type, "i", sizeof(double), H5T_NATIVE_DOUBLE) < 0) {
        return NO_MEMORY(context);
    }
    *result = file;
    return TYTO_OK;
}

static hid_t native_type(const struct h5_file *file, enum h5_type type) {
    return type == H5_COMPLEX ? file->complex_type
           : type == H5_FLOAT ? H5T_NATIVE_FLOAT
           : type == H5_INT   ? H5T_NATIVE_INT
                              : H5T_NATIVE_DOUBLE;
}

static herr_t find_version_error(unsigned depth, const H5E_error2_t *error, void *found) {
    (void)depth;
    *(bool *)found |= error->desc && strstr(error->desc, "version");
    return 0;
}

const char *h5_failure(const char *otherwise) {
    bool is_too_new = false;
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, find_version_error, &is_too_new);
    return is_too_new ? "is in a format that is newer than the library (" H5_PACKAGE_STRING ")"
                        "; write the file without libver=\"latest\", or convert it with the "
                        "h5repack of a newer HDF5"
                      : otherwise;
}

bool is_h5_file(const char *path) {
    prepare_library();
    return H5Fis_hdf5(path) > 0;
}

tyto_status h5_open(tyto_context *context, struct arena *arena, const char *path,
                    struct h5_file **file) {
    TRY(check_readable(context, path, NULL));
    if (!is_h5_file(path)) {
        return BAD_INPUT(context, "%s is not an HDF5 file", path);
    }
    hid_t id = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    if (id < 0) {
        return BAD_INPUT(context, "%s %s", path,
                         h5_failure("is cut short, damaged or still open for writing"));
    }
    return adopt(context, arena, path, id, file);
}

bool h5_has(const struct h5_file *file, const char *name) {
    return H5Lexists(file->id, name, file->access) > 0;
}

static bool is_stored_elsewhere(hid_t array) {
    hid_t creation = H5Dget_create_plist(array);
    bool elsewhere = H5Pget_layout(creation) == H5D_VIRTUAL || H5Pget_external_count(creation) != 0;
    h5_release(creation);
    return elsewhere;
}

hid_t h5_open_stored(const struct h5_file *file, const char *name) {
    hid_t array = H5Dopen2(file->id, name, file->access);
    if (array >= 0 && is_stored_elsewhere(array)) {
        h5_release(array);
        return -1;
    }
    return array;
}

static double value_count(const struct h5_shape *shape) {
    double count = 1;
    for (int axis = 0; axis < shape->rank; axis++) {
        count *= (double)shape->size[axis];
    }
    return count;
}

/* HDF5 reads zeros where nothing was written, so a tiny file can claim any size. */
static bool is_mostly_unwritten(const struct h5_array *array) {
    enum { HARMLESS_VALUES = 1 << 26, BEST_COMPRESSION = 1 << 12 };
    return value_count(&array->shape) >
           HARMLESS_VALUES + BEST_COMPRESSION * (double)H5Dget_storage_size(array->id);
}

static bool describe(struct h5_array *array) {
    hid_t type = H5Dget_type(array->id), space = H5Dget_space(array->id);
    H5T_class_t kind = H5Tget_class(type);
    array->is_complex = kind == H5T_COMPOUND && H5Tget_member_index(type, "r") >= 0 &&
                        H5Tget_member_index(type, "i") >= 0;
    array->integer_bits = kind == H5T_INTEGER ? 8 * (int)H5Tget_size(type) : 0;
    array->is_unsigned = kind == H5T_INTEGER && H5Tget_sign(type) == H5T_SGN_NONE;
    array->shape.rank = H5Sget_simple_extent_ndims(space);
    bool usable = (array->is_complex || kind == H5T_INTEGER || kind == H5T_FLOAT) &&
                  H5Sget_simple_extent_type(space) != H5S_NULL && array->shape.rank >= 0 &&
                  array->shape.rank <= H5_MAX_RANK &&
                  H5Sget_simple_extent_dims(space, array->shape.size, NULL) >= 0;
    h5_release(type);
    h5_release(space);
    return usable;
}

tyto_status h5_try_array(const struct h5_file *file, struct arena *arena, const char *name,
                         struct h5_array *array, const char **flaw) {
    hid_t *id = NEW(arena, hid_t, 1);
    *array = (struct h5_array){.name = arena_format(arena, "%s", name)};
    if (arena->failed) {
        return NO_MEMORY(file->context);
    }
    *id = h5_open_stored(file, name);
    array->id = *id;
    *flaw = NULL;
    if (array->id < 0) {
        *flaw = h5_failure("is not a data set stored in this file");
    } else if (!describe(array)) {
        *flaw = "is not an array of numbers with at most three axes";
    } else if (is_mostly_unwritten(array)) {
        *flaw = arena_format(arena, "claims %.3g values, but the file does not hold them",
                             value_count(&array->shape));
    }
    return arena_own(arena, close_array, id) && !arena->failed ? TYTO_OK : NO_MEMORY(file->context);
}

tyto_status h5_open_array(const struct h5_file *file, struct arena *arena, const char *name,
                          struct h5_array *array) {
    if (!h5_has(file, name)) {
        return BAD_INPUT(file->context, "%s has no data set %s", file->path, name);
    }
    const char *flaw = NULL;
    TRY(h5_try_array(file, arena, name, array, &flaw));
    return flaw ? BAD_INPUT(file->context, "%s: %s %s", file->path, name, flaw) : TYTO_OK;
}

/* The spaces in memory and in the file of one box. */
struct box {
    hid_t memory, stored;
};

static struct box select_box(hid_t array, int rank, const hsize_t *start, const hsize_t *count) {
    struct box box = {H5Screate_simple(rank, count, NULL), H5Dget_space(array)};
    if (H5Sselect_hyperslab(box.stored, H5S_SELECT_SET, start, NULL, count, NULL) < 0) {
        h5_release(box.stored);
        box.stored = -1;
    }
    return box;
}

tyto_status h5_read(const struct h5_file *file, const struct h5_array *array, const hsize_t *start,
                    const hsize_t *count, enum h5_type type, void *values) {
    struct box box = {H5S_ALL, H5S_ALL};
    if (start) {
        box = select_box(array->id, array->shape.rank, start, count);
    }
    herr_t result =
        H5Dread(array->id, native_type(file, type), box.memory, box.stored, H5P_DEFAULT, values);
    if (start) {
        h5_release(box.memory);
        h5_release(box.stored);
    }
    if (result < 0) {
        return BAD_INPUT(file->context,
                         "%s: %s is damaged, of the wrong type, or needs a compression filter that "
                         "HDF5 lacks here",
                         file->path, array->name);
    }
    return TYTO_OK;
}

tyto_status h5_read_numbers(const struct h5_file *file, struct arena *arena, const char *name,
                            int limit, struct h5_numbers *numbers) {
    struct h5_array array;
    TRY(h5_open_array(file, arena, name, &array));
    double count = value_count(&array.shape);
    if (count < 1 || count > limit) {
        return BAD_INPUT(file->context, "%s: %s has %.0f values; 1 to %d are possible", file->path,
                         name, count, limit);
    }
    *numbers = (struct h5_numbers){
        .shape = array.shape, .count = (int)count, .value = NEW(arena, double, count)};
    if (!numbers->value) {
        return NO_MEMORY(file->context);
    }
    TRY(h5_read(file, &array, NULL, NULL, H5_DOUBLE, numbers->value));
    for (int i = 0; i < numbers->count; i++) {
        if (!isfinite(numbers->value[i])) {
            return BAD_INPUT(file->context, "%s: %s holds NaN or infinity", file->path, name);
        }
    }
    return TYTO_OK;
}

/* Returns the attribute, or a negative number, and counts its values. */
static hid_t open_attribute(const struct h5_file *file, const char *object, const char *name,
                            hssize_t *count) {
    hid_t attribute = H5Aopen_by_name(file->id, object, name, H5P_DEFAULT, file->access);
    hid_t space = H5Aget_space(attribute);
    *count = H5Sget_simple_extent_npoints(space);
    h5_release(space);
    return attribute;
}

int h5_attribute(const struct h5_file *file, const char *object, const char *name, int room,
                 double *values) {
    hssize_t count = 0;
    hid_t attribute = open_attribute(file, object, name, &count);
    bool read = count > 0 && count <= room && H5Aread(attribute, H5T_NATIVE_DOUBLE, values) >= 0;
    h5_release(attribute);
    return read ? (int)count : 0;
}

tyto_status h5_create(tyto_context *context, struct arena *arena, const char *path,
                      const char *temporary, struct h5_file **file) {
    prepare_library();
    hid_t id = H5Fcreate(temporary, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    if (id < 0) {
        return FAIL(context, TYTO_CANNOT_WRITE, "cannot write %s: %s", path, strerror(errno));
    }
    return adopt(context, arena, path, id, file);
}

void h5_write(struct h5_file *file, const char *name, enum h5_type type, struct h5_shape shape,
              const void *values) {
    hid_t links = H5Pcreate(H5P_LINK_CREATE), creation = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_create_intermediate_group(links, 1);
    H5Pset_obj_track_times(creation, false); /* so that a seed fixes the bytes */
    hid_t space = H5Screate_simple(shape.rank, shape.size, NULL), native = native_type(file, type);
    hid_t array = H5Dcreate2(file->id, name, native, space, links, creation, H5P_DEFAULT);
    file->failed |= values && H5Dwrite(array, native, H5S_ALL, H5S_ALL, H5P_DEFAULT, values) < 0;
    file->failed |= H5Dclose(array) < 0;
    h5_release(space);
    h5_release(creation);
    h5_release(links);
}

void h5_write_rows(struct h5_file *file, const char *name, enum h5_type type, hsize_t first,
                   hsize_t rows, const void *values) {
    struct h5_array array = {.id = H5Dopen2(file->id, name, H5P_DEFAULT)};
    file->failed |= !describe(&array);
    array.shape.size[0] = rows;
    struct box box =
        select_box(array.id, array.shape.rank, (hsize_t[H5_MAX_RANK]){first}, array.shape.size);
    file->failed |= H5Dwrite(array.id, native_type(file, type), box.memory, box.stored, H5P_DEFAULT,
                             values) < 0;
    file->failed |= H5Dclose(array.id) < 0;
    h5_release(box.memory);
    h5_release(box.stored);
}

static void set_attribute(struct h5_file *file, const char *object, const char *name, hid_t type,
                          struct h5_shape shape, const void *values) {
    hid_t space = H5Screate_simple(shape.rank, shape.size, NULL);
    hid_t owner = H5Oopen(file->id, object, H5P_DEFAULT);
    hid_t attribute = H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= H5Awrite(attribute, type, values) < 0;
    h5_release(attribute);
    h5_release(owner);
    h5_release(space);
}

void h5_make_group(struct h5_file *file, const char *name) {
    hid_t group = H5Gcreate2(file->id, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    file->failed |= group < 0 || H5Gclose(group) < 0;
}

void h5_set_attribute(struct h5_file *file, const char *object, const char *name,
                      struct h5_shape shape, const double *values) {
    set_attribute(file, object, name, H5T_NATIVE_DOUBLE, shape, values);
}

void h5_set_number(struct h5_file *file, const char *object, const char *name, double value) {
    h5_set_attribute(file, object, name, (struct h5_shape){0}, &value);
}

void h5_set_integer(struct h5_file *file, const char *object, const char *name, int value) {
    set_attribute(file, object, name, H5T_NATIVE_INT, (struct h5_shape){0}, &value);
}

void h5_set_text(struct h5_file *file, const char *object, const char *name, const char *text) {
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, H5T_VARIABLE);
    H5Tset_cset(type, H5T_CSET_UTF8);
    set_attribute(file, object, name, type, (struct h5_shape){0}, (const void *)&text);
    h5_release(type);
}

tyto_status h5_finish(struct h5_file *file) {
    file->failed |= H5Fclose(file->id) < 0;
    file->id = -1;
    if (file->failed) {
        return FAIL(file->context, TYTO_CANNOT_WRITE, "cannot write %s: %s", file->path,
                    strerror(errno));
    }
    return TYTO_OK;
}
