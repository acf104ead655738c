#include "io/aiaa.h"

#include "io/h5_recording.h"
#include "io/h5_setup.h"

#include <string.h>

#define SAMPLES "MicrophoneData/microphoneDataPa"
#define TEST "MetaData/TestAttributes"
#define POSITIONS "MetaData/ArrayAttributes/microphonePositionsM"
#define BIN_WIDTH "binWidthHz"
#define SNAPSHOTS "blockCount"
#define FULL_SCALE_UNIT "FS^2"

struct csm_file {
    const struct h5_file *file;
    struct h5_array real, imaginary;
    bool frequency_first; /* as MATLAB writes the axes */
    double sign;
    double *part; /* one of the two, for one bin */
    struct stored_case description;
};

bool is_aiaa(const struct h5_file *file) {
    return h5_has(file, "MicrophoneData") || h5_has(file, "CsmData");
}

static void read_flow(const struct h5_file *file, struct stated_setup *setup) {
    double mach[3] = {0};
    if (h5_attribute(file, TEST, "machNumber", 3, mach) == 0 ||
        (mach[0] == 0 && mach[1] == 0 && mach[2] == 0)) {
        return;
    }
    char kind[64];
    h5_text_attribute(file, TEST, "flowType", sizeof kind, kind);
    if (kind[0] == '\0') { /* the benchmark's own files have a tab in the name */
        h5_text_attribute(file, TEST, "flowType\t", sizeof kind, kind);
    }
    if (strcasestr(kind, "uniform")) {
        setup->mach = (tyto_point){mach[0], mach[1], mach[2]};
    } else {
        context_warn(file->context,
                     "%s states Mach %g,%g,%g in a flow that is not uniform; positions are "
                     "corrected only by --mach",
                     file->path, mach[0], mach[1], mach[2]);
    }
}

static tyto_status read_stated(const struct h5_file *file, struct arena *arena,
                               struct stated_setup *setup) {
    if (h5_has(file, POSITIONS)) {
        TRY(read_points(file, arena, POSITIONS, MAX_CHANNELS, &setup->array));
    }
    h5_attribute(file, "MeasurementData", "speedOfSoundMPerS", 1, &setup->speed);
    double bounds[6];
    if (h5_attribute(file, TEST, "domainBoundsM", 6, bounds) == 6 && bounds[2] == bounds[5]) {
        setup->distance = bounds[2];
    }
    read_flow(file, setup);
    return TYTO_OK;
}

static tyto_status read_bin(void *source, int bin, double complex *matrix) {
    const struct csm_file *csm = source;
    int size = csm->description.channels;
    hsize_t start[3] = {0, 0, 0}, count[3] = {size, size, size};
    start[csm->frequency_first ? 0 : 2] = bin;
    count[csm->frequency_first ? 0 : 2] = 1;
    TRY(h5_read(csm->file, &csm->real, start, count, H5_DOUBLE, csm->part));
    for (int i = 0; i < size * size; i++) {
        matrix[i] = csm->part[i];
    }
    TRY(h5_read(csm->file, &csm->imaginary, start, count, H5_DOUBLE, csm->part));
    /* Reversed axes also transpose the matrix, which conjugates it. */
    double sign = csm->frequency_first ? -csm->sign : csm->sign;
    for (int i = 0; i < size * size; i++) {
        matrix[i] = CMPLX(creal(matrix[i]), sign * csm->part[i]);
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
    TRY(h5_open_array(file, arena, "CsmData/csmReal", &draft.real));
    TRY(h5_open_array(file, arena, "CsmData/csmImaginary", &draft.imaginary));
    TRY(h5_read_numbers(file, arena, "CsmData/binCenterFrequenciesHz", MAX_STORED_BINS,
                        &frequencies));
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
    h5_attribute(file, "CsmData", "fftSign", 1, &draft.sign);
    if (fabs(draft.sign) != 1) {
        return BAD_INPUT(context, "%s: fftSign is %g, not 1 or -1", file->path, draft.sign);
    }
    char units[64], kind[64];
    h5_text_attribute(file, "CsmData", "csmUnits", sizeof units, units);
    h5_text_attribute(file, "CsmData", "spectrumType", sizeof kind, kind);
    double spacing = even_spacing(frequencies.value, frequencies.count);
    double snapshots = 0;
    h5_attribute(file, "CsmData", BIN_WIDTH, 1, &spacing);
    h5_attribute(file, "CsmData", SNAPSHOTS, 1, &snapshots);
    spacing = spacing > 0 && isfinite(spacing) ? spacing : 0;
    bool is_density = strcasestr(units, "/Hz") || strcasestr(kind, "psd");
    if (is_density && spacing == 0) {
        return BAD_INPUT(context, "%s holds a density, but its uneven bins have no known width",
                         file->path);
    }
    draft.part = NEW(arena, double, channels *channels);
    struct csm_file *csm = COPY(arena, &draft, 1);
    if (arena->failed) {
        return NO_MEMORY(context);
    }
    csm->description = (struct stored_case){
        .channels = (int)channels,
        .bins = frequencies.count,
        .frequency = frequencies.value,
        .bin_width = spacing,
        .snapshots = snapshots,
        .block_seconds = spacing > 0 ? 1 / spacing : 0,
        .to_power = is_density ? spacing : 1,
        .read = read_bin,
        .source = csm,
    };
    measurement->in_pascals = strcmp(units, FULL_SCALE_UNIT) != 0;
    measurement->open_case = open_case;
    measurement->source = csm;
    return TYTO_OK;
}

tyto_status aiaa_open(const struct h5_file *file, struct arena *arena,
                      struct measurement *measurement) {
    TRY(read_stated(file, arena, &measurement->stated));
    if (h5_has(file, "CsmData")) {
        return open_matrices(file, arena, measurement);
    }
    return h5_recording_open(file, arena, SAMPLES, "sampleRateHz", measurement);
}

static void write_matrices(struct h5_file *file, const struct spectra *spectra) {
    size_t entries = (size_t)spectra->channels * spectra->channels, bins = spectra->bins;
    struct arena arena = {0};
    double *part = NEW(&arena, double, entries *bins);
    file->failed |= !part;
    for (int imaginary = 0; part && imaginary < 2; imaginary++) {
        for (size_t i = 0; i < entries * bins; i++) {
            size_t bin = i / entries, entry = i % entries;
            bool padded = spectra->padding && entry % (spectra->channels + 1) == 0;
            part[entry * bins + bin] =
                imaginary ? cimag(spectra->matrix[i])
                          : creal(spectra->matrix[i]) - (padded ? spectra->padding[bin] : 0);
        }
        h5_write(file, imaginary ? "CsmData/csmImaginary" : "CsmData/csmReal", H5_DOUBLE,
                 (struct h5_shape){3, {spectra->channels, spectra->channels, bins}}, part);
    }
    arena_release(&arena);
}

void aiaa_write(struct h5_file *file, const struct csm_export *csm) {
    const struct spectra *spectra = csm->spectra;
    const struct stated_setup *setup = &csm->setup;
    write_matrices(file, spectra);
    h5_write(file, "CsmData/binCenterFrequenciesHz", H5_DOUBLE,
             (struct h5_shape){1, {spectra->bins}}, spectra->frequency);
    h5_set_number(file, "CsmData/binCenterFrequenciesHz", "frequencyBinCount", spectra->bins);
    h5_set_text(file, "CsmData", "csmUnits", csm->in_pascals ? "Pa^2" : FULL_SCALE_UNIT);
    h5_set_text(file, "CsmData", "spectrumType", "narrowband");
    h5_set_number(file, "CsmData", "fftSign", 1);
    h5_set_number(file, "CsmData", SNAPSHOTS, spectra->snapshots);
    h5_set_number(file, "CsmData", BIN_WIDTH,
                  spectra->block_seconds > 0 ? 1 / spectra->block_seconds : 0);
    h5_write(file, POSITIONS, H5_DOUBLE, (struct h5_shape){2, {setup->array.count, 3}},
             setup->array.position);
    h5_set_number(file, "MetaData/ArrayAttributes", "microphoneCount", setup->array.count);
    h5_set_number(file, "MetaData", "revisionNumberMajor", 2);
    h5_set_number(file, "MetaData", "revisionNumberMinor", 4);
    h5_make_group(file, TEST);
    const double bounds[] = {csm->region.x_min, csm->region.y_min, setup->distance,
                             csm->region.x_max, csm->region.y_max, setup->distance};
    h5_set_attribute(file, TEST, "domainBoundsM", (struct h5_shape){2, {2, 3}}, bounds);
    h5_set_attribute(file, TEST, "machNumber", (struct h5_shape){1, {3}},
                     (const double[]){setup->mach.x, setup->mach.y, setup->mach.z});
    h5_set_text(file, TEST, "flowType",
                csm->open_jet                   ? "open jet"
                : point_length(setup->mach) > 0 ? "uniform flow"
                                                : "no flow");
    h5_make_group(file, "MeasurementData");
    h5_set_number(file, "MeasurementData", "speedOfSoundMPerS", setup->speed);
}
