/* Archives inside archives, such as the state of a pickled object that cereal has saved. */
#include "pipeline/load.h"

#define MAX_NESTED_ARCHIVES 8

const sercat_node *sercat_read_view(sercat_context *context, const char *part,
                                    const sercat_input *input)
{
    static unsigned nesting;
    struct archive inner = {context, .input = input};
    bool source_is_text = context->source_is_text;
    explain_hook *explain = context->explain;
    size_t nproblems = context->nproblems;

    if (nesting == MAX_NESTED_ARCHIVES) {
        sercat_report(context, SERCAT_LIMIT, NULL, NULL, "archives are nested more than %d deep",
                      MAX_NESTED_ARCHIVES);
        return NULL;
    }
    nesting++;
    if (detect_if_known(&inner) && archive_check(&inner))
        archive_view(&inner);
    nesting--;
    context->source_is_text = source_is_text;
    context->explain = explain;
    context_name_part(context, nproblems, part);
    return inner.view;
}

/* Takes the mark off a wrapper, and returns its contents. NULL for any other node. */
static const sercat_input *open_wrapper(sercat_context *context, sercat_node *node)
{
    if (node_kind(node) != SERCAT_RECORD || !node_has_nodes(node) || !node_has(node, NODE_GUESSED))
        return NULL;
    node_clear(node, NODE_GUESSED);
    while (node_has_nodes(node) && node_length(node) > 0)
        node = node_part(node, node_length(node) - 1);
    if (node_kind(node) != SERCAT_BYTES && node_kind(node) != SERCAT_STRING)
        return NULL;
    return sercat_input_from_memory(context, node_text(node).bytes, node_text(node).nbytes);
}

/* The outer archive is sound even if the contents only looked like an archive. */
static bool replace_wrapper(sercat_context *context, sercat_node *wrapper,
                            const sercat_input *contents, const struct path *path)
{
    size_t nproblems = context->nproblems;
    const sercat_node *view = sercat_read_view(context, "the object's state", contents);
    const struct problem *error = context_first_error(context);
    const char *message = error ? error->message : NULL;

    if (view && node_kind(view) == SERCAT_RECORD) {
        node_replace(wrapper, *view);
        if (path)
            many_prefix_references(context, wrapper, path);
        return true;
    }
    if (error && error->kind == SERCAT_LIMIT)
        return false;
    context_forget(context, nproblems);
    return !message ||
           path_report(context, SERCAT_WARNING, NULL, path, "%s; it is shown as it is", message);
}

static bool replace_wrappers(sercat_context *context, sercat_node *node, const struct path *path)
{
    const sercat_input *contents = open_wrapper(context, node);
    uint64_t index = 0;

    if (contents)
        return replace_wrapper(context, node, contents, path);
    for (sercat_node *part = NULL; node_next_part(node, &part); index += node_width(part)) {
        struct path step = path_stored(path, node, index);
        if (!replace_wrappers(context, part, &step))
            return false;
    }
    return true;
}

sercat_node *wrappers_open(struct archive *archive, sercat_node *stored)
{
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;
    explain_hook *explain = context->explain;
    sercat_node root = *stored;
    struct archive inner = {context, .reading = archive->reading, open_wrapper(context, &root)};

    inner.reading.from = NULL;
    if (!inner.input || inner.reading.many || !detect_binary(&inner)) {
        context_forget(context, nproblems);
        context->explain = explain;
        return replace_wrappers(context, stored, NULL) ? stored : NULL;
    }
    archive->reading.entry = inner.reading.entry;
    archive->reading.declaration = inner.reading.declaration;
    archive->is_typed = true;
    return inner.stored;
}
