/*
 * A view holds a shared object where it is first seen, and {"$ref": PATH} wherever it is seen
 * again. While both sides have kept in step, equal paths mean the same object. Once a map or a
 * record has had another order, paths say nothing, and even which place holds the object may
 * differ: then the objects themselves are compared, each pair once.
 */
#include "diff/comparison.h"

#include "tree/equal.h"

/* The path in a reference, or NULL if the node is none. */
static const sercat_node *reference_path(const sercat_node *node)
{
    const sercat_node *path = node->length == 1 ? node_member(node, "$ref") : NULL;

    return path && path->kind == SERCAT_STRING && text_starts_with(node_text(path), ".") ? path
                                                                                         : NULL;
}

uint64_t references_count(const sercat_node *view)
{
    uint64_t count = 0;

    if (!node_has_nodes(view))
        return 0;
    if (reference_path(view))
        return 1;
    for (uint32_t i = 0; i < view->length; i++)
        count += references_count(&view->value.children[i]);
    return count;
}

static bool has_references(const struct comparison *comparison)
{
    return comparison->nold_references > 0 || comparison->nnew_references > 0;
}

/* What tells a list or record from all others, or 0 if nothing does. */
static uintptr_t identity_of(const sercat_node *node)
{
    if (node_has(node, NODE_PACKED))
        return node_has(node, NODE_TRANSIENT) ? 0 : (uintptr_t)node->value.packed;
    return node->length > 0 ? (uintptr_t)node->value.children : 0;
}

bool references_have_visited(struct comparison *comparison, const sercat_node *old_value,
                             const sercat_node *new_value)
{
    uintptr_t old_identity = identity_of(old_value);
    uintptr_t new_identity = identity_of(new_value);

    if (!has_references(comparison) || old_identity == 0 || new_identity == 0)
        return false;
    /* With one identity known, the key gives the other: no two pairs are mistaken. */
    uint64_t key = table_mix(old_identity, new_identity);
    return table_put(&comparison->visited, key, old_identity) == old_identity;
}

/* The object that a node is or refers to; NULL if a reference leads to none. */
static const sercat_node *resolve(sercat_context *scratch, const struct archive *archive,
                                  const sercat_node *node)
{
    const sercat_node *text = reference_path(node);
    const struct path *path;

    if (!text)
        return node;
    const struct selector *selector =
        selector_parse(scratch, arena_copy(&scratch->arena, text->value.bytes, text->length));
    node = selector ? selector_apply(scratch, selector, archive->view, &path) : NULL;
    return node && !reference_path(node) ? node : NULL;
}

/* False if there are none to compare. */
static bool compare_objects(struct comparison *comparison, const struct place *place,
                            const sercat_node *old_value, const sercat_node *new_value)
{
    sercat_context *context = comparison->new_archive->context;

    if (place->depth > MAX_DEPTH) {
        context_report_too_deep(context, new_value->source);
        comparison_fail(comparison);
        return true;
    }
    sercat_context *scratch = context_new(&context->settings, context->file);
    const sercat_node *old_object = resolve(scratch, comparison->old_archive, old_value);
    const sercat_node *new_object = resolve(scratch, comparison->new_archive, new_value);
    bool are_found = old_object && new_object;
    sercat_node old_copy = are_found ? node_lasting(context, old_object) : node_null();
    sercat_node new_copy = are_found ? node_lasting(context, new_object) : node_null();

    context_free(scratch);
    if (are_found)
        compare_values(comparison, place, &old_copy, &new_copy);
    return are_found;
}

bool compare_references(struct comparison *comparison, const struct place *place,
                        const sercat_node *old_value, const sercat_node *new_value)
{
    if (!has_references(comparison))
        return false;
    int nreferences = (reference_path(old_value) != NULL) + (reference_path(new_value) != NULL);
    if (nreferences == 0)
        return false;
    /* Equal objects would hide that one of them is no longer shared. */
    bool is_shared_alike =
        nreferences == 2 || comparison->nold_references == comparison->nnew_references;
    if (comparison->is_out_of_step && is_shared_alike &&
        compare_objects(comparison, place, old_value, new_value))
        return true;
    if (!equal_values(old_value, new_value))
        place_report(comparison, place,
                     (struct finding){
                         .kind = FINDING_CHANGED,
                         .old_value = old_value,
                         .new_value = new_value,
                     });
    return true;
}
