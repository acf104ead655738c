#include "model/map_model.h"

#include "map/transformer/dataset.h"

/* A model's region lies within this many apertures of its array. */
#define FARTHEST 1e3
/* A model's region spans at most this many beams, which bounds its search grid. */
#define MOST_BEAMS 150.0

EMBED_FILE(shipped_map_model, TYTO_MODELS "/map-vogel64.safetensors");
EMBED_FILE(shipped_eigenmodes_model, TYTO_MODELS "/map-eigenmodes.safetensors");

#define SHAPE(name, type, low, high) #name, type, offsetof(struct network_shape, name), low, high
static const struct json_field shape_fields[] = {
    {SHAPE(anchored, FIELD_BOOL, 0, 0)},
    {SHAPE(frequency_input, FIELD_BOOL, 0, 0)},
    {SHAPE(width, FIELD_INT, 1, 4096)},
    {SHAPE(layers, FIELD_INT, 0, MAX_ENCODER_LAYERS)},
    {SHAPE(heads, FIELD_INT, 1, 64)},
    {SHAPE(head_width, FIELD_INT, 1, 512)},
    {SHAPE(hidden, FIELD_INT, 1, 16384)},
    {SHAPE(head_hidden, FIELD_INT, 0, 16384)},
    {SHAPE(dropout, FIELD_DOUBLE, 0, 0.9)},
    {SHAPE(filters, FIELD_INT, 0, 4096)},
    {0},
};

#define DOMAIN(name, member, type, low, high)                                                      \
    name, type, offsetof(struct model_domain, member), low, high
static const struct json_field domain_fields[] = {
    {DOMAIN("region_x", centre.x, FIELD_DOUBLE, -FARTHEST, FARTHEST)},
    {DOMAIN("region_y", centre.y, FIELD_DOUBLE, -FARTHEST, FARTHEST)},
    {DOMAIN("distance", centre.z, FIELD_DOUBLE, -FARTHEST, FARTHEST)},
    {DOMAIN("region_width", width, FIELD_DOUBLE, 0.01, FARTHEST)},
    {DOMAIN("region_height", height, FIELD_DOUBLE, 0.01, FARTHEST)},
    {DOMAIN("he_low", he_low, FIELD_DOUBLE, LOWEST_HE, HIGHEST_HE)},
    {DOMAIN("he_high", he_high, FIELD_DOUBLE, LOWEST_HE, HIGHEST_HE)},
    {DOMAIN("balanced", balanced, FIELD_BOOL, 0, 0)},
    {DOMAIN("randomised", randomised, FIELD_BOOL, 0, 0)},
    {DOMAIN("spiked", spiked, FIELD_BOOL, 0, 0)},
    {0},
};

json_t *describe_shape(json_t *network, const struct network_shape *shape) {
    return json_updated(network, json_of_fields(shape_fields, shape));
}

json_t *describe_domain(json_t *network, const struct model_domain *domain) {
    return json_with(json_updated(network, json_of_fields(domain_fields, domain)), "microphones",
                     json_of_points(&domain->array));
}

const char *read_domain(struct arena *arena, const json_t *network, struct model_domain *domain) {
    const char *bad = json_read_fields(network, domain_fields, domain);
    if (bad) {
        return bad;
    }
    if (!json_read_points(arena, json_object_get(network, "microphones"), &domain->array) ||
        domain->array.count < 3 || fabs(geometry_aperture(&domain->array) - 1) > 1e-3) {
        return "microphones";
    }
    for (int i = 0; i < domain->array.count; i++) {
        if (fabs(domain->array.position[i].z - domain->centre.z) < 0.01) {
            return "distance";
        }
    }
    double beams = domain_unit(domain) / domain_beam(domain, domain->he_high);
    return domain->he_high < domain->he_low || beams > MOST_BEAMS ? "he_high" : NULL;
}

static tyto_status build(tyto_context *context, struct arena *arena, const void *request,
                         const json_t *network, struct learner *learner, const char **bad) {
    (void)request;
    struct map_model *model = NEW(arena, struct map_model, 1);
    if (model) {
        *bad = json_read_fields(network, shape_fields, &model->shape);
        if (!*bad) {
            *bad = read_domain(arena, network, &model->domain);
        }
        if (!*bad && model->shape.anchored && model->shape.filters > 0) {
            *bad = "filters";
        }
        *learner = map_learner(model);
    }
    if (model && !*bad) {
        declare_map_network(arena, model);
    }
    return arena->failed ? NO_MEMORY(context) : TYTO_OK;
}

const struct job map_job = {
    .name = "map",
    .shipped = {{.name = SHIPPED_NAME, .start = shipped_map_model, .end = shipped_map_model_end},
                {.name = TYTO_EIGENMODES_MODEL,
                 .start = shipped_eigenmodes_model,
                 .end = shipped_eigenmodes_model_end,
                 .batch = 256,
                 .rate = 1e-3}},
    .build = build};
