/* sercat types: printing a declaration, given or inferred. */
#include "cli/session.h"
#include "cli/terminal.h"
#include "declaration/declaration.h"
#include "declaration/layout.h"
#include "diff/diff.h"
#include "infer/infer.h"
#include "tree/equal.h"

/* cereal's XML keeps 17 digits of a long double. Two different doubles are further apart. */
#define LONG_DOUBLE_TOLERANCE 1e-16

/* The framings that a --from allows, which may be NULL; 0 if it is about the text archive. */
static unsigned framings_of(const char *from)
{
    if (!from)
        return FRAMING_PLAIN | FRAMING_PORTABLE;
    if (strcmp(from, "binary") == 0)
        return FRAMING_PLAIN;
    return strcmp(from, "portable") == 0 ? FRAMING_PORTABLE : 0;
}

static bool open_binary(struct archive *binary)
{
    return archive_open(binary) && (binary->input->content.bytes ||
                                    sercat_report(binary->context, SERCAT_INVALID, NULL, NULL,
                                                  "this is a directory, not a binary"));
}

static bool report_difference(const struct finding *finding, void *state)
{
    struct archive *text = state;

    return path_report(text->context, SERCAT_INVALID, NULL, finding->path,
                       "these are not twins: the binary has another value here");
}

static bool verify(struct archive *text, struct archive *binary, const sercat_node *document,
                   unsigned framings)
{
    const struct diff_rules rules = {
        .tolerance.relative = LONG_DOUBLE_TOLERANCE,
        .stops_at_first = true,
    };
    const struct declaration *declaration = declaration_parse(text->context, document);

    if (!declaration)
        return false;
    text->reading.declaration = declaration;
    binary->reading.declaration = declaration;
    if (framings != (FRAMING_PLAIN | FRAMING_PORTABLE))
        binary->reading.from = framings == FRAMING_PLAIN ? "binary" : "portable";
    return archive_decode(binary) && archive_check(binary) && archive_view(binary) &&
           archive_check(text) && archive_view(text) &&
           diff_archives(text, binary, &rules, report_difference, text) &&
           !context_first_error(text->context);
}

static bool infer(struct archive *text, struct archive *binary, unsigned framings,
                  struct inference *inference)
{
    const struct twin twin = {binary->context->file, binary->input->content, framings};

    if (text->is_typed)
        return infer_exact(text->context, text->stored, inference) &&
               verify(text, binary, inference->document, framings);
    return infer_from_twins(text->context, text->stored, &twin, inference) &&
           verify(text, binary, inference->document, inference->framing);
}

/*
 * Infers a declaration from a loaded text archive and the second operand, and proves it by reading
 * both with it. That uses up the text archive's stored tree.
 */
static bool solve_twins(struct session *session, struct archive *text, struct inference *inference)
{
    const struct reading reading = {.settings = session->reading.settings};
    unsigned framings = framings_of(session->options.given[OPTION_FROM]);
    struct archive binary;

    archive_init(&binary, &reading, session->options.operands.items[1]);
    bool ok = open_binary(&binary) &&
              infer(text, &binary, framings ? framings : framings_of(NULL), inference);
    session_close(session, &binary);
    return ok;
}

static bool show(struct session *session, sercat_context *context, const sercat_node *document,
                 const struct declaration *declaration)
{
    if (!declaration)
        return false;
    if (session_has(session, OPTION_OFFSETS))
        return layout_write_offsets(context, declaration, session->output);
    if (session_has(session, OPTION_HEADER))
        return layout_write_header(context, declaration, session->output);
    declaration_print(document, session->output);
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
    for (sercat_node *part = NULL; node_next_part(node, &part);)
        if (!find_custom_types(context, part, found))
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
        ok = solve_twins(session, archive, &inference);
    else
        ok = (is_exact ? infer_exact : infer_from_text)(context, archive->stored, &inference);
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
    if (!has_twin && archive->hooks.flags & SERCAT_HOLDS_TENSORS)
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
    if (has_twin && framings_of(reading.from))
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
