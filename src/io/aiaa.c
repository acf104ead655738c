#include "io/aiaa.h"

#include "io/h5_property.h"
#include "io/h5_recording.h"
#include "io/h5_setup.h"

#include <string.h>
#include <strings.h>

#define SAMPLES "MicrophoneData/microphoneDataPa"
#define TEST "MetaData/TestAttributes"
#define POSITIONS "MetaData/ArrayAttributes/microphonePositionsM"
#define BIN_WIDTH "binWidthHz"
#define SNAPSHOTS "blockCount"
#define SHEAR_LAYER "shearLayerZM"
#define FULL_SCALE_UNIT "FS^2"

struct csm_file {
    const struct h5_file *file;
    struct h5_array real, imaginary;
    bool frequency_first; /* as MATLAB writes the axes */
    double sign;
    double *part; /* one of the two, for one bin */
    struct stored_case description;
};

static bool has_any_case(const struct h5_file *file, const char *name) {
    return h5_has(file, h5_spelling(file, name).text);
}

bool is_aiaa(const struct h5_file *file) {
    return has_any_case(file, "MicrophoneData") || has_any_case(file, "CsmData");
}

/* Writers disagree on which group describes the test. */
static struct h5_property test_property(const struct h5_file *file, const char *name) {
    struct h5_property property = h5_property(file, TEST, name);
    return property.present ? property : h5_property(file, "MeasurementData", name);
}

/* A property may be missing, but not unreadable. */
static tyto_status check_count(const struct h5_file *file, const char *name,
                               const struct h5_property *property, int count) {
    return !property->present || property->count == count
               ? TYTO_OK
               : BAD_INPUT(file->context, "%s: %s must be %d number%s", file->path, name, count,
                           count == 1 ? "" : "s");
}

static tyto_status read_number(const struct h5_file *file, const char *object, const char *name,
                               double *value) {
    struct h5_property property =
        object ? h5_property(file, object, name) : test_property(file, name);
    if (property.count == 1) {
        *value = property.number[0];
    }
    return check_count(file, name, &property, 1);
}

static bool is_uniform_everywhere(const struct h5_file *file) {
    struct h5_property kind = test_property(file, "flowType"),
                       test = test_property(file, "testDescription");
    const char *rest = kind.text + strspn(kind.text, " ");
    if (strncasecmp(rest, "uniform", strlen("uniform")) != 0) {
        return false;
    }
    rest += strlen("uniform");
    rest += strspn(rest, " _-");
    rest += strncasecmp(rest, "flow", strlen("flow")) == 0 ? strlen("flow") : 0;
    return rest[strspn(rest, " \t")] == '\0' && !strcasestr(test.text, "open jet") &&
           !strcasestr(test.text, "open-jet") && !strcasestr(test.text, "shear layer");
}

static tyto_status read_flow(const struct h5_file *file, struct stated_setup *setup) {
    struct h5_property mach = test_property(file, "machNumber");
    TRY(check_count(file, "machNumber", &mach, mach.count == 1 ? 1 : 3));
    setup->mach = (tyto_point){mach.number[0], mach.number[1], mach.number[2]};
    struct h5_property shear = test_property(file, SHEAR_LAYER);
    setup->has_shear_layer = shear.count == 1;
    setup->shear_z = shear.number[0];
    setup->flow_unknown =
        point_length(setup->mach) != 0 && !setup->has_shear_layer && !is_uniform_everywhere(file);
    return TYTO_OK;
}

static tyto_status read_stated(const struct h5_file *file, struct arena *arena,
                               struct stated_setup *setup) {
    if (has_any_case(file, POSITIONS)) {
        TRY(read_points(file, arena, h5_spelling(file, POSITIONS).text, MAX_CHANNELS,
                        &setup->array));
    }
    TRY(read_number(file, NULL, "speedOfSoundMPerS", &setup->speed));
    struct h5_property bounds = test_property(file, "domainBoundsM");
    double nearest = bounds.number[bounds.columns == 2 ? 4 : 2];
    if (bounds.count == 6 && nearest == bounds.number[5]) {
        setup->distance = nearest;
    }
    return read_flow(file, setup);
}

static tyto_status read_bin(void *source, int bin, double complex *matrix) {
    const struct csm_file *stored = source;
    int size = stored->description.channels;
    hsize_t start[3] = {0, 0, 0}, count[3] = {size, size, size};
    start[stored->frequency_first ? 0 : 2] = bin;
    count[stored->frequency_first ? 0 : 2] = 1;
    TRY(h5_read(stored->file, &stored->real, start, count, H5_DOUBLE, stored->part));
    for (int i = 0; i < size * size; i++) {
        matrix[i] = stored->part[i];
    }
    TRY(h5_read(stored->file, &stored->imaginary, start, count, H5_DOUBLE, stored->part));
    /* Reversed axes also transpose the matrix, which conjugates it. */
    double sign = stored->frequency_first ? -stored->sign : stored->sign;
    for (int i = 0; i < size * size; i++) {
        matrix[i] = CMPLX(creal(matrix[i]), sign * stored->part[i]);
    }
    return TYTO_OK;
}

static tyto_status open_case(void *source, struct arena *arena, int index,
                             struct stored_case *found) {
    (void)arena, (void)index;
    *found = ((const struct csm_file *)source)->description;
    return TYTO_OK;
}

static tyto_status open_matrices(const struct h5_file *file, struct arena *arena,
                                 struct measurement *measurement) {
    tyto_context *context = file->context;
    struct csm_file draft = {.file = file, .sign = 1};
    struct h5_numbers frequencies;
    TRY(h5_open_array(file, arena, h5_spelling(file, "CsmData/csmReal").text, &draft.real));
    TRY(h5_open_array(file, arena, h5_spelling(file, "CsmData/csmImaginary").text,
                      &draft.imaginary));
    TRY(h5_read_numbers(file, arena, h5_spelling(file, "CsmData/binCenterFrequenciesHz").text,
                        MAX_STORED_BINS, &frequencies));
    const hsize_t *size = draft.real.shape.size, bins = frequencies.count, channels = size[1];
    draft.frequency_first = size[0] != channels || size[2] != bins;
    if (draft.real.shape.rank != 3 || draft.imaginary.shape.rank != 3 ||
        memcmp(size, draft.imaginary.shape.size, 3 * sizeof *size) != 0 || channels < 1 ||
        channels > MAX_CHANNELS ||
        (draft.frequency_first && (size[0] != bins || size[2] != channels))) {
        return BAD_INPUT(
            context, "%s: csmReal and csmImaginary must have the shape (M, M, %d), with M up to %d",
            file->path, frequencies.count, MAX_CHANNELS);
    }
    TRY(read_number(file, "CsmData", "fftSign", &draft.sign));
    if (fabs(draft.sign) != 1) {
        return BAD_INPUT(context, "%s: fftSign is %g, not 1 or -1", file->path, draft.sign);
    }
    struct h5_property units = h5_property(file, "CsmData", "csmUnits"),
                       kind = h5_property(file, "CsmData", "spectrumType");
    double spacing = even_spacing(frequencies.value, frequencies.count);
    double snapshots = 0;
    TRY(read_number(file, "CsmData", BIN_WIDTH, &spacing));
    TRY(read_number(file, "CsmData", SNAPSHOTS, &snapshots));
    if (!(spacing > 0) || !isfinite(spacing)) {
        spacing = 0;
    }
    bool is_density = strcasestr(units.text, "Hz") || strcasestr(kind.text, "psd") ||
                      strcasestr(kind.text, "density");
    if (is_density && spacing == 0) {
        return BAD_INPUT(context, "%s holds a density, but its uneven bins have no known width",
                         file->path);
    }
    draft.part = NEW(arena, double, channels *channels);
    struct csm_file *stored = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    stored->description = (struct stored_case){
        .channels = (int)channels,
        .bins = frequencies.count,
        .frequency = frequencies.value,
        .bin_width = spacing,
        .snapshots = snapshots,
        .block_seconds = spacing > 0 ? 1 / spacing : 0,
        .to_power = is_density ? spacing : 1,
        .read = read_bin,
        .source = stored,
    };
    measurement->in_pascals = strcmp(units.text, FULL_SCALE_UNIT) != 0;
    measurement->open_case = open_case;
    measurement->source = stored;
    return TYTO_OK;
}

tyto_status aiaa_open(const struct h5_file *file, struct arena *arena,
                      struct measurement *measurement) {
    TRY(read_stated(file, arena, &measurement->stated));
    if (has_any_case(file, "CsmData")) {
        return open_matrices(file, arena, measurement);
    }
    TRY(h5_recording_open(file, arena, h5_spelling(file, SAMPLES).text, "sampleRateHz",
                          measurement));
    TRY(read_number(file, "MicrophoneData", "sampleRateHz", &measurement->recording.rate));
    return read_number(file, SAMPLES, "sampleRateHz", &measurement->recording.rate);
}

static void write_matrices(struct h5_file *file, const struct csm *csm) {
    size_t entries = (size_t)csm->channels * csm->channels, bins = csm->bins;
    struct arena arena = {0};
    double *part = NEW(&arena, double, entries *bins);
    file->failed |= !part;
    for (int imaginary = 0; part && imaginary < 2; imaginary++) {
        for (size_t i = 0; i < entries * bins; i++) {
            size_t bin = i / entries, entry = i % entries;
            bool padded = csm->padding && entry % (csm->channels + 1) == 0;
            part[entry * bins + bin] =
                imaginary ? cimag(csm->matrix[i])
                          : creal(csm->matrix[i]) - (padded ? csm->padding[bin] : 0);
        }
        h5_write(file, imaginary ? "CsmData/csmImaginary" : "CsmData/csmReal", H5_DOUBLE,
                 (struct h5_shape){3, {csm->channels, csm->channels, bins}}, part);
    }
    arena_release(&arena);
}

/* Readers tell the order of the axes by these counts, which run down a column first. */
static void write_layout_probe(struct h5_file *file) {
    int probe[2][3][4];
    for (int i = 0; i < 24; i++) {
        probe[i % 2][i / 2 % 3][i / 6] = i + 1;
    }
    h5_write(file, "MetaData/dataLayout", H5_INT, (struct h5_shape){3, {2, 3, 4}}, probe);
}

void aiaa_write(struct h5_file *file, const struct csm_export *stored) {
    const struct csm *csm = stored->csm;
    const struct stated_setup *setup = &stored->setup;
    write_matrices(file, csm);
    h5_write(file, "CsmData/binCenterFrequenciesHz", H5_DOUBLE, (struct h5_shape){1, {csm->bins}},
             csm->frequency);
    h5_set_integer(file, "CsmData/binCenterFrequenciesHz", "frequencyBinCount", csm->bins);
    h5_set_text(file, "CsmData", "csmUnits", stored->in_pascals ? "Pa^2" : FULL_SCALE_UNIT);
    h5_set_text(file, "CsmData", "spectrumType", "narrowband");
    h5_set_integer(file, "CsmData", "fftSign", 1);
    h5_set_number(file, "CsmData", SNAPSHOTS, csm->snapshots);
    h5_set_number(file, "CsmData", BIN_WIDTH, csm->block_seconds > 0 ? 1 / csm->block_seconds : 0);
    h5_write(file, POSITIONS, H5_DOUBLE, (struct h5_shape){2, {setup->array.count, 3}},
             setup->array.position);
    h5_set_integer(file, "MetaData/ArrayAttributes", "microphoneCount", setup->array.count);
    h5_set_integer(file, "MetaData", "revisionNumberMajor", 2);
    h5_set_integer(file, "MetaData", "revisionNumberMinor", 4);
    write_layout_probe(file);
    h5_make_group(file, TEST);
    const double bounds[] = {stored->region.x_min, stored->region.y_min, setup->distance,
                             stored->region.x_max, stored->region.y_max, setup->distance};
    h5_set_attribute(file, TEST, "domainBoundsM", (struct h5_shape){2, {2, 3}}, bounds);
    h5_set_attribute(file, TEST, "machNumber", (struct h5_shape){1, {3}},
                     (const double[]){setup->mach.x, setup->mach.y, setup->mach.z});
    h5_set_text(file, TEST, "flowType",
                setup->has_shear_layer          ? "open jet"
                : point_length(setup->mach) > 0 ? "uniform flow"
                                                : "no flow");
    if (setup->has_shear_layer) {
        h5_set_number(file, TEST, SHEAR_LAYER, setup->shear_z);
    }
    h5_make_group(file, "MeasurementData");
    h5_set_number(file, "MeasurementData", "speedOfSoundMPerS", setup->speed);
}
