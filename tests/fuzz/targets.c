/* What libFuzzer calls. FUZZ_TARGET chooses a row of the table; see the script run. */
#include "base/memory.h"
#include "declaration/layout.h"
#include "infer/infer.h"
#include "io/snapshot.h"
#include "io/zip_writer.h"
#include "pipeline.h"

#include <stdio.h>
#include <stdlib.h>

struct target {
    const char *name;
    void (*run)(const char *format, struct text bytes);
    const char *format;
};

static void run_archive(const char *format, struct text bytes)
{
    pipeline_run(&(struct reading){.settings = pipeline_settings, .from = format}, bytes, NULL);
}

static void run_tensor(const char *format, struct text bytes)
{
    static const char *const layouts[] = {"CSR",  "CSC",   "DCSR",  "DCSC", "COOR",
                                          "COOC", "DMATR", "DMATC", "DVEC", "CVEC"};

    pipeline_run(&(struct reading){.settings = pipeline_settings, .from = format}, bytes,
                 layouts[bytes.nbytes % COUNT_OF(layouts)]);
}

/* Cuts off and returns what comes before the first NUL. */
static struct text take_first_part(struct text *bytes)
{
    const char *end = memchr(bytes->bytes, '\0', bytes->nbytes);
    struct text first = {bytes->bytes, end ? (size_t)(end - bytes->bytes) : bytes->nbytes};
    size_t nbytes_taken = first.nbytes + (end != NULL);

    *bytes = (struct text){bytes->bytes + nbytes_taken, bytes->nbytes - nbytes_taken};
    return first;
}

static const struct declaration *declare(struct archive *types, struct text bytes, bool validating)
{
    struct reading reading = {.settings = pipeline_settings, .from = "json"};
    const struct declaration *declaration = NULL;

    reading.settings.validating = validating;
    pipeline_open(types, &reading, bytes);
    if (archive_read(types))
        declaration = declaration_parse(types->context, types->stored, NULL);
    pipeline_check(types->context, declaration != NULL);
    return declaration;
}

static void run_declaration(const char *format, struct text bytes)
{
    struct archive types;
    const struct declaration *declaration = declare(&types, bytes, true);

    (void)format;
    if (declaration) {
        sercat_output *output = sercat_output_to_memory(types.context);

        pipeline_check(types.context,
                       layout_write_offsets(types.context, declaration, NULL, output));
        pipeline_check(types.context, layout_write_header(types.context, declaration, output));
    }
    archive_close(&types);
}

/* A declaration, NUL, and an archive. */
static void run_declared(const char *format, struct text bytes)
{
    struct reading reading = {.settings = pipeline_settings, .from = format};
    struct archive types;

    reading.declaration = declare(&types, take_first_part(&bytes), false);
    if (reading.declaration) {
        pipeline_run(&reading, bytes, NULL);
        pipeline_lower(&reading, bytes);
        pipeline_upgrade(&reading, bytes);
    }
    archive_close(&types);
}

static void run_guess(const char *format, struct text bytes)
{
    struct inferred inferred = {.context = context_new(&pipeline_settings, NULL)};
    struct reading reading = {.settings = pipeline_settings, .from = format, .inferred = &inferred};

    pipeline_write_back(&reading, bytes);
    /* Without --from, it may be taken for big-endian, or be refused with its class names. */
    inferred = (struct inferred){.context = inferred.context};
    reading.from = NULL;
    pipeline_run(&reading, bytes, NULL);
    pipeline_run(&(struct reading){.settings = pipeline_settings}, bytes, NULL);
    context_free(inferred.context);
}

/* A text archive, NUL, and its binary twin. The text is also tried alone, and twice over. */
static void run_twins(const char *format, struct text bytes)
{
    struct inferred inferred = {.context = context_new(&pipeline_settings, NULL)};
    struct archive text;

    pipeline_open(&text, &(struct reading){.settings = pipeline_settings, .from = format},
                  take_first_part(&bytes));
    if (archive_load(&text) && !text.is_typed) {
        const struct text_sample sample = {text.context, text.stored, "twin", bytes};
        const struct text_sample twice[] = {sample, sample};
        struct inference inference;
        for (unsigned framings = 0; framings <= FRAMING_PORTABLE; framings++) {
            const struct text_samples samples = {twice, framings ? 2 : 1, false, framings};
            pipeline_check(text.context,
                           infer_declaration(&samples, &inference) &&
                               declaration_parse(text.context, inference.document, NULL));
            context_forget(text.context, 0);
        }
        inferred.twin = text.stored;
        pipeline_run(&(struct reading){.settings = pipeline_settings, .inferred = &inferred}, bytes,
                     NULL);
    }
    archive_close(&text);
    context_free(inferred.context);
}

/* Only the syntax: looking for snapshots would roam the file system. */
static void try_as_pattern(sercat_context *context, const char *text)
{
    struct snapshot_pattern pattern;

    snapshot_extension(text_of(text));
    if (text[0] != '~' &&
        pipeline_check(context,
                       snapshot_parse_output(context, text, archive_default_extension, &pattern)))
        snapshot_fill(context, &pattern, UINT64_MAX);
}

/* A path or a snapshot pattern, NUL, and an archive to select from. */
static void run_paths(const char *format, struct text bytes)
{
    sercat_context *context = context_new(&pipeline_settings, NULL);
    struct text first = take_first_part(&bytes);
    char *text = strndup(first.bytes, first.nbytes);
    const struct reading reading = {
        .settings = pipeline_settings, .from = format, .selector = selector_parse(context, text)};

    if (pipeline_check(context, reading.selector != NULL)) {
        struct archive archive;

        pipeline_open(&archive, &reading, bytes);
        pipeline_check(archive.context, archive_load(&archive) && archive_view(&archive));
        archive_close(&archive);
    }
    try_as_pattern(context, text);
    free(text);
    context_free(context);
}

static void compare_in_every_way(struct archive *old_archive, struct archive *new_archive,
                                 const struct selector *selector)
{
    struct diff_rules all = {
        .strict = true, .measures = true, .seeks_nonfinite = true, .max_listed = 2};
    int quick =
        pipeline_compare(old_archive, new_archive, (struct diff_rules){.stops_at_first = true});
    int measured =
        pipeline_compare(old_archive, new_archive, (struct diff_rules){.measures = true});

    if (pipeline_compare(old_archive, old_archive, all) == 1 || quick + measured == 1) {
        (void)fputs("broken promise: an archive equals itself, and options change no verdict\n",
                    stderr);
        abort();
    }
    all.selector = selector;
    pipeline_compare(old_archive, new_archive, all);
    diff_find_nonfinite(new_archive, &all, &(struct nonfinite){0});
    pipeline_compare(
        new_archive, old_archive,
        (struct diff_rules){{1, 1}, .ignored = selector, .nignored = selector != NULL});
}

/* Two archives and a path, with NUL between. */
static void run_diff(const char *format, struct text bytes)
{
    const struct reading reading = {
        .settings = pipeline_settings, .from = format, .keep_stored = true};
    struct archive archives[2];
    bool ok = true;

    for (size_t i = 0; i < COUNT_OF(archives); i++) {
        pipeline_open(&archives[i], &reading, take_first_part(&bytes));
        ok = ok && archive_load(&archives[i]) && archive_view(&archives[i]);
    }
    sercat_context *context = context_new(&pipeline_settings, NULL);
    if (ok)
        compare_in_every_way(
            &archives[0], &archives[1],
            selector_parse(context, arena_copy(&context->arena, bytes.bytes, bytes.nbytes)));
    context_free(context);
    archive_close(&archives[0]);
    archive_close(&archives[1]);
}

/* Only what is valid goes on, with room to spare: a deferred array that fails ends the program. */
static void run_container(const char *format, struct text bytes)
{
    struct reading tight = {.settings = pipeline_settings, .from = format};

    tight.settings.max_size /= 16;
    if (pipeline_validate(tight, bytes))
        run_archive(format, bytes);
}

static bool write_text(sercat_output *output, const void *state)
{
    const struct text *text = state;

    output_bytes(output, text->bytes, text->nbytes);
    return true;
}

/* Files, each a name, NUL, its bytes and the mark, which are zipped so that their CRCs are right.
 */
static void run_store(const char *format, struct text bytes)
{
    static const char mark[] = "\n====\n";
    sercat_context *context = context_new(&pipeline_settings, NULL);
    sercat_output *output = sercat_output_to_memory(context);
    struct zip_writer *zip = zip_writer_new(context, output);

    for (const char *end; (end = memmem(bytes.bytes, bytes.nbytes, mark, strlen(mark)));) {
        struct text file = {bytes.bytes, (size_t)(end - bytes.bytes)};

        bytes = text_skip(bytes, file.nbytes + strlen(mark));
        struct text name = take_first_part(&file);
        zip_writer_add(
            zip, &(struct zip_content){arena_copy(&context->arena, name.bytes, name.nbytes),
                                       .nbytes = file.nbytes, .write = write_text, .state = &file});
    }
    zip_writer_finish(zip);
    bytes.bytes = (const char *)sercat_output_bytes(output, &bytes.nbytes);
    run_container(format, bytes);
    context_free(context);
}

static const struct target targets[] = {
    {"json", run_archive, "json"},
    {"xml", run_archive, "xml"},
    {"shogun", run_archive, NULL},
    {"shogun-ascii", run_archive, "shogun-ascii"},
    {"declared", run_declared, NULL},
    {"declaration", run_declaration, NULL},
    {"guess", run_guess, "binary"},
    {"twins", run_twins, NULL},
    {"paths", run_paths, "json"},
    {"diff", run_diff, NULL},
    {"mtx", run_tensor, "mtx"},
    {"npy", run_archive, "npy"},
    {"pickle", run_archive, "pickle"},
    {"safetensors", run_archive, "safetensors"},
    {"binsparse", run_tensor, "json"},
    {"npz", run_container, "npz"},
    {"zarr", run_store, "zarr"},
    {"directory", run_store, NULL},
    {"dcp", run_store, "dcp"},
    {"hdf5", run_container, "hdf5"},
    {"boost-xml", run_archive, "boost-xml"},
    {"gguf", run_archive, "gguf"},
    {"msgpack", run_archive, "msgpack"},
    {"compressed", run_archive, "json"},
};

static const struct target *chosen;

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes);

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    const char *name = getenv("FUZZ_TARGET");

    (void)argc;
    (void)argv;
    for (size_t i = 0; name && i < COUNT_OF(targets); i++) {
        if (strcmp(targets[i].name, name) == 0)
            chosen = &targets[i];
    }
    if (!chosen) {
        (void)fputs("FUZZ_TARGET names no target\n", stderr);
        exit(EXIT_FAILURE);
    }
    pipeline_start();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t nbytes)
{
    chosen->run(chosen->format, (struct text){(const char *)bytes, nbytes});
    return 0;
}
