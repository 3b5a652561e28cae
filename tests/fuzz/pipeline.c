#include "pipeline.h"

#include "base/memory.h"
#include "encodings/json/json.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

const struct settings pipeline_settings = {.max_size = 4 << 20, .threads = 1, .compress = -1};

/* A file in memory, and a name for it. */
struct scratch {
    int descriptor;
    char path[32];
};

static struct scratch input_file;
static struct scratch output_file;

/*
 * The linker sends the program's calls of mmap() here. An input that cannot be mapped is read into
 * a block of its exact size, where the sanitizer sees every step past the end.
 */
/* NOLINTBEGIN(bugprone-reserved-identifier) */
void *__wrap_mmap(void *start, size_t nbytes, int protection, int flags, int file, off_t offset);
void *__real_mmap(void *start, size_t nbytes, int protection, int flags, int file, off_t offset);
/* NOLINTEND(bugprone-reserved-identifier) */

void *__wrap_mmap(void *start, size_t nbytes, int protection, int flags, int file, off_t offset)
{
    if (file < 0)
        return __real_mmap(start, nbytes, protection, flags, file, offset);
    errno = ENODEV;
    return MAP_FAILED;
}

static void demand(bool holds, const char *promise, const sercat_context *context)
{
    const struct problem *error = !holds && context ? context_first_error(context) : NULL;

    if (holds)
        return;
    (void)fprintf(stderr, "broken promise: %s (%s)\n", promise,
                  error ? error->message : "no error");
    abort();
}

static void scratch_create(struct scratch *file)
{
    file->descriptor = memfd_create("fuzz", 0);
    demand(file->descriptor >= 0, "there are files in memory", NULL);
    (void)snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->descriptor);
}

static void scratch_fill(const struct scratch *file, struct text bytes)
{
    demand(ftruncate(file->descriptor, 0) == 0 && lseek(file->descriptor, 0, SEEK_SET) == 0 &&
               write(file->descriptor, bytes.bytes, bytes.nbytes) == (ssize_t)bytes.nbytes,
           "a file in memory can be written", NULL);
}

void pipeline_start(void)
{
    static sercat_context *context;

    context = context_new(&pipeline_settings, NULL);
    demand(registry_start(context, sercat_plugin_manifest(), NULL, 0), "the registry starts",
           context);
    scratch_create(&input_file);
    scratch_create(&output_file);
}

void pipeline_open(struct archive *archive, const struct reading *reading, struct text bytes)
{
    scratch_fill(&input_file, bytes);
    archive_init(archive, reading, input_file.path);
}

bool pipeline_check(sercat_context *context, bool ok)
{
    demand(ok || context_first_error(context), "a failure has a message", NULL);
    for (size_t i = 0; i < context->nproblems; i++) {
        const char *line = problem_describe(context, &context->problems[i]);
        demand(!strpbrk(line, "\033\n"), "a message is one line of text", context);
    }
    return ok;
}

bool pipeline_validate(struct reading reading, struct text bytes)
{
    struct archive archive;

    reading.settings.validating = true;
    pipeline_open(&archive, &reading, bytes);
    /* The files of a directory are read for its view, and their faults do not end that. */
    bool ok = pipeline_check(archive.context, archive_load(&archive) && archive_view(&archive)) &&
              !context_first_error(archive.context);
    archive_close(&archive);
    return ok;
}

static bool save(struct archive *archive, const char *format, const char *layout)
{
    const struct saving saving = {.operand = output_file.path, .to = format, .layout = layout};
    const char *numbered_name;

    context_forget(archive->context, 0);
    scratch_fill(&output_file, text_of(""));
    return pipeline_check(archive->context, archive_save(archive, &saving, &numbered_name));
}

/* The plain view as text, which is empty after a failure. */
static struct text print(struct archive *archive)
{
    sercat_context *context = archive->context;
    sercat_output *output = sercat_output_to_memory(context);
    struct text text = {"", 0};

    context_forget(context, 0);
    if (pipeline_check(context,
                       archive_view(archive) && json_print(context, archive->view, output)))
        text.bytes = (const char *)sercat_output_bytes(output, &text.nbytes);
    demand(text_is_utf8(text), "the plain view is UTF-8", NULL);
    return text;
}

static bool count_finding(const struct finding *finding, void *state)
{
    struct buffer path = {0};

    path_format(finding->path, &path);
    buffer_free(&path);
    ++*(uint64_t *)state;
    return true;
}

int pipeline_compare(struct archive *old_archive, struct archive *new_archive,
                     struct diff_rules rules)
{
    uint64_t nfindings = 0;

    if (diff_archives(old_archive, new_archive, &rules, count_finding, &nfindings))
        return nfindings > 0;
    pipeline_check(context_first_error(old_archive->context) ? old_archive->context
                                                             : new_archive->context,
                   false);
    return -1;
}

static bool is_skew(struct text printed)
{
    static const char member[] = "\"structure\": \"skew";

    return memmem(printed.bytes, printed.nbytes, member, strlen(member)) != NULL;
}

static void read_back(struct archive *archive, struct text printed)
{
    struct reading reading = archive->reading;
    struct archive copy;

    reading.from = archive->encoding->name;
    /* Indented text is much longer than what it was made from. */
    reading.settings.max_size *= 64;
    archive_init(&copy, &reading, output_file.path);
    demand(archive_load(&copy), "what was written can be read", copy.context);
    struct text again = print(&copy);
    /* Matrix Market has to write a skew matrix with a diagonal as a general one. */
    bool is_unfolded = is_skew(printed) && !is_skew(again);
    demand(is_unfolded ? pipeline_compare(archive, &copy, (struct diff_rules){0}) == 0
                       : text_same(again, printed),
           "what was written reads the same", copy.context);
    archive_close(&copy);
}

static void convert(struct archive *archive, const char *layout)
{
    static const char *const formats[] = {"json", "xml", "spn", "binary",      "portable",
                                          "mtx",  "npy", "npz", "safetensors", "torch"};
    struct text printed = print(archive);

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (save(archive, formats[i], NULL) && printed.nbytes > 0 &&
            strcmp(formats[i], archive->encoding->name) == 0)
            read_back(archive, printed);
    }
    if (layout)
        save(archive, "json", layout);
}

void pipeline_run(const struct reading *reading, struct text bytes, const char *layout)
{
    bool is_valid = pipeline_validate(*reading, bytes);
    struct archive archive;

    pipeline_open(&archive, reading, bytes);
    archive.reading.keep_stored = true;
    if (pipeline_check(archive.context, archive_load(&archive)))
        convert(&archive, layout);
    else
        demand(!is_valid, "what is valid can be loaded", archive.context);
    archive_close(&archive);

    /* As cat does it, using up the stored tree. */
    pipeline_open(&archive, reading, bytes);
    if (is_valid && archive_load(&archive))
        print(&archive);
    archive_close(&archive);
}

void pipeline_write_back(const struct reading *reading, struct text bytes)
{
    struct archive archive;

    pipeline_open(&archive, reading, bytes);
    archive.reading.keep_stored = true;
    if (pipeline_check(archive.context, archive_load(&archive)) && save(&archive, "binary", NULL)) {
        const sercat_input *written = input_open(archive.context, output_file.path);
        demand(written && text_same(written->content, bytes), "the bytes come back", NULL);
    } else {
        demand(context_first_error(archive.context)->kind == SERCAT_LIMIT,
               "the bytes can be read and written", archive.context);
    }
    archive_close(&archive);
}

void pipeline_lower(const struct reading *reading, struct text bytes)
{
    struct reading with_sample = *reading;
    struct archive sample;
    struct archive copy;

    pipeline_open(&sample, reading, bytes);
    sample.reading.keep_stored = true;
    struct text printed = archive_load(&sample) ? print(&sample) : text_of("");
    with_sample.sample = &sample;
    with_sample.from = "json";
    with_sample.keep_stored = true;
    pipeline_open(&copy, &with_sample, printed);
    if (pipeline_check(copy.context, archive_load(&copy))) {
        struct text again = print(&copy);
        demand(again.nbytes == 0 || text_same(again, printed), "a view comes back the same", NULL);
        save(&copy, "binary", NULL);
    }
    archive_close(&copy);
    archive_close(&sample);
}

void pipeline_upgrade(const struct reading *reading, struct text bytes)
{
    struct archive archive;

    pipeline_open(&archive, reading, bytes);
    archive.reading.keep_stored = true;
    if (archive_load(&archive) && pipeline_check(archive.context, archive_upgrade(&archive)))
        convert(&archive, NULL);
    archive_close(&archive);
}
