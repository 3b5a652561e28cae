#include "declaration/walker.h"

#include "tree/convert.h"
#include "tree/members.h"
#include "tree/pieces.h"

#include <inttypes.h>

static struct walker walker_start(sercat_context *context, const struct application *application,
                                  const struct class_version *versions)
{
    struct walker walker = {context, *application, cereal_names(),
                            .history = history_start(context, application->declaration, versions)};

    walker.history.is_upgrading = application->is_upgrade;
    return walker;
}

struct walker walker_start_raising(sercat_context *context, const struct declaration *declaration,
                                   const struct class_version *versions)
{
    struct walker walker =
        walker_start(context, &(struct application){.declaration = declaration}, versions);

    walker.is_raising = true;
    return walker;
}

bool walker_report_no_record(const struct walker *walker, const struct type *type,
                             const sercat_node *node, const struct path *path)
{
    return path_report_mismatch(walker->context, node,
                                context_printf(walker->context, "the members of %s", type->name),
                                path);
}

static bool walk_bytes(const struct walker *walker, const struct type *type, sercat_node *node,
                       const struct path *path)
{
    return convert_bytes(walker->context, node, path) &&
           (node_length(node) == type->count ||
            path_report(walker->context, SERCAT_INVALID, node_source(node), path,
                        "expected %s, found %" PRIu32 " bytes", type->name, node_length(node)));
}

static bool walk_bitset(const struct walker *walker, const struct type *type, sercat_node *node,
                        const struct path *path)
{
    bool ok = bitset_apply(walker->context, node, type->count, path);

    node_clear(node, type->is_other_form ? NODE_BINARY_FORM : 0);
    return ok;
}

/* ---- Lists and arrays ---- */

static bool walk_vector(const struct walker *walker, const struct type *item, sercat_node *node,
                        const struct path *path)
{
    sercat_node vector;

    if (!convert_items(walker->context, node, 0, node_count(node), item->scalar, path, &vector) ||
        !declaration_check_sign(walker->context, item, &vector, path))
        return false;
    node_replace(node, vector);
    return true;
}

static void store_value(const sercat_element *element, const sercat_node *value, char *bytes)
{
    if (element->type == SERCAT_TYPE_BYTES)
        memcpy(bytes, node_text(value).bytes, element->nbytes);
    else if (element->nfields == 0)
        element_store(element->type, value, bytes);
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);)
        store_value(element->fields[cursor.index].element, cursor.item,
                    bytes + element->fields[cursor.index].offset);
}

/*
 * Records that a binary would hold as an array become one, so that it does not matter where they
 * came from. Those of typed XML stay as they are, since an array has no place for its type names.
 */
static bool pack_records(const struct walker *walker, const struct type *item, sercat_node *list)
{
    size_t nitems = node_length(list);

    if (!item->packed || item->kind == TYPE_SCALAR || walker->has_stand_ins || walker->is_raising ||
        (nitems > 0 && node_type_name(node_part(list, 0)) != NAME_NONE))
        return true;
    char *data = sercat_allocate_array(walker->context, nitems, item->packed->nbytes);
    if (!data)
        return false;
    for (size_t i = 0; i < nitems; i++)
        store_value(item->packed, node_part(list, i), data + i * item->packed->nbytes);
    node_replace(list, array_vector(walker->context, item->packed, data, nitems));
    return true;
}

bool walker_items(struct walker *walker, const struct type *item, sercat_node *node,
                  const struct path *path)
{
    const sercat_array *array = array_of(node);
    bool is_in_bulk = node_has(node, NODE_PACKED | NODE_HAS_RUNS);
    bool had_stand_ins = walker->has_stand_ins;
    bool ok = true;

    if (item->kind == TYPE_SCALAR && (is_in_bulk || node_length(node) == 0) &&
        !(item->labels && (walker->is_raising || (!array && node_length(node) > 0))))
        return walk_vector(walker, item, node, path);
    if (array && array->rank == 1 && array->element == item->packed && !item->labels &&
        !(item->has_views && walker->history.is_upgrading)) {
        if (walker->is_raising && item->has_views)
            node_replace(
                node, array_vector(walker->context, item->labelled, array->data, array->shape[0]));
        return true;
    }
    if (is_in_bulk && !members_unpack(walker->context, node))
        return false;
    walker->has_stand_ins = false;
    for (struct path step = path_index(path, 0);
         step.index < node_length(node) && context_goes_on(walker->context, ok); step.index++)
        ok = walker_value(walker, item, node_part(node, step.index), &step) && ok;
    ok = ok && pack_records(walker, item, node);
    walker->has_stand_ins |= had_stand_ins;
    return ok;
}

static bool is_unnamed_record(const sercat_node *node)
{
    return node_kind(node) == SERCAT_RECORD && node_has_nodes(node) && !members_have_names(node);
}

static bool walk_list(struct walker *walker, const struct type *list, sercat_node *node,
                      const struct path *path)
{
    if (walker->application.is_xml && is_unnamed_record(node))
        members_to_list(node);
    if (node_kind(node) != SERCAT_LIST)
        return path_report_mismatch(walker->context, node, list->name, path);
    if (list_source_of(node))
        return walker_deferred_list(walker, list->item, node, path);
    return walker_items(walker, list->item, node, path);
}

static bool walk_array(struct walker *walker, const struct type *array, sercat_node *node,
                       const struct path *path)
{
    if (node_kind(node) != SERCAT_LIST && !is_unnamed_record(node))
        return path_report_mismatch(walker->context, node, array->name, path);
    if (node_count(node) != array->count)
        return path_report(walker->context, SERCAT_INVALID, node_source(node), path,
                           "expected %s, found %" PRIu64 " items", array->name, node_count(node));
    if (array->count == 0)
        node_replace(node, node_container(SERCAT_RECORD, NULL, 0));
    else if (!walker_items(walker, array->item, node, path))
        return false;
    if (node_has(node, NODE_PACKED)) {
        sercat_node run = array_node(node_packed(node));
        node_mark(&run, NODE_RUN);
        node_replace(node, node_container(SERCAT_RECORD, node_keep(walker->context, &run), 1));
    }
    node_set_kind(node, SERCAT_RECORD);
    return true;
}

/* ---- Any value ---- */

static bool walk_container(struct walker *walker, const struct type *type, sercat_node *node,
                           const struct path *path)
{
    switch (type->kind) {
    case TYPE_LIST:
        return walk_list(walker, type, node, path);
    case TYPE_ARRAY:
        return walk_array(walker, type, node, path);
    case TYPE_RECORD:
        return walker_record(walker, type, node, path, false);
    case TYPE_OPTIONAL:
        return walker_optional(walker, type, node, path);
    case TYPE_VARIANT:
        return walker_variant(walker, type, node, path);
    default:
        return walker_is_in_view(walker) ? lower_pointer(walker, type, node, path)
                                         : walker_pointer(walker, type, node, path);
    }
}

/* To XML, <a></a> is as good an empty class or list as <a/>. */
static bool is_empty_element(const sercat_node *node)
{
    return node_kind(node) == SERCAT_STRING && node_length(node) == 0 &&
           node_has(node, NODE_GUESSED);
}

bool walker_value(struct walker *walker, const struct type *type, sercat_node *node,
                  const struct path *path)
{
    if (walker_passes_over(walker, type))
        return true;
    walker->nvalues++;
    /* The declared type replaces how a container stored the value. */
    node_set_origin(NULL, node, NULL);
    node_clear(node, NODE_GROUP | NODE_DATASET | (type->has_views ? 0 : NODE_TENSOR));
    if (type->labels)
        return walker_enumeration(walker, type, node, path);
    if (type->kind == TYPE_SCALAR)
        return convert_scalar(walker->context, node, type->scalar, path) &&
               declaration_check_sign(walker->context, type, node, path);
    if (type->kind == TYPE_STRING)
        return convert_string(walker->context, node, path);
    if (type->kind == TYPE_BYTES)
        return walk_bytes(walker, type, node, path);
    if (type->kind == TYPE_BITSET)
        return walk_bitset(walker, type, node, path);

    if (walker->depth >= MAX_DEPTH)
        return context_report_too_deep(walker->context, node_source(node));
    if (is_empty_element(node) && !type_is_pointer(type) &&
        !(walker_is_in_view(walker) && type->nviews > 0))
        node_replace(node, node_container(SERCAT_RECORD, NULL, 0));
    walker->depth++;
    bool ok = walk_container(walker, type, node, path);
    walker->depth--;
    return ok;
}

/* ---- Whole trees ---- */

/* Only the first piece is searched. Bookkeeping in a later one fails as a member too many. */
static bool begins_with_bookkeeping(const sercat_node *list)
{
    sercat_context *scratch = list_new_scratch(list);
    const sercat_node *items = list_read_piece(scratch, list, 0);
    bool has_any = items && apply_finds_bookkeeping(items);

    context_free(scratch);
    return has_any;
}

bool apply_finds_bookkeeping(const sercat_node *tree)
{
    const struct cereal_names *names = cereal_names();

    if (list_source_of(tree))
        return begins_with_bookkeeping(tree);
    for (sercat_node *child = NULL; node_next_part(tree, &child);) {
        if (node_name(child) == names->ptr_wrapper || node_name(child) == names->polymorphic_id ||
            node_name(child) == names->class_version ||
            (node_has_nodes(child) && apply_finds_bookkeeping(child)))
            return true;
    }
    return false;
}

/* A program that saves a size and then items makes a list the root of its text archive. */
static void wrap_root_list(sercat_context *context, const struct type *root, sercat_node *tree)
{
    struct cursor first = cursor_start(tree);

    if (node_kind(tree) != SERCAT_LIST || root->nmembers != 1 || !root->is_positional ||
        root->nviews > 0 || root->members->type->kind != TYPE_LIST)
        return;
    /* One list in a list is the root's only member. */
    if (node_count(tree) != 1 || !cursor_next(&first) || node_kind(first.item) != SERCAT_LIST)
        node_replace(tree, node_container(SERCAT_RECORD, node_keep(context, tree), 1));
}

/* Sets how many values it looked at. */
static bool walk_tree(sercat_context *context, const struct application *application,
                      sercat_node *tree, uint64_t *nvalues)
{
    struct walker walker = walker_start(context, application, NULL);
    bool ok = walker_value(&walker, application->declaration->root, tree, NULL);

    pointer_table_free(&walker.ids.targets);
    hash_table_free(&walker.ids.classes);
    if (ok && walker.has_lowered)
        sercat_report(context, SERCAT_DEPARTURE, NULL, NULL,
                      "this is a plain view, which cereal loads only after sercat convert");
    *nvalues = walker.nvalues;
    return ok;
}

/* Walks a copy, and leaves no trace unless that fits. */
static bool try_tree(sercat_context *context, const struct application *application,
                     sercat_node *tree, uint64_t *nvalues)
{
    size_t nproblems = context->nproblems;
    uint64_t nlosses = context->nlosses;
    sercat_node *copy = node_copy_tree(context, tree);

    if (walk_tree(context, application, copy, nvalues)) {
        *tree = *copy;
        return true;
    }
    context_forget(context, nproblems);
    context->nlosses = nlosses;
    return false;
}

bool apply_declaration(sercat_context *context, const struct application *application,
                       sercat_node *tree)
{
    struct application as_stored = *application;
    uint64_t nstored;
    uint64_t nshown;

    wrap_root_list(context, application->declaration->root, tree);
    /* Without views and labels, an archive that has no bookkeeping is its own view. */
    if (!application->is_view || !application->declaration->root->has_views ||
        application->is_upgrade)
        return walk_tree(context, application, tree, &nshown);
    as_stored.is_view = false;
    return try_tree(context, &as_stored, tree, &nstored) ||
           try_tree(context, application, tree, &nshown) ||
           walk_tree(context, nstored > nshown ? &as_stored : application, tree, &nshown);
}
