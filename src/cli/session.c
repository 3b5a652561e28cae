#include "cli/session.h"

#include "base/progress.h"
#include "declaration/cpp_type.h"
#include "declaration/declaration.h"
#include "infer/infer.h"
#include "io/destination.h"
#include "io/snapshot.h"

#include <errno.h>
#include <unistd.h>

static void show_problem(const struct session *session, struct problem problem)
{
    if (problem.is_error && problem.kind == SERCAT_LOSS &&
        options_name(session->options.command, OPTION_LOSSY).nbytes > 0)
        problem.message =
            context_printf(session->context, "%s; --lossy allows it", problem.message);
    terminal_message("%s", problem_describe(session->context, &problem));
}

void session_show_problems(struct session *session, sercat_context *context)
{
    if (!context || context->nproblems == 0)
        return;
    if (session->output)
        output_flush(session->output);
    for (size_t i = 0; i < context->nproblems; i++) {
        show_problem(session, context->problems[i]);
        if (context->problems[i].is_error)
            break;
    }
    context_forget(context, 0);
}

void session_close(struct session *session, struct archive *archive)
{
    session_show_problems(session, archive->context);
    archive_close(archive);
}

static bool read_path(struct session *session, const char *path)
{
    session->reading.selector = selector_parse(session->context, path);
    session->reading.wanted = session->reading.selector;
    return session->reading.selector != NULL;
}

static bool read_edits(struct session *session)
{
    sercat_context *context = session->context;
    struct words rules = session->options.all[OPTION_RENAME];
    struct words paths = session->options.all[OPTION_IGNORE];
    struct rename *renames = sercat_allocate(context, rules.nitems * sizeof *renames);
    struct selector *ignored = sercat_allocate(context, paths.nitems * sizeof *ignored);

    session->reading.edits =
        (struct edits){{renames, rules.nitems}, ignored, paths.nitems, session->options.dtype};
    for (size_t i = 0; i < rules.nitems; i++) {
        if (!rename_parse(context, rules.items[i], &renames[i]))
            return false;
    }
    for (size_t i = 0; i < paths.nitems; i++) {
        const struct selector *selector = selector_parse(context, paths.items[i]);
        if (!selector)
            return false;
        ignored[i] = *selector;
    }
    return true;
}

/* Whether an operand stands for no file, and so may be a name of the catalogue. */
static bool is_name(const char *operand)
{
    return strcmp(operand, "-") != 0 && !snapshot_has_field(operand) && access(operand, F_OK) != 0;
}

const struct library *session_find_library(struct session *session, const char *operand)
{
    return is_name(operand) ? catalogue_find(session->context, operand) : NULL;
}

static const struct library *read_library(struct session *session, const char *operand)
{
    struct archive *types = &session->types;
    const struct reading reading = {.settings = session->options.settings,
                                    .from = archive_declaration_encoding};

    if (is_name(operand) && errno == ENOENT && !strcasestr(operand, ".json")) {
        context_report_about(session->context, operand,
                             "there is no such file, nor such a name in sercat types --list");
        return NULL;
    }
    archive_init(types, &reading, operand);
    return archive_read(types) ? catalogue_library_of(types->context, types->stored) : NULL;
}

static bool read_types(struct session *session, const char *operand)
{
    struct reading *reading = &session->reading;
    const struct library *library = session_find_library(session, operand);

    if (!library && !context_first_error(session->context))
        library = read_library(session, operand);
    if (!library)
        return false;
    if (library->nentries > 1) {
        reading->library = library;
        return true;
    }
    reading->entry = library->nentries == 1 ? library->entries[0] : NULL;
    reading->declaration = reading->entry ? catalogue_declaration(session->context, reading->entry)
                                          : catalogue_parse(session->context, library->document);
    return reading->declaration != NULL;
}

/*
 * A sample gives its types through a declaration, through a schema that lowers, or as typed XML.
 * Other text is taken for the twin of the binary that will be read. Any other archive gives the
 * types that its view has.
 */
static bool read_sample(struct session *session, const char *operand)
{
    struct archive *sample = &session->sample;
    struct reading *reading = &session->reading;

    archive_init(sample,
                 &(struct reading){.settings = reading->settings,
                                   .declaration = reading->declaration,
                                   .entry = reading->entry,
                                   .library = reading->library,
                                   .inferred = reading->inferred,
                                   .keep_stored = true,
                                   .leaves_files = true},
                 operand);
    if (!archive_load(sample))
        return false;
    reading->like = reading->sample = sample;
    reading->declaration = sample->reading.declaration;
    reading->entry = sample->reading.entry;
    if (reading->declaration || sample->hooks.lower)
        return true;
    if (type_names_present(sample->stored)) {
        const sercat_node *document = infer_exact(sample->context, sample->stored);
        reading->declaration = document ? declaration_parse(sample->context, document, NULL) : NULL;
        return reading->declaration != NULL;
    }
    reading->sample = NULL;
    if (sample->encoding->operations->model == SERCAT_MODEL_ARCHIVE &&
        sample->encoding->operations->flags & SERCAT_TEXT) {
        session->inferred.twin = sample->stored;
        reading->inferred = &session->inferred;
    }
    return true;
}

bool session_start(struct session *session)
{
    const struct options *options = &session->options;
    const char *const *given = options->given;

    session->context = context_new(&options->settings, NULL);
    session->reading = (struct reading){.settings = options->settings,
                                        .from = given[OPTION_FROM],
                                        .schema = given[OPTION_SCHEMA],
                                        .many = session_has(session, OPTION_MANY)};
    session->saving = (struct saving){.to = given[OPTION_TO],
                                      .layout = given[OPTION_LAYOUT],
                                      .to_terminal = isatty(STDOUT_FILENO)};
    session->inferred.context = session->context;
    if (given[OPTION_GUESS])
        session->reading.inferred = &session->inferred;
    session->destination =
        destination_open(session->context, &(struct destination_request){.pattern = "-"});
    if (!session->destination)
        return false;
    session->output = destination_output(session->destination);
    return registry_start(session->context, sercat_plugin_manifest(),
                          options->all[OPTION_PLUGIN].items, options->all[OPTION_PLUGIN].nitems) &&
           read_edits(session) && (!given[OPTION_PATH] || read_path(session, given[OPTION_PATH])) &&
           (!given[OPTION_DIALECT] ||
            catalogue_use_dialects(session->context, given[OPTION_DIALECT])) &&
           (!given[OPTION_TYPES] || read_types(session, given[OPTION_TYPES])) &&
           (!given[OPTION_LIKE] || read_sample(session, given[OPTION_LIKE]));
}

bool session_end(struct session *session)
{
    const char *numbered_name;

    session_close(session, &session->sample);
    session_close(session, &session->types);
    session->output = NULL;
    bool ok = session->destination && destination_commit(session->destination, &numbered_name) &&
              !context_first_error(session->context);
    session_show_problems(session, session->context);
    context_free(session->context);
    progress_pause();
    return ok;
}

bool session_save(struct session *session, struct archive *archive)
{
    const char *numbered_name = NULL;

    if (!archive_save(archive, &session->saving, &numbered_name))
        return false;
    if (!numbered_name)
        return true;
    output_printf(session->output, "%s\n", numbered_name);
    output_flush(session->output);
    if (session->output->error_number != 0 && session->output->error_number != EPIPE)
        return context_report_about(session->context, numbered_name,
                                    "this file was made, but its name could not be printed");
    return true;
}

bool session_each_archive(struct session *session,
                          bool (*visit)(struct session *, struct archive *))
{
    const struct words *operands = &session->options.operands;
    size_t narchives = operands->nitems > 0 ? operands->nitems : 1;
    bool ok = true;

    for (size_t i = 0; i < narchives && session->output->error_number == 0; i++) {
        struct archive archive;
        archive_init(&archive, &session->reading, operands->nitems > 0 ? operands->items[i] : "-");
        ok &= visit(session, &archive);
        session_close(session, &archive);
    }
    return ok;
}
