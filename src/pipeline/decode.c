#include "pipeline/decode.h"

#include "declaration/type_names.h"
#include "families/cereal/cereal.h"

const struct encoding *decode_encoding_named(sercat_context *context, const char *name,
                                             const char *option)
{
    const struct encoding *encoding = registry_encoding_named(context, name);

    if (!encoding && !context_first_error(context))
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "%s %s: there is no such format; sercat plugins lists them", option, name);
    return encoding;
}

bool decode_with(struct archive *archive, const struct encoding *encoding)
{
    sercat_context *context = archive->context;
    const sercat_encoding *operations = encoding->operations;

    if (!operations->read)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "%s can only be written",
                             encoding->name);
    if (!archive->input->content.bytes && !(operations->flags & SERCAT_DIRECTORY))
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "this is a directory, but %s is a single file", encoding->name);
    context->source_is_text = operations->flags & SERCAT_TEXT;
    context->partial = NULL;
    archive->encoding = encoding;
    archive->stored = operations->read(context, archive->input);
    archive->is_typed = operations->model == SERCAT_MODEL_TYPED;
    if (!archive->stored && !context_first_error(context))
        sercat_report(context, SERCAT_INVALID, NULL, NULL,
                      "the %s reader failed and gave no reason", encoding->name);
    return archive->stored != NULL;
}

static bool has_every_type(const sercat_node *node)
{
    if (!node_has_nodes(node))
        return node_type(node) != SERCAT_TYPE_NONE || node_kind(node) == SERCAT_BYTES ||
               (node_kind(node) == SERCAT_STRING && !node_has(node, NODE_GUESSED));
    for (uint32_t i = 0; i < node_length(node); i++) {
        if (!has_every_type(&node_parts(node)[i]))
            return false;
    }
    return true;
}

/* A plugin may fail without a report, which must not pass for a sound archive. */
static bool has_succeeded(const struct archive *archive, const sercat_node *result)
{
    if (!result && !context_first_error(archive->context))
        sercat_report(archive->context, SERCAT_INVALID, NULL, NULL,
                      "the %s schema failed and gave no reason", archive->schema->name);
    return result != NULL;
}

bool decode_own_schema(struct archive *archive)
{
    if (type_names_present(archive->stored)) {
        if (!type_names_apply(archive->context, archive->stored))
            return false;
        archive->is_typed = true;
    }
    archive->schema = registry_schema_for_tree(archive->context, archive->stored);
    if (!archive->schema)
        return false;
    const sercat_schema *schema = archive->schema->operations;
    sercat_node *checked =
        schema->check ? schema->check(archive->context, archive->stored) : archive->stored;
    if (!has_succeeded(archive, checked))
        return false;
    archive->stored = checked;
    /* A schema that can lower a view knows how its archives are laid out. */
    archive->is_typed = archive->is_typed || (schema->lower && has_every_type(checked));
    return true;
}

const sercat_node *decode_raise(struct archive *archive, bool keep_stored)
{
    const sercat_schema *schema = archive->schema->operations;

    archive->context->may_reuse_stored = !keep_stored;
    const sercat_node *view =
        (schema->raise ? schema->raise : cereal_raise)(archive->context, archive->stored);
    return has_succeeded(archive, view) ? view : NULL;
}

const sercat_node *decode_own_view(struct archive *archive)
{
    return decode_own_schema(archive) ? decode_raise(archive, false) : NULL;
}
