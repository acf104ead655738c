#include "run/map/model_scope.h"

#include "base/text.h"

#include <string.h>

/* A microphone may lie this many apertures from where the model has it. */
#define POSITION_TOLERANCE 0.005
/* The distance may differ from the model's by this share. */
#define DISTANCE_TOLERANCE 0.02
/* The region may reach beyond the model's by this share of its size. */
#define REGION_TOLERANCE 0.02
/* A band may reach beyond the model's frequencies by this share. */
#define FREQUENCY_TOLERANCE 0.06

struct scope_check {
    const struct map_input *input;
    const struct placement *placement;
    const struct model_domain *domain;
    double low, high; /* Hz: what a model would have to cover */
};

/* Quoted for a shell if it needs that. */
static void print_word(struct text *text, const char *word) {
    const char *plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./";
    const char *quote = word[strspn(word, plain)] == '\0' ? "" : "'";
    text_print(text, "%s", quote);
    for (; *word; word++) {
        text_print(text, *word == '\'' ? "'\\'%c" : "%c", *word);
    }
    text_print(text, "%s", quote);
}

static void print_command(struct text *text, const struct scope_check *check) {
    const struct map_input *input = check->input;
    const tyto_array_options *array = &input->request->options->array;
    text_print(text, "tyto train map --array ");
    print_word(text, array->name ? array->name : input->measurement.path);
    if (array->unit != TYTO_UNIT_AUTO) {
        text_print(text, " --unit %s", tyto_unit_names[array->unit]);
    }
    if (array->aperture_m != 0) {
        text_print(text, " --aperture %g", array->aperture_m);
    }
    if (array->yaw_deg != 0) {
        text_print(text, " --yaw %g", array->yaw_deg);
    }
    double to_helmholtz = input->aperture / input->field.speed;
    text_print(text, " --distance %g --region=%.4g,%.4g,%.4g,%.4g --he %.3g,%.3g -o model",
               input->z, input->region.x_min, input->region.x_max, input->region.y_min,
               input->region.y_max, check->low * to_helmholtz, check->high * to_helmholtz);
}

static tyto_status refuse(const struct scope_check *check, const char *reason) {
    const struct map_request *request = check->input->request;
    struct text command = {0};
    print_command(&command, check);
    tyto_status status =
        command.failed
            ? NO_MEMORY(request->context)
            : BAD_INPUT(request->context,
                        "%s does not fit %s: %s. Use {@method=fit}, or train a model and give it "
                        "as {@model=model/model.safetensors}:\n  %s",
                        request->model_name, check->input->measurement.path, reason, command.data);
    text_release(&command);
    return status;
}

/* The microphones may come in any order. */
static bool has_same_array(const struct scope_check *check) {
    const struct geometry *given = &check->input->field.array, *known = &check->domain->array;
    bool same = given->count == known->count;
    for (int i = 0; i < known->count && same; i++) {
        same = false;
        for (int j = 0; j < given->count && !same; j++) {
            same = point_distance(to_model_frame(check->placement, given->position[j]),
                                  known->position[i]) < POSITION_TOLERANCE;
        }
    }
    return same;
}

static bool covers_region(const struct scope_check *check) {
    const struct model_domain *domain = check->domain;
    const tyto_region *region = &check->input->region;
    tyto_point corners[] = {{region->x_min, region->y_min, 0}, {region->x_max, region->y_max, 0}};
    bool covered = true;
    for (int i = 0; i < COUNT_OF(corners); i++) {
        tyto_point offset =
            point_minus(to_model_frame(check->placement, corners[i]), domain->centre);
        covered &= fabs(offset.x) < domain->width * (0.5 + REGION_TOLERANCE) &&
                   fabs(offset.y) < domain->height * (0.5 + REGION_TOLERANCE);
    }
    return covered;
}

static tyto_status check_setup(const struct scope_check *check) {
    const struct map_input *input = check->input;
    const struct model_domain *domain = check->domain;
    char reason[MESSAGE_SIZE];
    if (!has_same_array(check)) {
        format_into(reason, sizeof reason, "it was trained for another array, of %d microphones",
                    domain->array.count);
        return refuse(check, reason);
    }
    double z = to_model_frame(check->placement, (tyto_point){0, 0, input->z}).z;
    if (fabs(z / domain->centre.z - 1) > DISTANCE_TOLERANCE) {
        format_into(reason, sizeof reason, "it was trained for a distance of %.4g m, not %.4g m",
                    fabs(domain->centre.z) * input->aperture, fabs(z) * input->aperture);
        return refuse(check, reason);
    }
    if (!covers_region(check)) {
        format_into(reason, sizeof reason, "the region goes beyond its %.4g m by %.4g m",
                    domain->width * input->aperture, domain->height * input->aperture);
        return refuse(check, reason);
    }
    return TYTO_OK;
}

static tyto_status check_microphones(const struct map_input *input, const struct map_model *model,
                                     const struct wiring *wiring) {
    int all = model->domain.array.count;
    int fewest = all - spare_microphones(&model->shape, all);
    if (wiring->count < fewest) {
        return BAD_INPUT(
            input->request->context,
            "%s needs at least %d of its %d microphones, and %s has %d: use {@method=fit}",
            input->request->model_name, fewest, all, input->measurement.path, wiring->count);
    }
    return TYTO_OK;
}

static void band_span(const struct loaded_case *loaded, int index, double *low, double *high) {
    const struct band *band = &loaded->plan.band[index];
    *low = loaded->csm.frequency[band->first];
    *high = loaded->csm.frequency[band->first + band->count - 1];
}

static tyto_status check_bands(const struct scope_check *check, struct loaded_case *loaded) {
    const struct map_input *input = check->input;
    const tyto_map_options *options = input->request->options;
    double to_hertz = input->field.speed / input->aperture;
    double lowest = check->domain->he_low * to_hertz, highest = check->domain->he_high * to_hertz;
    int within = 0, beyond = 0;
    for (int i = 0; i < loaded->plan.bands; i++) {
        if (loaded->plan.state[i] == TYTO_BAND_MAPPED) {
            double low, high;
            band_span(loaded, i, &low, &high);
            bool fits = low > lowest * (1 - FREQUENCY_TOLERANCE) &&
                        high < highest * (1 + FREQUENCY_TOLERANCE);
            loaded->plan.state[i] = fits ? TYTO_BAND_MAPPED : TYTO_BAND_BEYOND_MODEL;
            within += fits;
            beyond += !fits;
        }
    }
    char reason[MESSAGE_SIZE];
    format_into(reason, sizeof reason, "it was trained for %.0f to %.0f Hz", lowest, highest);
    if (beyond > 0 && (within == 0 || options->frequency_count > 0 || options->range_hz[1] > 0)) {
        return refuse(check, reason);
    }
    if (beyond > 0) {
        context_warn(input->request->context, "some bands lie beyond %s, and have no rows: %s",
                     input->request->model_name, reason);
    }
    return TYTO_OK;
}

tyto_status place_model(const struct map_input *input, struct loaded_case *loaded,
                        struct placement *placement) {
    const struct map_request *request = input->request;
    const struct map_model *model = request->model;
    if (point_dot(input->field.mach, input->field.mach) > 0) {
        return BAD_INPUT(request->context,
                         "%s was measured in a flow, which no model knows: use {@method=fit}",
                         input->measurement.path);
    }
    tyto_point origin = geometry_centroid(&input->field.array);
    *placement =
        (struct placement){.model = model,
                           .origin = origin,
                           .aperture = input->aperture,
                           .side = (input->z > origin.z) == (model->domain.centre.z > 0) ? 1 : -1,
                           .raw = request->options->raw_estimates};
    const struct csm *csm = &loaded->csm;
    struct scope_check check = {.input = input,
                                .placement = placement,
                                .domain = &model->domain,
                                .low = csm->frequency[0],
                                .high = csm->frequency[csm->bins - 1]};
    TRY(check_setup(&check));
    TRY(check_microphones(input, model, &loaded->wiring));
    return check_bands(&check, loaded);
}
