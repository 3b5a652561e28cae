#include "cli/session.h"
#include "cli/terminal.h"
#include "cli/types_twins.h"
#include "declaration/layout.h"
#include "declaration/print.h"
#include "tree/equal.h"

static bool show(struct session *session, sercat_context *context, const sercat_node *document,
                 const struct declaration *declaration)
{
    if (!declaration)
        return false;
    if (session_has(session, OPTION_OFFSETS))
        return layout_write_offsets(context, declaration, session->output);
    if (session_has(session, OPTION_HEADER))
        return layout_write_header(context, declaration, session->output);
    print_declaration(document, session->output);
    return true;
}

static bool show_document(struct session *session, sercat_context *context,
                          const sercat_node *document)
{
    return show(session, context, document, declaration_parse(context, document));
}

/* Finds the custom_types that the tensors of a view have in common. */
static bool find_custom_types(sercat_context *context, const sercat_node *node,
                              const sercat_node **found)
{
    const sercat_node *types = node_has(node, NODE_TENSOR)
                                   ? node_member(node_member(node, "binsparse"), "custom_types")
                                   : NULL;

    if (types && *found && !equal_values(types, *found))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "the tensors have different custom_types; choose one with --path");
    if (types)
        *found = types;
    for (uint32_t i = 0; node_has_nodes(node) && i < node_length(node); i++)
        if (!find_custom_types(context, &node_parts(node)[i], found))
            return false;
    return true;
}

static bool show_tensor_types(struct session *session, struct archive *archive)
{
    sercat_context *context = archive->context;
    const sercat_node *types = NULL;

    if (!archive_view(archive) || !find_custom_types(context, archive->view, &types))
        return false;
    if (!types)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "there are no custom_types here; sercat info shows built-in types");
    sercat_node member = *types;
    sercat_node document = node_container(SERCAT_RECORD, &member, 1);
    struct path path = path_member(NULL, node_name(&member));
    return show(session, context, &document, declaration_parse_binsparse(context, types, &path));
}

static const char *describe_kind(bool is_exact, const struct inference *inference)
{
    if (is_exact)
        return "exact, from the types in the archive";
    if (inference->framing == FRAMING_PLAIN)
        return "solved from twins (--from binary)";
    if (inference->framing == FRAMING_PORTABLE)
        return "solved from twins (--from portable)";
    return "a draft, whose widths are all guesses; add its binary twin to solve for them";
}

static void explain(const char *file, bool is_exact, const struct inference *inference)
{
    static const char *const phrases[DOUBT_COUNT] = {
        [DOUBT_UNSEEN] = "left open, since no sample shows what they hold",
        [DOUBT_CHOICES] = "other files may have more alternatives or derived classes",
        [DOUBT_WIDTH] = "widths guessed, beside zeros or of bitsets",
        [DOUBT_SIGN] = "signs guessed",
    };

    terminal_message("%s: the declaration is %s", file, describe_kind(is_exact, inference));
    for (size_t i = 0; i < DOUBT_COUNT; i++)
        if (inference->doubts[i])
            terminal_message("%s: %s: %s", file, phrases[i], inference->doubts[i]);
}

static bool show_inferred(struct session *session, struct archive *archive, bool has_twin)
{
    sercat_context *context = archive->context;
    bool is_exact = archive->is_typed;
    struct inference inference;
    bool ok;

    if (archive->reading.selector)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "a declaration describes a whole archive; --path is for tensors");
    if (has_twin)
        ok = types_twins_infer(session, archive, &inference);
    else
        ok = (is_exact ? infer_exact : infer_draft)(context, archive->stored, &inference);
    if (!ok || !show_document(session, context, inference.document))
        return false;
    output_flush(session->output);
    explain(context->file, is_exact, &inference);
    return true;
}

/* With --types or a typed --like the answer is given, and the file is only checked against it. */
static bool show_given(struct session *session, struct archive *archive)
{
    struct inference inference;

    if (session_has(session, OPTION_TYPES))
        return show(session, archive->context, session->types.stored, archive->reading.declaration);
    return infer_exact(archive->context, session->sample.stored, &inference) &&
           show_document(session, archive->context, inference.document);
}

static bool show_archive(struct session *session, struct archive *archive, bool has_twin)
{
    if (!archive_read(archive))
        return false;
    if (!has_twin && !archive->is_typed && declaration_recognise(archive->stored))
        return show_document(session, archive->context, archive->stored);
    if (!archive_check(archive))
        return false;
    if (archive->reading.declaration)
        return show_given(session, archive);
    if (!has_twin && archive->schema == registry_schema_named("binsparse"))
        return show_tensor_types(session, archive);
    return show_inferred(session, archive, has_twin);
}

static const char *find_misuse(const struct session *session, bool has_twin)
{
    if (session_has(session, OPTION_OFFSETS) && session_has(session, OPTION_HEADER))
        return "give --offsets or --header, not both";
    if (has_twin && (session_has(session, OPTION_TYPES) || session_has(session, OPTION_LIKE)))
        return "twins are read without --types and --like; sercat diff compares them with those";
    return NULL;
}

static enum status run(struct session *session)
{
    bool has_twin = session->options.operands.nitems == 2;
    const char *misuse = find_misuse(session, has_twin);
    struct reading reading = session->reading;
    struct archive archive;

    if (misuse) {
        terminal_message("%s", misuse);
        return STATUS_TROUBLE;
    }
    if (has_twin && types_twins_framings(reading.from))
        reading.from = NULL;
    archive_init(&archive, &reading, session->options.operands.items[0]);
    bool ok = show_archive(session, &archive, has_twin);
    session_close(session, &archive);
    return ok ? STATUS_OK : STATUS_TROUBLE;
}

static const struct command_option options[] = {
    {OPTION_OFFSETS, "sizes, alignments and offsets under C's rules, as JSON"},
    {OPTION_HEADER, "C structs with static assertions"},
    {0, NULL},
};

const struct command types_command = {
    .name = "types",
    .operands = "FILE [BINARY]",
    .summary = "work out the declaration that reads a cereal binary",
    .description =
        "Print a declaration for --types. From typed XML or a Shogun archive it is exact.\n"
        "From a JSON or XML archive and a BINARY of the same object, it is solved for the\n"
        "widths that make the bytes agree. From text alone it is a draft. Standard error\n"
        "says which, and what the samples left open. A FILE that is a declaration, or a\n"
        "Binsparse tensor with custom types, is checked and printed.\n",
    .example = "  sercat types scene.json scene.bin >scene.types.json\n"
               "  sercat cat other.bin --types scene.types.json\n",
    .min_operands = 1,
    .max_operands = 2,
    .options = options,
    .reads_archives = true,
    .run = run,
};
