#include "io/h5_property.h"

#include "base/text.h"

#include <string.h>
#include <strings.h>

/* Types within types are followed to this depth. */
enum { MOST_NESTING = 3 };

struct search {
    const char *wanted;
    size_t length;
    struct h5_name found;
};

static herr_t compare(struct search *search, const char *name) {
    if (strncasecmp(name, search->wanted, search->length) != 0) {
        return 0;
    }
    const char *rest = name + search->length;
    if (rest[strspn(rest, " \t")] != '\0') {
        return 0;
    }
    format_into(search->found.text, sizeof search->found.text, "%s", name);
    return 1;
}

static herr_t compare_link(hid_t group, const char *name, const H5L_info_t *link, void *search) {
    (void)group, (void)link;
    return compare(search, name);
}

static herr_t compare_attribute(hid_t object, const char *name, const H5A_info_t *info,
                                void *search) {
    (void)object, (void)info;
    return compare(search, name);
}

struct h5_name h5_spelling(const struct h5_file *file, const char *path) {
    struct h5_name whole = {""};
    while (*path) {
        struct search search = {.wanted = path, .length = strcspn(path, "/")};
        size_t used = strlen(whole.text);
        if (H5Literate_by_name(file->id, used > 0 ? whole.text : "/", H5_INDEX_NAME, H5_ITER_NATIVE,
                               NULL, compare_link, &search, file->access) <= 0) {
            format_into(search.found.text, sizeof search.found.text, "%.*s", (int)search.length,
                        path);
        }
        format_into(whole.text + used, sizeof whole.text - used, "%s%s", used > 0 ? "/" : "",
                    search.found.text);
        path += search.length + (path[search.length] == '/');
    }
    return whole;
}

/* From 0 for "x" or "xMin" to 5 for "zMax"; -1 for other names. */
static int axis_place(const char *name) {
    const char *max = strcasestr(name, "max"), *extreme = max ? max : strcasestr(name, "min");
    for (const char *letter = name; *letter; letter++) {
        const char *axis = strchr("xyzXYZ", *letter);
        if (axis && !(extreme && letter >= extreme && letter < extreme + 3)) {
            return (int)(axis - "xyzXYZ") % 3 + (max ? 3 : 0);
        }
    }
    return -1;
}

static hid_t doubles_like(hid_t type, int depth);

static hid_t compound_like(hid_t type, int depth) {
    int members = H5Tget_nmembers(type), place[PROPERTY_NUMBERS];
    if (members < 1 || members > PROPERTY_NUMBERS) {
        return -1;
    }
    char *name[PROPERTY_NUMBERS];
    unsigned places = 0;
    for (int i = 0; i < members; i++) {
        name[i] = H5Tget_member_name(type, i);
        place[i] = name[i] ? axis_place(name[i]) : -1;
        places |= place[i] >= 0 ? 1U << place[i] : 0;
    }
    hid_t like = -1;
    bool failed = false;
    for (int i = 0; i < members; i++) {
        hid_t stored = H5Tget_member_type(type, i), member = doubles_like(stored, depth + 1);
        size_t size = H5Tget_size(member), index = places == (1U << members) - 1 ? place[i] : i;
        if (i == 0) {
            like = H5Tcreate(H5T_COMPOUND, members * size);
        }
        failed |= H5Tinsert(like, name[i], index * size, member) < 0 ||
                  size * members != H5Tget_size(like);
        H5free_memory(name[i]);
        h5_release(member);
        h5_release(stored);
    }
    if (failed) {
        h5_release(like);
    }
    return failed ? -1 : like;
}

/* A type of the same structure that is nothing but doubles, end to end; negative if there is none.
 */
static hid_t doubles_like(hid_t type, int depth) {
    H5T_class_t kind = depth < MOST_NESTING ? H5Tget_class(type) : H5T_NO_CLASS;
    if (kind == H5T_COMPOUND) {
        return compound_like(type, depth);
    }
    if (kind == H5T_ARRAY) {
        hsize_t sizes[H5S_MAX_RANK];
        int rank = H5Tget_array_dims2(type, sizes);
        hid_t stored = H5Tget_super(type), element = doubles_like(stored, depth + 1);
        hid_t like = H5Tarray_create2(element, rank, sizes);
        h5_release(element);
        h5_release(stored);
        return like;
    }
    return kind == H5T_INTEGER || kind == H5T_FLOAT ? H5Tcopy(H5T_NATIVE_DOUBLE) : -1;
}

/* An attribute or a data set, or one member of it. */
struct holder {
    hid_t id;
    bool is_attribute;
    const char *member;
};

static bool read_held(const struct holder *holder, hid_t type, void *values) {
    hid_t whole = holder->member ? H5Tcreate(H5T_COMPOUND, H5Tget_size(type)) : H5Tcopy(type);
    bool read = (!holder->member || H5Tinsert(whole, holder->member, 0, type) >= 0) &&
                (holder->is_attribute
                     ? H5Aread(holder->id, whole, values)
                     : H5Dread(holder->id, whole, H5S_ALL, H5S_ALL, H5P_DEFAULT, values)) >= 0;
    h5_release(whole);
    return read;
}

static void read_property(const struct holder *holder, hid_t type, struct h5_property *property) {
    hid_t space = holder->is_attribute ? H5Aget_space(holder->id) : H5Dget_space(holder->id);
    hssize_t points = H5Sget_simple_extent_npoints(space);
    hsize_t sizes[H5S_MAX_RANK];
    int rank = H5Sget_simple_extent_dims(space, sizes, NULL);
    h5_release(space);
    property->present = true;
    if (H5Tget_class(type) == H5T_STRING && points == 1) {
        char *stored = NULL;
        if (H5Tis_variable_str(type) > 0 && read_held(holder, type, (void *)&stored)) {
            format_into(property->text, sizeof property->text, "%s", stored ? stored : "");
            H5free_memory(stored);
        } else if (H5Tis_variable_str(type) == 0 && H5Tget_size(type) < sizeof property->text) {
            read_held(holder, type, property->text);
        }
        return;
    }
    hid_t like = doubles_like(type, 0);
    size_t each = H5Tget_size(like) / sizeof(double);
    if (points > 0 && each > 0 && (double)points * (double)each <= PROPERTY_NUMBERS &&
        read_held(holder, like, property->number)) {
        property->count = (int)(points * each);
        property->columns = each > 1 || rank < 1 ? (int)each : (int)sizes[rank - 1];
    }
    h5_release(like);
}

static void read_member(hid_t array, struct search *search, struct h5_property *property) {
    hid_t type = H5Dget_type(array);
    int members = H5Tget_class(type) == H5T_COMPOUND ? H5Tget_nmembers(type) : 0;
    for (int i = 0; i < members && !property->present; i++) {
        char *name = H5Tget_member_name(type, i);
        if (name && compare(search, name)) {
            hid_t member = H5Tget_member_type(type, i);
            read_property(&(struct holder){.id = array, .member = name}, member, property);
            h5_release(member);
        }
        H5free_memory(name);
    }
    h5_release(type);
}

struct h5_property h5_property(const struct h5_file *file, const char *object, const char *name) {
    struct h5_property property = {0};
    struct search search = {.wanted = name, .length = strlen(name)};
    struct h5_name owner = h5_spelling(file, object), path;
    format_into(path.text, sizeof path.text, "%s/%s", object, name);
    struct holder holder = {
        .is_attribute = H5Aiterate_by_name(file->id, owner.text, H5_INDEX_NAME, H5_ITER_NATIVE,
                                           NULL, compare_attribute, &search, file->access) > 0};
    holder.id = holder.is_attribute ? H5Aopen_by_name(file->id, owner.text, search.found.text,
                                                      H5P_DEFAULT, file->access)
                                    : h5_open_stored(file, h5_spelling(file, path.text).text);
    if (holder.id >= 0) {
        hid_t type = holder.is_attribute ? H5Aget_type(holder.id) : H5Dget_type(holder.id);
        read_property(&holder, type, &property);
        h5_release(type);
    } else {
        holder.id = h5_open_stored(file, owner.text);
        read_member(holder.id, &search, &property);
    }
    h5_release(holder.id);
    return property;
}
