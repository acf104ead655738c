#include "output/scene/save.h"
#include "options/table.h"

#include "base/communicator.h"
#include "io/folder.h"
#include "io/measurement.h"
#include "output/folder/digest.h"
#include "output/scene/report.h"
#include "output/scene/text.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define UNFINISHED_SUFFIX "-unfinished"

/* NAME is a folder, NAME.csv and NAME.rttm are files, and some file systems ignore case. */
static bool names_clash(const char *a, const char *b) {
    size_t shorter = strlen(a) < strlen(b) ? strlen(a) : strlen(b);
    const char *rest = strlen(a) > shorter ? a + shorter : b + shorter;
    return strncasecmp(a, b, shorter) == 0 &&
           (*rest == '\0' || strcasecmp(rest, ".csv") == 0 || strcasecmp(rest, ".rttm") == 0);
}

tyto_status open_scene_output(const struct scene_folder *folder, struct arena *arena, int input,
                              struct output *output) {
    *output = (struct output){.context = folder->context,
                              .arena = arena,
                              .folder = folder->options->folder,
                              .kind = "scene",
                              .name = folder->name[input],
                              .inputs = folder->files,
                              .input_count = folder->file_count,
                              .origin = folder->origin[input]};
    if (is_stream(&folder->inputs[input])) {
        output->unfinished = arena_format(arena, "%s" UNFINISHED_SUFFIX, output->name);
    }
    return arena->failed ? NO_MEMORY(folder->context) : output_open(output);
}

/* Whether the results of an input in another place have the name, or a stream that is still
 * running. A new recording in the same place takes the name over, since that is where scripts look.
 */
static bool is_taken(const struct output *output) {
    for (const struct recorded_file *file = output->earlier.first; file; file = file->next) {
        if (file->origin.place != output->origin.place && output_owns(output, file->name)) {
            return true;
        }
    }
    const char *running =
        arena_format(output->arena, "%s/%s" UNFINISHED_SUFFIX "-1", output->folder, output->name);
    return output->unfinished && running && is_folder(running);
}

static tyto_status claim_in(const struct output *output, const char *pattern) {
    const char *name = arena_format(output->arena, "%s%s", output->name, pattern);
    return name ? output_claim(output, name) : NO_MEMORY(output->context);
}

/* How many objects there will be is not known, so every object's file there is claimed. */
static tyto_status claim_audio(const struct output *output, bool enhanced) {
    const char *path = output_path(output, output->name);
    struct path_list files = {0};
    TRY(claim_in(output, "/" RESIDUAL_FILE));
    if (path && is_folder(path)) {
        TRY(list_folder(output->context, output->arena, path, LIST_AUDIO, 0, &files));
    }
    for (int i = 0; i < files.count; i++) {
        const char *name = strrchr(files.path[i], '/');
        int end = 0;
        (void)sscanf(name, "/object-%*[0-9]%n", &end);
        bool is_stem = strcmp(name + end, ".wav") == 0 ||
                       (enhanced && strcmp(name + end, "-enhanced.wav") == 0);
        if (end > 0 && is_stem) {
            TRY(claim_in(output, name));
        }
    }
    return TYTO_OK;
}

static tyto_status claim_report(const struct output *output) {
    const char *folder = arena_format(output->arena, "%s/" PREVIEW_FOLDER, output->name);
    const char *path = folder ? output_path(output, folder) : NULL;
    struct path_list files = {0};
    if (path && is_folder(path)) {
        TRY(list_folder(output->context, output->arena, path, LIST_AUDIO, 0, &files));
    }
    for (int i = 0; i < files.count; i++) {
        const char *name = file_name(files.path[i]);
        bool is_preview = strncmp(name, PREVIEW_PREFIX, strlen(PREVIEW_PREFIX)) == 0;
        if (is_preview) {
            TRY(claim_in(output, files.path[i] + strlen(path) - strlen("/" PREVIEW_FOLDER)));
        }
    }
    return claim_in(output, "/report.html");
}

static tyto_status try_name(const struct scene_folder *folder, struct arena *arena, int input,
                            bool *taken) {
    struct output *output = NEW(arena, struct output, 1);
    if (!output) {
        return NO_MEMORY(folder->context);
    }
    TRY(open_scene_output(folder, arena, input, output));
    *taken = is_taken(output);
    if (*taken) {
        return TYTO_OK;
    }
    TRY(claim_in(output, ".csv"));
    TRY(claim_in(output, ".rttm"));
    TRY(claim_in(output, "/tracks.csv"));
    TRY(claim_in(output, "/objects.json"));
    if (!folder->options->no_report) {
        TRY(claim_report(output));
    }
    return folder->options->no_audio ? TYTO_OK : claim_audio(output, folder->options->enhance);
}

static tyto_status choose_name(struct scene_folder *folder, struct arena *arena, int input) {
    const char *path = folder->inputs[input].path, *stem = folder->stem[input];
    if (!stem) {
        stem = path_stem(arena, path ? path : "-");
    }
    if (stem && (stem[strspn(stem, ".")] == '\0' || strcmp(stem, "-") == 0)) {
        stem = "input";
    }
    bool displaced = false;
    for (int copy = 1; stem; copy++) {
        const char *name = copy == 1 ? stem : arena_format(arena, "%s-%d", stem, copy);
        if (!name) {
            break;
        }
        bool taken = false;
        for (int other = 0; other < input && !taken; other++) {
            taken = names_clash(name, folder->name[other]);
        }
        folder->name[input] = name;
        if (!taken && folder->options->folder) {
            struct arena scratch = {0};
            tyto_status status = try_name(folder, &scratch, input, &taken);
            arena_release(&scratch);
            TRY(status);
            displaced |= taken;
        }
        if (!taken && displaced) {
            context_notify(folder->context,
                           "%s has the results of another input as %s, so these are named %s",
                           folder->options->folder, stem, name);
        }
        if (!taken) {
            return TYTO_OK;
        }
    }
    return NO_MEMORY(folder->context);
}

static void carry_names(struct message *message, void *data) {
    struct scene_folder *folder = data;
    CARRY(message, folder->origin, folder->input_count);
    for (int i = 0; i < folder->input_count; i++) {
        folder->name[i] = message_carry_text(message, folder->name[i]);
    }
}

tyto_status plan_scene_folder(struct scene_folder *folder, struct arena *arena) {
    int count = folder->input_count;
    const tyto_scene_options *options = folder->options;
    int named_count = 0, voices = options->priors.voice_count;
    const char **listed = list_option_inputs(arena, tyto_scene_table, options, &named_count);
    const char **named = NEW(arena, const char *, named_count + voices);
    if (arena->failed) {
        return NO_MEMORY(folder->context);
    }
    for (int i = 0; i < named_count + voices; i++) {
        named[i] = i < voices ? options->priors.voices[i].path : listed[i - voices];
    }
    folder->files = list_input_files(arena, folder->inputs, count, named, named_count + voices,
                                     &folder->file_count);
    folder->name = NEW(arena, const char *, count);
    folder->origin = NEW(arena, struct origin, count);
    if (arena->failed) {
        return NO_MEMORY(folder->context);
    }
    /* One rank chooses, before any writes. */
    for (int i = 0; i < count && is_root_rank(folder->context); i++) {
        if (folder->options->folder) {
            TRY(context_progress(folder->context, "preparing", (double)i / count));
            /* Another part of a recording is another input, whose results replace none. */
            const double span[] = {options->start_s, options->stop_s};
            if (span[0] > 0 || span[1] > 0) {
                folder->origin[i].place = digest_bytes(0, span, sizeof span);
            }
            add_to_origin(folder->context, &folder->origin[i], &folder->inputs[i]);
        }
        TRY(choose_name(folder, arena, i));
    }
    return broadcast_message(folder->context, 0, arena, carry_names, folder);
}

static json_t *audio_note(const struct stem_files *stems, uint64_t findings) {
    json_t *spans = json_array();
    for (int number = 0; number < stems->count; number++) {
        const struct audio_span *span = &stems->file[number].span;
        if (stem_file_of(stems, number)) {
            spans = json_appended(spans, json_pack("[iII]", number, (json_int_t)span->first,
                                                   (json_int_t)span->count));
        }
    }
    return json_pack("{sI so}", "findings", (json_int_t)findings, "audio", spans);
}

tyto_status adopt_earlier_audio(struct stem_files *stems, uint64_t findings) {
    const struct output *output = stems->output;
    json_int_t earlier = 0;
    json_t *spans = NULL;
    if (json_unpack(output->earlier.note, "{sI so}", "findings", &earlier, "audio", &spans) != 0 ||
        (uint64_t)earlier != findings) {
        return TYTO_OK;
    }
    for (size_t i = 0; i < json_array_size(spans); i++) {
        int number = 0;
        json_int_t first = 0, count = 0;
        if (json_unpack(json_array_get(spans, i), "[iII]", &number, &first, &count) != 0 ||
            number < stems->enhanced) { /* the residual has no enhanced file */
            continue;
        }
        const char *name = stem_name(stems, number);
        if (name && output_owns(output, name)) {
            TRY(stem_files_adopt(stems, number, (struct audio_span){first, count}));
        }
    }
    return TYTO_OK;
}

static bool is_adopted(const void *user, const struct recorded_file *file) {
    const struct stem_files *kinds = user;
    for (const struct stem_files *stems = kinds; stems < kinds + 2; stems++) {
        for (int number = 0; number < stems->count; number++) {
            const char *name = stem_file_of(stems, number) ? stem_name(stems, number) : NULL;
            if (name && strcmp(name, file->name) == 0) {
                return true;
            }
        }
    }
    return false;
}

tyto_status save_scene(const tyto_scene_options *options, const tyto_scene_result *result,
                       struct scene_record *record, const struct scene_frames *frames,
                       const struct stem_files *stems, uint64_t findings) {
    struct output *output = stems->output;
    struct arena *arena = output->arena;
    struct text text = {0};
    print_dcase_list(&text, frames, options->cartesian);
    TRY(output_write_text(output, arena_format(arena, "%s.csv", output->name), &text));
    print_rttm(&text, &record->scene);
    TRY(output_write_text(output, arena_format(arena, "%s.rttm", output->name), &text));
    print_tracks(&text, &record->scene, frames);
    TRY(output_write_text(output, arena_format(arena, "%s/tracks.csv", output->name), &text));
    uint64_t content = output->origin.content;
    TRY(output_write_json(output, arena_format(arena, "%s/objects.json", output->name),
                          json_with(scene_json(result, record), "input_digest",
                                    content ? json_of_digest(content) : json_null())));
    if (!options->no_report) {
        TRY(print_scene_report(stems, result, record, frames, choose_previewed(options), &text));
        TRY(output_write_text(output, arena_format(arena, "%s/report.html", output->name), &text));
    }
    output->written.note = json_owned(arena, audio_note(stems, findings));
    return output_commit(output, is_adopted, stems);
}

void note_report_sound(tyto_context *context, const tyto_scene_options *options,
                       const tyto_scene_result *result) {
    int reports = 0;
    for (int i = 0; i < result->scenes; i++) {
        reports += result->record[i].report_has_sound;
    }
    if (reports > 0 && is_root_rank(context)) {
        context_note(context, "the report%s in %s hold%s %s; {@no_audio} leaves it out",
                     reports > 1 ? "s" : "", options->folder, reports > 1 ? "" : "s",
                     choose_previewed(options) == PREVIEW_ALL ? "all of the recording's sound"
                                                              : "the sound of each object");
    }
}
