#include "output/plot/shading.h"

#define DARKEST 0.55 /* This is the brightness of a face that is seen edge-on. */
#define BRIGHTEST 0.95
#define LEAST_DOT_PIXELS 2.0

struct depth_buffer {
    int width, height;
    float *inverse_range, *brightness;
};

static double cross(tyto_point a, tyto_point b, double x, double y) {
    return (a.x - x) * (b.y - y) - (a.y - y) * (b.x - x);
}

/* The corners are in pixels, with the inverse range as z. */
static void fill_triangle(const struct depth_buffer *buffer, const struct face *face,
                          double brightness) {
    const tyto_point *c = face->corner;
    struct box_3d box = box_of_faces(face, 1);
    double area = cross(c[0], c[1], c[2].x, c[2].y);
    int left = (int)clamp(ceil(box.low.x), 0, buffer->width),
        right = (int)clamp(box.high.x + 1, 0, buffer->width);
    int top = (int)clamp(ceil(box.low.y), 0, buffer->height),
        bottom = (int)clamp(box.high.y + 1, 0, buffer->height);
    for (int y = top; y < bottom && area != 0; y++) {
        for (int x = left; x < right; x++) {
            double a = cross(c[1], c[2], x, y) / area, b = cross(c[2], c[0], x, y) / area,
                   rest = 1 - a - b;
            double inverse_range = a * c[0].z + b * c[1].z + rest * c[2].z;
            int at = y * buffer->width + x;
            if (a > -1e-9 && b > -1e-9 && rest > -1e-9 &&
                inverse_range > buffer->inverse_range[at]) {
                buffer->inverse_range[at] = (float)inverse_range;
                buffer->brightness[at] = (float)brightness;
            }
        }
    }
}

static void fill_square(const struct depth_buffer *buffer, tyto_point at, double half) {
    tyto_point first = {at.x - half, at.y - half, at.z}, last = {at.x + half, at.y + half, at.z};
    fill_triangle(buffer, &(struct face){{first, {first.x, last.y, at.z}, last}}, BRIGHTEST);
    fill_triangle(buffer, &(struct face){{first, {last.x, first.y, at.z}, last}}, BRIGHTEST);
}

float *shade_surface(struct arena *arena, const struct surface *surface,
                     const struct frame *frame) {
    struct depth_buffer buffer = {.width = (int)frame->width, .height = (int)frame->height};
    buffer.inverse_range = NEW(arena, float, buffer.width *buffer.height);
    buffer.brightness = NEW(arena, float, buffer.width *buffer.height);
    double half = fmax(surface->spacing * frame->height / (frame->y_top - frame->y_bottom) / 2,
                       LEAST_DOT_PIXELS);
    int count = surface->mesh.is_cloud ? surface->seen : surface->mesh.count;
    for (int i = 0; i < count && !arena->failed; i++) {
        const struct face *face = &surface->mesh.face[i];
        if (!is_in_view(surface, face)) {
            continue;
        }
        struct face drawn;
        for (int k = 0; k < 3; k++) {
            tyto_point image = surface_image(surface, face->corner[k]);
            drawn.corner[k] = (tyto_point){frame_x(frame, image.x) - frame->left - 0.5,
                                           frame_y(frame, image.y) - frame->top - 0.5, image.z};
        }
        if (surface->mesh.is_cloud) {
            fill_square(&buffer, drawn.corner[0], half);
        } else {
            double facing = point_dot(point_unit(face_normal(face)),
                                      point_unit(point_minus(face->corner[0], surface->centre)));
            fill_triangle(&buffer, &drawn, DARKEST + (BRIGHTEST - DARKEST) * fabs(facing));
        }
    }
    return arena->failed ? NULL : buffer.brightness;
}
