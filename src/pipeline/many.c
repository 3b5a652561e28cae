/* --many: the documents of one file, such as JSON Lines or appended archives, as one list. */
#include "pipeline/load.h"
#include "tree/collection.h"
#include "tree/pieces.h"
#include "tree/references.h"

sercat_node *many_read(struct archive *archive)
{
    sercat_context *context = archive->context;
    const sercat_input *rest = archive->input;
    struct collection documents = {.context = context};

    for (;;) {
        struct path path = path_index(NULL, documents.nnodes);
        struct text content = rest->content;
        size_t nproblems = context->nproblems;
        const sercat_node *document = decode_document(archive, rest);
        size_t nbytes_left = archive->outcome.reading.nbytes_left;
        path_prefix_problems(context, nproblems, &path);
        if (!document || !context_has_room(context, 0))
            return NULL;
        collection_add(&documents, NAME_NONE, *document);
        if (nbytes_left == 0)
            break;
        if (nbytes_left >= content.nbytes) {
            sercat_report(context, SERCAT_INVALID, content.bytes, NULL,
                          "a document takes no bytes, so --many would never come to the end");
            return NULL;
        }
        rest = sercat_input_from_memory(context, content.bytes + content.nbytes - nbytes_left,
                                        nbytes_left);
    }
    sercat_node list = collection_list(&documents);
    return node_keep(context, &list);
}

/* The references that a schema made lead from its document's root. They have no source. */
void many_prefix_references(sercat_context *context, sercat_node *node, const struct path *root)
{
    if (list_is_typed(node))
        return;
    if (reference_path(node) && !node_source(reference_path(node))) {
        sercat_node *target = node_part(node, 0);
        struct text path = node_text(target);
        path = text_skip(path, path.nbytes == 1 || text_starts_with(path, ".["));
        node_set_text(target, text_of(context_printf(context, "%s%.*s", path_string(context, root),
                                                     (int)path.nbytes, path.bytes)));
    }
    for (sercat_node *part = NULL; node_next_part(node, &part);)
        many_prefix_references(context, part, root);
}

bool many_raise(struct archive *archive)
{
    sercat_context *context = archive->context;
    struct archive model = *archive;
    uint64_t index = 0;
    bool ok = true;

    model.reading.many = model.reading.keep_stored = model.reading.will_save = false;
    model.reading.leaves_files = false;
    model.reading.selector = model.reading.wanted = NULL;
    model.reading.edits = (struct edits){0};
    for (sercat_node *item = NULL;
         context_goes_on(context, ok) && node_next_part(archive->stored, &item);) {
        struct path path = path_index(NULL, index++);
        struct archive document = model;
        size_t nproblems = context->nproblems;
        document.stored = item;
        if (archive_check(&document) && archive_view(&document)) {
            *item = *document.view;
            many_prefix_references(context, item, &path);
        }
        ok = ok && document.view;
        path_prefix_problems(context, nproblems, &path);
    }
    archive->is_typed = false;
    return ok;
}
