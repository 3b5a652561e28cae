/* What a view has that a target would drop without a trace. The checks are the same for all. */
#include "container/container.h"

#include "tree/names.h"
#include "tree/pieces.h"

/* No member of a container is inside a deferred list, so searches leave those unread. */
static bool next_part(const sercat_node *node, sercat_node **part)
{
    return !list_source_of(node) && node_next_part(node, part);
}

bool container_report_unread(sercat_context *context, enum sercat_problem problem,
                             const sercat_node *view, const struct path *path)
{
    const sercat_storage *storage = sercat_storage_of(view);
    uint64_t index = 0;
    bool ok = true;

    if (storage && storage->unread)
        return path_report(context, problem, NULL, path, "not read: %s", storage->unread);
    for (sercat_node *part = NULL; context_goes_on(context, ok) && next_part(view, &part);
         index += node_width(part)) {
        if (!node_has_nodes(part))
            continue;
        struct path part_path = path_stored(path, view, index);
        ok &= container_report_unread(context, problem, part, &part_path);
    }
    return ok;
}

/* ---- Details ---- */

static bool has_unit(const sercat_element *element)
{
    return element->form == SERCAT_FORM_DURATION && element->tag && *element->tag;
}

static bool has_labels(const sercat_element *element)
{
    return element->nlabels > 0;
}

static bool has_title(const sercat_element *element)
{
    return element->title != NULL;
}

static unsigned details_in(const sercat_element *element)
{
    return (sercat_element_any(element, has_unit) ? SERCAT_UNITS : 0) |
           (sercat_element_any(element, has_labels) ? SERCAT_LABELS : 0) |
           (sercat_element_any(element, has_title) ? SERCAT_TITLES : 0);
}

const sercat_element *container_element_of(const sercat_node *node)
{
    const sercat_storage *storage = sercat_storage_of(node);

    if (storage && storage->element)
        return storage->element;
    return array_header(node) ? array_header(node)->element : NULL;
}

unsigned container_details_of(const sercat_node *node)
{
    const sercat_storage *storage = sercat_storage_of(node);
    const sercat_element *element = container_element_of(node);

    if (!element)
        return storage && storage->user_block_nbytes > 0 ? SERCAT_USER_BLOCK : 0;
    return details_in(element);
}

bool container_report_details(sercat_context *context, unsigned lost, const char *place)
{
    static const struct {
        enum sercat_detail detail;
        const char *phrase;
    } phrases[] = {
        {SERCAT_UNITS, "the unit of a duration"},
        {SERCAT_LABELS, "the labels of an enum"},
        {SERCAT_TITLES, "the title of a field"},
        {SERCAT_USER_BLOCK, "the user block, which comes before the HDF5 data"},
    };

    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        if (lost & phrases[i].detail &&
            !sercat_report(context, SERCAT_LOSS, NULL, place, "the target cannot hold %s",
                           phrases[i].phrase))
            return false;
    }
    return true;
}

/* What a target keeps of the children of a node. The inside of an attribute is mere JSON. */
static unsigned kept_inside(const sercat_node *node, const sercat_node *child, unsigned kept)
{
    if (!node_has(node, NODE_GROUP | NODE_DATASET))
        return 0;
    return node_has(child, NODE_GROUP | NODE_DATASET) || kept & SERCAT_TYPED_ATTRIBUTES ? kept : 0;
}

bool container_check_details(sercat_context *context, const sercat_node *tree, unsigned kept,
                             const struct path *path)
{
    const sercat_storage *storage = sercat_storage_of(tree);
    bool is_lowered = storage && storage->path;
    unsigned lost = container_details_of(tree) & ~kept;
    /* Lowering has given a dataset the attributes that a view has beside it. */
    const sercat_node *parent = is_lowered && storage->attributes ? storage->attributes : tree;
    uint64_t index = 0;

    if (lost && !container_report_details(context, lost,
                                          is_lowered ? storage->path : path_string(context, path)))
        return false;
    for (sercat_node *part = NULL; next_part(parent, &part); index += node_width(part)) {
        if (!node_is_container(part) && !origin_of(part))
            continue;
        struct path part_path = path_stored(path, parent, index);
        if (!container_check_details(context, part, kept_inside(tree, part, kept), &part_path))
            return false;
    }
    return true;
}

/* ---- Edits that take an array apart ---- */

/* A place in a view. Inside an array that has details, only its element is followed. */
struct site {
    const sercat_node *node;
    const sercat_element *element; /* never that of a list */
};

static struct site site_of_element(const sercat_element *element)
{
    while (element->item || (element->fields && element_is_array(element)))
        element = element->item ? element->item : element->fields[0].element;
    return (struct site){.element = details_in(element) ? element : NULL};
}

static struct site site_of_node(const sercat_node *node)
{
    const sercat_element *element = node ? container_element_of(node) : NULL;

    return element ? site_of_element(element) : (struct site){.node = node};
}

/* name is NAME_NONE for an item of a list. */
static struct site site_in_element(const sercat_element *element, name_id name)
{
    for (size_t i = 0; name != NAME_NONE && i < element->nfields; i++) {
        if (element->fields[i].name && name_is(name, element->fields[i].name))
            return site_of_element(element->fields[i].element);
    }
    return (struct site){.element = name == NAME_NONE ? element : NULL};
}

static struct site site_at(sercat_context *context, const sercat_node *root,
                           const struct path *path)
{
    if (!path)
        return site_of_node(root);
    struct site parent = site_at(context, root, path->parent);
    if (parent.element)
        return site_in_element(parent.element, path->name);
    if (!parent.node || path->is_slice || !node_has_nodes(parent.node) ||
        list_source_of(parent.node))
        return (struct site){0};
    if (path->name == NAME_NONE) {
        struct cursor cursor = cursor_start_at(parent.node, path->index);
        return site_of_node(cursor_next(&cursor) ? node_keep(context, cursor.item) : NULL);
    }
    const char *name = NAME_STRING(path->name);
    if (node_member(parent.node, name))
        return site_of_node(node_member(parent.node, name));
    sercat_node below = names_below(context, parent.node, text_of(name));
    return (struct site){.node = node_keep(context, &below)};
}

/* An edit keeps the order of members, so the two are gone through side by side. */
static unsigned find_parted(const sercat_node *edited, struct site site)
{
    sercat_node *original = NULL;
    unsigned parted = 0;

    if (container_details_of(edited) & ~SERCAT_USER_BLOCK || node_kind(edited) == SERCAT_NULL)
        return 0;
    if (site.element && (!node_has_nodes(edited) || list_source_of(edited)))
        return details_in(site.element);
    for (sercat_node *part = NULL; (site.node || site.element) && next_part(edited, &part);) {
        bool has_pair = false;
        while (site.node && !has_pair && next_part(site.node, &original))
            has_pair = node_name(original) == node_name(part);
        if (site.node && !has_pair)
            break;
        parted |= find_parted(part, has_pair ? site_of_node(original)
                                             : site_in_element(site.element, node_name(part)));
    }
    return parted;
}

unsigned container_follow_details(sercat_context *context, const sercat_node **edited,
                                  const sercat_node *original, const struct path *path)
{
    struct site site = site_at(context, original, path);

    if (!path || !site.element || node_kind(*edited) == SERCAT_LIST ||
        container_details_of(*edited))
        return find_parted(*edited, site);
    sercat_element *element = sercat_allocate(context, sizeof *element);
    sercat_node *item = node_keep(context, *edited);

    /* The title of a field that is chosen stays behind with its name. */
    *element = *site.element;
    element->title = NULL;
    origin_set(context, item, &(struct origin){.storage.element = element});
    *edited = item;
    return 0;
}
