#include "model/scene_model.h"

#include "tyto/scene.h"

EMBED_FILE(shipped_scene_model, TYTO_MODELS "/scene.safetensors");
EMBED_FILE(shipped_causal_model, TYTO_MODELS "/scene-low-latency.safetensors");
#ifndef TYTO_SMALL
EMBED_FILE(shipped_blind_model, TYTO_MODELS "/scene-deft-mamba.safetensors");
#endif

#define DESIGN(name, type, low, high) #name, type, offsetof(struct scene_design, name), low, high
static const struct json_field design_fields[] = {
    {DESIGN(steered, FIELD_BOOL, 0, 0)},
    {DESIGN(separates, FIELD_BOOL, 0, 0)},
    {DESIGN(causal, FIELD_BOOL, 0, 0)},
    {DESIGN(banded, FIELD_BOOL, 0, 0)},
    {DESIGN(slots, FIELD_INT, 1, MAX_SLOTS)},
    {DESIGN(frames, FIELD_INT, LEAST_FRAMES, 100)},
    {DESIGN(width, FIELD_INT, 2, 512)},
    {DESIGN(blocks, FIELD_INT, 0, MAX_BLOCKS)},
    {DESIGN(unfold, FIELD_INT, 1, 8)},
    {DESIGN(heads, FIELD_INT, 1, 16)},
    {DESIGN(head_width, FIELD_INT, 1, 128)},
    {DESIGN(mamba_width, FIELD_INT, SCAN_HEAD, 2048)},
    {DESIGN(mamba_state, FIELD_INT, SCAN_HEAD / 2.0, MAX_SCAN_STATE)},
    {DESIGN(hidden, FIELD_INT, 1, 2048)},
    {DESIGN(class_width, FIELD_INT, 1, 128)},
    {DESIGN(direction_width, FIELD_INT, 1, 128)},
    {DESIGN(dropout, FIELD_DOUBLE, 0, 0.9)},
    {DESIGN(locator_width, FIELD_INT, 1, 256)},
    {DESIGN(recogniser_width, FIELD_INT, 0, 64)},
    {DESIGN(examples, FIELD_INT, 0, 256)},
    {DESIGN(field_share, FIELD_DOUBLE, 0, 1)},
    {DESIGN(train_locator, FIELD_BOOL, 0, 0)},
    {DESIGN(train_objects, FIELD_BOOL, 0, 0)},
    {0},
};

json_t *describe_design(json_t *network, const struct scene_design *design) {
    return json_updated(network, json_of_fields(design_fields, design));
}

json_t *describe_classes(json_t *network, struct class_names names) {
    return json_with(network, "classes", json_texts(names.name, names.count));
}

json_t *describe_receiver(json_t *network, const struct receiver *receiver) {
    struct receiver copy = *receiver;
    return json_with(
        network, "array",
        json_pack(
            "{s:b, s:b, s:f, s:o}", "ambisonic", copy.kind == RECEIVER_AMBISONIC, "rigid",
            copy.kind == RECEIVER_RIGID, "yaw_deg", azimuth_deg(copy.axis), "microphones",
            json_of_points(&(struct geometry){.count = copy.count, .position = copy.position})));
}

static bool read_receiver(struct arena *arena, json_t *stored, struct receiver *receiver) {
    int ambisonic = 0, rigid = 0;
    double yaw_deg = 0;
    struct geometry array;
    if (json_unpack(stored, "{s:b, s:b, s:F}", "ambisonic", &ambisonic, "rigid", &rigid, "yaw_deg",
                    &yaw_deg) != 0 ||
        !json_read_points(arena, json_object_get(stored, "microphones"), &array) ||
        array.count < 2 || array.count > MAX_RECEIVER_CHANNELS ||
        !(geometry_aperture(&array) < 1)) {
        return false;
    }
    /* Only the cardioids of an XY pair do not count from their centroid. */
    if (array.count == 2 &&
        (rigid || point_length(geometry_centroid(&array)) > 0.1 * geometry_aperture(&array))) {
        *receiver = pair_receiver(&array, rigid ? RECEIVER_RIGID : RECEIVER_CARDIOID,
                                  direction_of(yaw_deg - 90, 0));
        return true;
    }
    *receiver = ambisonic ? ambisonic_receiver(yaw_deg) : open_receiver(&array);
    return !rigid || make_rigid(receiver);
}

bool same_receivers(const struct receiver *a, const struct receiver *b) {
    bool ambisonic = a->kind == RECEIVER_AMBISONIC;
    bool same = a->count == b->count && ambisonic == (b->kind == RECEIVER_AMBISONIC) &&
                (!ambisonic || angle_deg(a->axis, b->axis) < 1);
    for (int i = 0; i < a->count && same; i++) {
        same = point_distance(a->position[i], b->position[i]) <= 0.02 * a->radius;
    }
    return same;
}

static const char *read_model(struct arena *arena, const json_t *network,
                              struct scene_model *model) {
    struct scene_design *design = &model->design;
    const char *bad = json_read_fields(network, design_fields, design);
    if (bad) {
        return bad;
    }
    const json_t *classes = json_object_get(network, "classes");
    if (json_array_size(classes) < 1 || json_array_size(classes) > MAX_CLASSES) {
        return "classes";
    }
    design->classes = (int)json_array_size(classes);
    model->class_name = NEW(arena, const char *, design->classes);
    for (int i = 0; model->class_name && i < design->classes; i++) {
        model->class_name[i] = json_string_value(json_array_get(classes, i));
        if (!model->class_name[i]) {
            return "classes";
        }
    }
    if (!design->steered &&
        !read_receiver(arena, json_object_get(network, "array"), &model->receiver)) {
        return "array";
    }
    design->channels = model->receiver.count;
    if (design->banded && (design->steered || design->channels > MAX_STEERED_CHANNELS)) {
        return "banded";
    }
    return design->mamba_width % SCAN_HEAD != 0                    ? "mamba_width"
           : design->mamba_state % (SCAN_HEAD / 2) != 0            ? "mamba_state"
           : design->steered && !design->separates                 ? "separates"
           : !design->steered && design->recogniser_width > 0      ? "recogniser_width"
           : design->recogniser_width == 0 && design->causal       ? "causal"
           : design->recogniser_width == 0 && design->examples > 0 ? "examples"
           : !design->train_locator && !design->train_objects && design->examples == 0
               ? "train_objects"
               : NULL;
}

static tyto_status build(tyto_context *context, struct arena *arena, const void *request,
                         const json_t *network, struct learner *learner, const char **bad) {
    (void)request;
    struct scene_model *model = NEW(arena, struct scene_model, 1);
    if (model) {
        *bad = read_model(arena, network, model);
        *learner = scene_learner(model);
    }
    if (model && !*bad) {
        declare_scene_model(arena, model);
    }
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

const struct job scene_job = {.name = "scene",
                              .shipped =
                                  {
                                      {.name = SHIPPED_NAME,
                                       .start = shipped_scene_model,
                                       .end = shipped_scene_model_end,
                                       .batch = 8,
                                       .rate = 2e-3},
                                      {.name = TYTO_LOW_LATENCY_MODEL,
                                       .start = shipped_causal_model,
                                       .end = shipped_causal_model_end},
#ifndef TYTO_SMALL
                                      {.name = TYTO_DEFT_MAMBA_MODEL,
                                       .start = shipped_blind_model,
                                       .end = shipped_blind_model_end,
                                       .batch = 8,
                                       .rate = 5e-4},
#endif
                                  },
                              .build = build};
