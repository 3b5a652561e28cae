#include "tree/references.h"

#include "tree/pieces.h"
#include "tree/selector.h"

enum mark {
    MARK_TARGET = 1,
    MARK_ABOVE = 2
};

/* Where a path leads. node is NULL if it leads nowhere. */
struct object {
    const sercat_node *node;
    uint64_t address;
};

const sercat_node *reference_path(const sercat_node *node)
{
    const sercat_node *path = node_length(node) == 1 ? node_member(node, REFERENCE_NAME) : NULL;

    return path && node_kind(path) == SERCAT_STRING && text_starts_with(node_text(path), ".")
               ? path
               : NULL;
}

sercat_node reference_to(sercat_context *context, const char *path)
{
    sercat_node *member = sercat_allocate(context, sizeof *member);

    *member = node_string(text_of(path));
    node_set_name(member, name_of(REFERENCE_NAME));
    return node_container(SERCAT_RECORD, member, 1);
}

bool references_exist(const sercat_node *node)
{
    if (!node_has_nodes(node) || list_is_typed(node))
        return false;
    if (reference_path(node))
        return true;
    for (sercat_node *part = NULL; node_next_part(node, &part);) {
        if (references_exist(part))
            return true;
    }
    return false;
}

void references_free(struct references *references)
{
    pointer_table_free(&references->objects);
    hash_table_free(&references->members);
    hash_table_free(&references->marks);
}

static void add_mark(struct references *references, uint64_t address, enum mark mark)
{
    hash_table_put(&references->marks, address, hash_table_get(&references->marks, address) | mark);
}

/* A record's members are indexed when a path first leads through it. */
static const sercat_node *find_member(struct references *references, struct object record,
                                      name_id name)
{
    struct hash_table *members = &references->members;

    if (hash_table_put(members, record.address, 1) == 0) {
        for (size_t i = node_length(record.node); i > 0; i--)
            hash_table_put(members,
                           hash_mix(record.address, node_name(node_part(record.node, i - 1))), i);
    }
    size_t number = hash_table_get(members, hash_mix(record.address, name));
    return number > 0 ? node_part(record.node, number - 1) : NULL;
}

static struct object take_step(struct references *references, struct object parent,
                               const struct selector_step *step)
{
    const sercat_node *node = parent.node;
    bool is_direct = node_has_nodes(node) && !node_has(node, NODE_HAS_RUNS | NODE_DEFERRED);
    struct selection selection = selection_make((struct selector){step, 1}, node_kind(node),
                                                is_direct ? node_length(node) : node_count(node));
    struct path path = selection_step(NULL, &selection);
    struct object child = {NULL, address_after(parent.address, &path)};

    if (selection.kind != SELECTION_ONE && selection.name == NAME_NONE)
        return child;
    if (is_direct)
        child.node = node_kind(node) == SERCAT_LIST ? node_part(node, selection.first)
                                                    : find_member(references, parent, step->name);
    if (!child.node)
        child.node = selection_take(references->context, &selection, node);
    add_mark(references, parent.address, MARK_ABOVE);
    return child;
}

static struct object resolve(struct references *references, struct text path)
{
    struct object object = {references->root, references_root(references)};

    if (text_equals(path, "."))
        return object;
    while (object.node && path.nbytes > 0) {
        struct selector_step step = {0};
        if (!selector_parse_step(&path, &step) || step.kind == SELECTOR_DESCENT)
            return (struct object){0};
        object = take_step(references, object, &step);
    }
    return object.node && !reference_path(object.node) ? object : (struct object){0};
}

bool references_follow(struct references *references, const sercat_node **node, uint64_t *address)
{
    const sercat_node *path = reference_path(*node);

    if (!path)
        return false;
    void **slot = pointer_table_slot(&references->objects,
                                     hash_mix((uintptr_t)node_text(path).bytes, node_length(path)));
    if (!*slot) {
        struct object *found = sercat_allocate(references->context, sizeof *found);
        *found = resolve(references, node_text(path));
        *slot = found;
    }
    const struct object *object = *slot;
    if (!object->node)
        return false;
    *node = object->node;
    *address = object->address;
    return true;
}

static bool scan(struct references *references, const sercat_node *node, uint64_t address)
{
    bool has_any = false;

    if (references_follow(references, &node, &address)) {
        add_mark(references, address, MARK_TARGET);
        return true;
    }
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path step = path_item(NULL, &cursor);
        if (node_has_nodes(cursor.item) && !list_is_typed(cursor.item))
            has_any |= scan(references, cursor.item, address_after(address, &step));
    }
    if (has_any)
        add_mark(references, address, MARK_ABOVE);
    return has_any;
}

bool references_scan(struct references *references)
{
    if (!references->is_scanned && references_exist(references->root))
        scan(references, references->root, references_root(references));
    references->is_scanned = true;
    return references_lie_below(references, references_root(references));
}

bool references_lead_to(const struct references *references, uint64_t address)
{
    return hash_table_get(&references->marks, address) & MARK_TARGET;
}

bool references_lie_below(const struct references *references, uint64_t address)
{
    return hash_table_get(&references->marks, address) & MARK_ABOVE;
}
