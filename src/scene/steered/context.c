#include "scene/steered/context.h"

#include "scene/network/losses.h"

void describe_tracks(struct tape *tape, const struct track_point *tracks, int frames,
                     struct steered_input *input) {
    input->frames = frames;
    input->tracks = new_constant(tape, input->objects * frames, 9);
    input->cues = new_constant(tape, input->objects * frames, TRACK_CUES);
    for (int row = 0; row < input->tracks->rows; row++) {
        const struct track_point *point = &tracks[row];
        tyto_point tangent[2];
        tangents_of(point->direction, tangent);
        put_point(point->direction, tensor_row(input->tracks, row));
        float *cues = tensor_row(input->cues, row);
        for (int i = 0; i < 2; i++) {
            put_point(tangent[i], tensor_row(input->tracks, row) + 3 * (i + 1));
            cues[i] = 10 * point->confidence * (float)point_dot(point->measured, tangent[i]);
        }
        cues[2] = 4 * point->confidence - 1;
        for (int other = row % input->frames; other < input->tracks->rows; other += input->frames) {
            double nearness = exp(4 * (point_dot(point->direction, tracks[other].direction) - 1));
            cues[3] += other == row ? 0 : (float)(4 * nearness * sqrtf(tracks[other].confidence));
        }
    }
}

void put_context(const struct manifold *manifold, const struct steered_input *input, int object,
                 int step, int frame, struct track_summary summary) {
    const float *cues = tensor_row(input->cues, object * input->frames + frame);
    float age = input->ages ? input->ages->value[object * input->steps + step] : INFINITY;
    float *context = layer_of(input->features, input->steps, object, CONTEXT).at;
    for (int band = 0; band < BANDS; band++) {
        int bin = first_bin(band * BAND_SUBBANDS + BAND_SUBBANDS / 2);
        const float values[TOKEN_CELLS] = {
            cues[2],
            cues[3],
            4 * sqrtf(summary.now) - 2,
            4 * summary.before - 1,
            4 * summary.after - 1,
            5 * summary.mean - 1,
            4 * summary.peak - 2,
            (float)summary.rank / 2 - 1,
            (float)summary.tracks / 2 - 2,
            2 * fabsf(summary.height),
            fit_exponent(manifold, bin) - 1,
            log1pf((float)(bin_frequency(bin) * manifold->receiver.radius / 55)),
            (float)(3 - manifold->receiver.dimensions),
            age == 0 ? 2 : 0,
            age == 1 ? 2 : 0,
            age > 0 ? 2 / sqrtf(age) : 0};
        memcpy(context + (size_t)(band * input->steps + step) * input->features->columns, values,
               sizeof values);
    }
}

static int frame_of_step(int step, int frames) {
    return min_int((step * STEP_SAMPLES + 3 * STFT_HOP / 2) / FRAME_SAMPLES, frames - 1);
}

static void describe_context(const struct manifold *manifold, const struct steered_input *input,
                             const struct track_point *track, int object) {
    int frames = input->frames;
    struct track_summary summary = {.rank = object, .tracks = input->objects};
    for (int frame = 0; frame < frames; frame++) {
        summary.mean += track[frame].confidence / (float)frames;
        summary.peak = fmaxf(summary.peak, track[frame].confidence);
    }
    for (int step = 0; step < input->steps; step++) {
        int frame = frame_of_step(step, frames);
        summary.now = track[frame].confidence;
        summary.before = track[max_int(frame - 1, 0)].confidence;
        summary.after = track[min_int(frame + 1, frames - 1)].confidence;
        summary.height = (float)track[frame].direction.z;
        put_context(manifold, input, object, step, frame, summary);
    }
}

struct steered_input describe_objects(struct tape *tape, const struct manifold *manifold,
                                      const struct channel_spectra *mixture,
                                      const struct track_point *tracks, int objects, int frames) {
    int steps = count_steps(frames), *aim = TAPE_NEW(tape, int, objects *steps);
    for (int i = 0; i < objects * steps; i++) {
        int row = i / steps * frames + frame_of_step(i % steps, frames);
        aim[i] = nearest_direction(manifold->sphere, tracks[row].direction);
    }
    struct steered_input input = describe_cells(tape, manifold, mixture, objects, aim, NULL);
    describe_tracks(tape, tracks, frames, &input);
    for (int object = 0; object < objects; object++) {
        describe_context(manifold, &input, tracks + object * frames, object);
    }
    return input;
}

tyto_point corrected_direction(const struct receiver *receiver, const float *track,
                               const float *course) {
    tyto_point shift = point_plus(point_scaled(point_at(track + 3), course[SHIFT_LEFT]),
                                  point_scaled(point_at(track + 6), course[SHIFT_UP]));
    return fold_direction(receiver,
                          point_unit(point_plus(point_at(track), point_scaled(shift, SHIFT_UNIT))));
}
