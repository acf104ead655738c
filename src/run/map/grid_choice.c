#include "run/map/grid_choice.h"

#include "map/range.h"

#define MOST_GRID_VALUES 5e8 /* Points times microphones; their steering then takes 4 GB. */
enum { STEP_MULTIPLE = 20 }; /* Such counts of steps put the points at round coordinates. */

/* How finely a default grid divides the longer side of its region. */
struct fineness {
    double points_per_beam;
    int fewest_steps, most_steps;
};

static struct fineness usual_fineness(const struct map_request *request) {
    /* Running averages come many times a second. */
    if (request->options->average_s > 0) {
        return (struct fineness){.points_per_beam = 3, .fewest_steps = 20, .most_steps = 100};
    }
    /* A deconvolution is slow, and gains nothing from points much closer than the beam is wide. */
    if (request->method->deconvolves) {
        return (struct fineness){.points_per_beam = 5, .fewest_steps = 40, .most_steps = 160};
    }
    return (struct fineness){.points_per_beam = 5, .fewest_steps = 80, .most_steps = 300};
}

static double usual_step(const struct map_request *request, const struct sound_field *field,
                         const struct loaded_case *loaded, const struct grid *grid) {
    int highest = loaded->csm.bins - 1;
    while (!loaded->plan.asked[highest]) {
        highest--;
    }
    double side = longer_side(&grid->region);
    double beam = grid_beam_width(grid, beam_width(field, grid->z, loaded->csm.frequency[highest]));
    struct fineness usual = usual_fineness(request);
    double steps = clamp(usual.points_per_beam * side / beam, usual.fewest_steps, usual.most_steps);
    return side / round_up((int)steps, STEP_MULTIPLE);
}

static tyto_status lay_on_surface(const struct map_input *input, int channels, struct grid *grid) {
    *grid = grid_of_surface(input->surface);
    if ((double)grid_size(grid) * channels > MOST_GRID_VALUES) {
        return BAD_INPUT(input->request->context,
                         "%s has %d points to map; the limit for %d microphones is %.0f",
                         input->request->options->surface, grid_size(grid), channels,
                         MOST_GRID_VALUES / channels);
    }
    return TYTO_OK;
}

tyto_status choose_grid(const struct map_input *input, const struct sound_field *field,
                        const struct loaded_case *loaded, struct grid *grid) {
    tyto_context *context = input->request->context;
    const tyto_map_options *options = input->request->options;
    *grid = (struct grid){.region = loaded->region,
                          .z = loaded->z,
                          .coordinates = input->coordinates,
                          .centre = geometry_centroid(&field->array)};
    if (input->surface) {
        return lay_on_surface(input, loaded->csm.channels, grid);
    }
    if (options->find_distance) {
        grid->z = sharpest_plane(field, &loaded->csm);
        if (isnan(grid->z)) {
            return NO_MEMORY(context);
        }
        TRY(choose_region(input, grid->z, &grid->region));
    }
    double nx = options->grid_points[0], ny = options->grid_points[1];
    if (nx == 0) {
        double step = options->grid_step_m > 0 ? options->grid_step_m
                                               : usual_step(input->request, field, loaded, grid);
        nx = fmax(round((grid->region.x_max - grid->region.x_min) / step), 1) + 1;
        ny = fmax(round((grid->region.y_max - grid->region.y_min) / step), 1) + 1;
    }
    int channels = loaded->csm.channels;
    if (nx * ny * channels > MOST_GRID_VALUES) {
        return BAD_ARGUMENT(context,
                            "a grid of %.0f by %.0f points is too large; the limit for %d "
                            "microphones is %.0f points",
                            nx, ny, channels, MOST_GRID_VALUES / channels);
    }
    grid->nx = (int)nx;
    grid->ny = (int)ny;
    return TYTO_OK;
}
