/* What a view has that a target would drop without a trace. The checks are the same for all. */
#include "container/container.h"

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
    return (sercat_element_any(element, has_unit) ? SERCAT_UNITS : 0) |
           (sercat_element_any(element, has_labels) ? SERCAT_LABELS : 0) |
           (sercat_element_any(element, has_title) ? SERCAT_TITLES : 0);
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
