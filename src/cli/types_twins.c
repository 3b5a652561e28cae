#include "cli/types_twins.h"

#include "declaration/declaration.h"
#include "diff/diff.h"
#include "io/snapshot.h"
#include "pipeline/declared.h"
#include "pipeline/decode.h"

/* cereal's XML keeps 17 digits of a long double. Two different doubles are further apart. */
#define LONG_DOUBLE_TOLERANCE 1e-16

unsigned types_twins_framings(const char *from)
{
    if (!from)
        return FRAMING_PLAIN | FRAMING_PORTABLE;
    if (strcmp(from, "binary") == 0)
        return FRAMING_PLAIN;
    return strcmp(from, "portable") == 0 ? FRAMING_PORTABLE : 0;
}

static bool open_binary(struct archive *binary)
{
    sercat_context *context = binary->context;
    const char *file = snapshot_resolve(context, context->file, archive_default_extension);

    if (!file)
        return false;
    context->file = file;
    binary->input = input_open(context, file);
    if (!binary->input)
        return false;
    context->source = binary->input->content;
    return context->source.bytes ||
           sercat_report(context, SERCAT_INVALID, NULL, NULL, "this is a directory, not a binary");
}

static bool decode_binary(struct archive *binary, unsigned framings)
{
    if (framings == (FRAMING_PLAIN | FRAMING_PORTABLE))
        return declared_read(binary);
    const char *name = framings == FRAMING_PLAIN ? "binary" : "portable";
    const struct encoding *encoding = decode_encoding_named(binary->context, name, "--from");
    return encoding && decode_with(binary, encoding);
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
    binary->context->declaration = declaration;
    return decode_binary(binary, framings) && archive_check(binary) && archive_view(binary) &&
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

bool types_twins_infer(struct session *session, struct archive *text, struct inference *inference)
{
    const struct reading reading = {.settings = session->reading.settings};
    unsigned framings = types_twins_framings(session->options.given[OPTION_FROM]);
    struct archive binary;

    archive_init(&binary, &reading, session->options.operands.items[1]);
    bool ok = open_binary(&binary) &&
              infer(text, &binary, framings ? framings : types_twins_framings(NULL), inference);
    session_close(session, &binary);
    return ok;
}
