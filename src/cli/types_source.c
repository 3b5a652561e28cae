/* sercat types --root: a declaration from a program's source. */
#include "cli/terminal.h"
#include "cli/types.h"
#include "declaration/declaration.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

/* The compiler opens the source by its name, and more than once. */
static bool is_readable(sercat_context *context, const char *file)
{
    struct stat status = {0};

    if (strcmp(file, "-") != 0 && (stat(file, &status) != 0 || access(file, R_OK) != 0))
        return context_report_errno(context, file, "open", errno);
    return (strcmp(file, "-") != 0 && S_ISREG(status.st_mode)) ||
           context_report_about(context, file, "--root needs the source as an ordinary file");
}

/* Each hole is an error of its own, and the user needs them all. Returns whether there was none. */
static bool show_all_problems(struct session *session)
{
    sercat_context *context = session->context;
    bool ok = !context_first_error(context);
    struct buffer line = {0};

    output_flush(session->output);
    for (size_t i = 0; i < context->nproblems; i++) {
        buffer_clear(&line);
        problem_describe(&context->problems[i], &line);
        terminal_message("%s", buffer_string(&line));
    }
    buffer_free(&line);
    context_forget(context, 0);
    return ok;
}

static enum status check_file(struct session *session, const char *operand)
{
    struct archive archive;
    enum status status = STATUS_OK;

    archive_init(&archive, &session->reading, operand);
    if (archive_load(&archive) && archive_view(&archive))
        terminal_message("%s: the declaration reads it", archive.context->file);
    else
        status = context_first_error(archive.context)->kind == SERCAT_INVALID ? STATUS_FOUND
                                                                              : STATUS_TROUBLE;
    session_close(session, &archive);
    return status;
}

enum status types_from_source(struct session *session)
{
    sercat_context *context = session->context;
    const struct options *options = &session->options;
    const sercat_frontend_request request = {
        .file = options->operands.items[0],
        .roots = options->all[OPTION_ROOT].items,
        .nroots = options->all[OPTION_ROOT].nitems,
        .flags = session_has(session, OPTION_CFLAGS) ? options->given[OPTION_CFLAGS] : "",
    };
    const sercat_frontend *frontend =
        is_readable(context, request.file) ? installed_frontend(context) : NULL;
    const sercat_node *document = frontend ? frontend->declare(context, &request) : NULL;
    enum status status = show_all_problems(session) ? STATUS_OK : STATUS_TROUBLE;

    if (!document)
        return STATUS_TROUBLE;
    session->reading.declaration = catalogue_parse(context, document);
    if (!types_show(session, context, document, session->reading.declaration))
        return STATUS_TROUBLE;
    output_flush(session->output);
    if (!node_member(document, "root"))
        terminal_message("%s: cereal has no load function for this, so these are custom types "
                         "for Binsparse",
                         request.file);
    for (size_t i = 1; i < options->operands.nitems; i++) {
        enum status checked = check_file(session, options->operands.items[i]);
        status = checked > status ? checked : status;
    }
    return status;
}
