/* The layouts of data sets of scenes, and finding them in or above a folder. */
#ifndef TYTO_INPUT_SET_LAYOUT_H
#define TYTO_INPUT_SET_LAYOUT_H

#include "base/context.h"
#include "input/folds.h"

/* These name the files that tyto_simulate_scenes writes. IMAGE_NAME takes the scene's name and the
 * source's number. */
#define MIXTURE_FOLDER "mix"
#define IMAGE_FOLDER "images"
#define LABEL_FOLDER "labels"
#define IMAGE_PREFIX "source-"
#define IMAGE_NAME "%s/" IMAGE_PREFIX "%d.wav"

enum {
    /* Recordings and labels are sought this many folders deep. */
    SEARCH_DEPTH = 3,
    IMAGE_PARTS = 2
};

/* The folders of a set. A source's image is the sum of its files in SET_IMAGES and SET_REVERB. */
enum set_member {
    SET_LABELS,
    SET_MICROPHONES,
    SET_AMBISONICS,
    SET_VIDEOS,
    SET_IMAGES,
    SET_REVERB,
    SET_MEMBERS
};

struct set_layout {
    const char *member[SET_MEMBERS]; /* NULL where the layout has no such folder */
    const char *image_prefix;        /* what comes before the source's number in an image's name */
    int least_members;               /* so many must be there, since some names are common ones */
    bool has_dcase_classes, has_asa_labels, is_for_testing;
    bool archives_members; /* each has an archive, which may unpack as mic_dev/mic_dev */
};

/* A folder that holds the members of a layout. */
struct set_root {
    const struct set_layout *layout;
    const char *folder, *name;
    struct fold fold;      /* what its name says, as ASA's "test" does */
    enum set_member asked; /* the member that the user's folder lies in, or SET_MEMBERS */
    const char *below;     /* that folder's path within the member, as in "/dev-test-tau", or "" */
};

struct set_roots {
    int count; /* 0 if the folder has no known layout */
    struct set_root *root;
    int other_count; /* the folders that lie beside those of the splits, and are no sets */
    const char **other;
};

/* Finds the set that the folder is, or is a part of, or else the splits that it holds. */
tyto_status find_set_roots(tyto_context *context, struct arena *arena, const char *folder,
                           struct set_roots *roots);

/* Takes a folder of no known layout as a set of tyto's own whose members may be missing. */
struct set_root plain_set_root(struct arena *arena, const char *folder);

/* The path of a member, or NULL if it is not there. */
const char *member_folder(struct arena *arena, const struct set_root *root, enum set_member member);

/* Whether a path, which may have been written in another working folder, passes through the
 * recordings of a split of this name. */
bool is_recording_of(struct arena *arena, const char *path, const struct set_root *root);

#endif
