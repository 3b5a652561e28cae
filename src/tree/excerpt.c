#include "tree/excerpt.h"

#include "tree/collection.h"
#include "tree/pieces.h"

/* As the source of a reference's path, says that it already leads from the excerpt's root. */
static const char mended_source[1];

/* The children of a list or record, which are copied only from the first that changes. */
struct revision {
    struct collection children;
    bool has_changed;
};

/* replacement is NULL for a child that is left out. */
static void revise(struct revision *revision, const sercat_node *container,
                   const struct cursor *child, const sercat_node *replacement, bool has_changed)
{
    if (has_changed && !revision->has_changed) {
        for (struct cursor cursor = cursor_start(container);
             cursor_next(&cursor) && cursor.index < child->index;)
            collection_add(&revision->children, cursor.label, *cursor.item);
        revision->has_changed = true;
    }
    if (revision->has_changed && replacement)
        collection_add(&revision->children, child->label, *replacement);
}

static bool finish_revision(const struct revision *revision, sercat_node *container)
{
    if (revision->has_changed)
        *container = collection_like(&revision->children, container, node_kind(container));
    return revision->has_changed;
}

/* Where a shared object is in the excerpt. Its path becomes text when it is first referred to. */
struct home {
    const struct path *path;
    const char *text;
};

static void set_home(struct excerpt *excerpt, uint64_t address, const struct path *path)
{
    struct home *home = sercat_allocate(excerpt->references->context, sizeof *home);

    home->path = path;
    *pointer_table_slot(&excerpt->homes, address) = home;
}

static void refer_to(struct excerpt *excerpt, sercat_node *value, struct home *home)
{
    if (!home->text)
        home->text = path_string(excerpt->references->context, home->path);
    sercat_node reference = reference_to(excerpt->references->context, home->text);

    node_set_source(node_part(&reference, 0), mended_source);
    node_set_name(&reference, node_name(value));
    *value = reference;
}

/* Whether a place is a shared object, or has one or a reference inside. */
static bool involves_sharing(const struct excerpt *excerpt, uint64_t address)
{
    return references_lead_to(excerpt->references, address) ||
           references_lie_below(excerpt->references, address);
}

/* Leaves out what is ignored, and notes where shared objects are. Returns whether value changed. */
static bool trim(struct excerpt *excerpt, sercat_node *value, uint64_t address,
                 const struct path *path, struct match match)
{
    struct references *references = excerpt->references;
    struct revision revision = {.children.context = references->context};
    uint64_t nitems = node_count(value);
    uint64_t nkept = 0;
    struct home *home = pointer_table_get(&excerpt->homes, address);

    if (home) {
        refer_to(excerpt, value, home);
        return true;
    }
    if (involves_sharing(excerpt, address))
        path = path_keep_step(references->context, path);
    if (references_lead_to(references, address)) {
        set_home(excerpt, address, path);
        matcher_arrive(&excerpt->ignored, &match, address);
    }
    if (matcher_finds_no_names(value))
        matcher_drop_names(&excerpt->ignored, &match);
    if (reference_path(value) || (match.nrests == 0 && !references_lie_below(references, address)))
        return false;
    matcher_open(&excerpt->ignored, &match, value);
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        struct match inner =
            matcher_step(&excerpt->ignored, &match, cursor.label, cursor.index, nitems);
        struct path old_step = path_item(NULL, &cursor);
        struct path step = {path, cursor.label, .index = nkept};
        sercat_node child = *cursor.item;
        bool has_changed = inner.is_complete ||
                           trim(excerpt, &child, address_after(address, &old_step), &step, inner);

        nkept += !inner.is_complete;
        revise(&revision, value, &cursor, inner.is_complete ? NULL : &child, has_changed);
    }
    return finish_revision(&revision, value);
}

static void keep_value(struct excerpt *excerpt, sercat_node *value, uint64_t address,
                       const struct path *path)
{
    if (!involves_sharing(excerpt, address))
        return;
    path = path_keep(excerpt->references->context, path);
    trim(excerpt, value, address, path, (struct match){0});
    /* An object that is taken along may hold this value, as a parent does. */
    if (!reference_path(value))
        set_home(excerpt, address, path);
}

void excerpt_keep(struct excerpt *excerpt, sercat_node *value, uint64_t address,
                  const struct path *old_path, const struct path *path)
{
    struct collection items = {.context = excerpt->references->context};

    if (!old_path || !old_path->is_slice) {
        keep_value(excerpt, value, address, path);
    } else if (node_has_nodes(value) && references_lie_below(excerpt->references, address)) {
        collection_add_all(&items, value);
        for (size_t i = 0; i < items.nnodes; i++) {
            struct path old_step = path_index(NULL, old_path->index + i);
            struct path step = path_index(path, i);
            keep_value(excerpt, &items.nodes[i], address_after(address, &old_step), &step);
        }
        *value = collection_like(&items, value, SERCAT_LIST);
    }
}

/*
 * Gives a reference its new path, or else its object, and returns whether the value was one. A
 * group or dataset does not belong to those that refer to it, so ignoring it leaves it out for all.
 */
static bool mend_reference(struct excerpt *excerpt, sercat_node *value, const struct path *path)
{
    const sercat_node *object = value;
    name_id name = node_name(value);
    uint64_t address;

    if (!reference_path(value) || node_source(reference_path(value)) == mended_source ||
        !references_follow(excerpt->references, &object, &address))
        return false;
    if (excerpt->is_ignoring && node_has(object, NODE_GROUP | NODE_DATASET) &&
        !pointer_table_get(&excerpt->homes, address)) {
        excerpt->has_failed |= !path_report(excerpt->references->context, SERCAT_LOSS, NULL, path,
                                            "this refers to a member that is left out");
        *value = node_null();
        return true;
    }
    *value = *object;
    node_set_name(value, name);
    trim(excerpt, value, address, path, (struct match){0});
    return true;
}

/* Returns whether the value has changed. */
static bool mend(struct excerpt *excerpt, sercat_node *value, const struct path *path, size_t depth)
{
    struct revision revision = {.children.context = excerpt->references->context};

    if (excerpt->spares_containers && origin_of(value) && !node_has(value, NODE_GROUP))
        return false;
    bool was_reference = mend_reference(excerpt, value, path);
    if (!node_has_nodes(value) || list_is_typed(value) || reference_path(value))
        return was_reference;
    if (depth == MAX_DEPTH)
        excerpt->has_failed = !sercat_report(
            revision.children.context, SERCAT_LIMIT, NULL, NULL,
            "with the objects that it refers to, this part nests deeper than %d levels", MAX_DEPTH);
    path = path_keep_step(revision.children.context, path);
    for (struct cursor cursor = cursor_start(value);
         !excerpt->has_failed && cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        sercat_node child = *cursor.item;
        revise(&revision, value, &cursor, &child, mend(excerpt, &child, &step, depth + 1));
    }
    return finish_revision(&revision, value) || was_reference;
}

bool excerpt_finish(struct excerpt *excerpt, sercat_node *root)
{
    if (references_exist(root))
        mend(excerpt, root, NULL, 0);
    matcher_free(&excerpt->ignored);
    pointer_table_free(&excerpt->homes);
    return !excerpt->has_failed;
}

bool excerpt_of(struct excerpt excerpt, sercat_node *value, uint64_t address,
                const struct path *old_path)
{
    if (!old_path || !references_exist(value))
        return true;
    references_scan(excerpt.references);
    excerpt_keep(&excerpt, value, address, old_path, NULL);
    return excerpt_finish(&excerpt, value);
}

const sercat_node *excerpt_without(struct excerpt excerpt, const struct selector *ignored,
                                   size_t nignored)
{
    struct references *references = excerpt.references;
    sercat_node *root = node_keep(references->context, references->root);
    struct match match = matcher_start(&excerpt.ignored, ignored, nignored);

    excerpt.is_ignoring = excerpt.ignored.takes_attributes = true;
    if (references_scan(references))
        matcher_share(&excerpt.ignored, &match, references);
    trim(&excerpt, root, references_root(references), NULL, match);
    return excerpt_finish(&excerpt, root) ? root : NULL;
}
