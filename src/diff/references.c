/*
 * A view holds a shared object where it is first seen, and {"$ref": PATH} wherever it is seen
 * again. Once a map or a record has had another order, one object may have two paths, and even
 * which place holds it may differ. So the walk notes where values have moved to, by address: the
 * hash of a path. Two references agree if one leads to where the other's object has moved.
 */
#include "diff/comparison.h"

#include "tree/equal.h"
#include "tree/pieces.h"

/* The path in a reference, or NULL if the node is none. */
static const sercat_node *reference_path(const sercat_node *node)
{
    const sercat_node *path = node_length(node) == 1 ? node_member(node, "$ref") : NULL;

    return path && node_kind(path) == SERCAT_STRING && text_starts_with(node_text(path), ".")
               ? path
               : NULL;
}

uint64_t references_count(const sercat_node *view)
{
    uint64_t count = 0;

    if (!node_has_nodes(view) || list_is_typed(view))
        return 0;
    if (reference_path(view))
        return 1;
    for (sercat_node *part = NULL; node_next_part(view, &part);)
        count += references_count(part);
    return count;
}

static uint64_t address_after(uint64_t address, const struct path *step)
{
    return hash_mix(hash_mix(address, step->name), step->name == NAME_NONE ? step->index : 0);
}

uint64_t references_address(const struct path *path)
{
    return path ? address_after(references_address(path->parent), path) : 1;
}

void references_follow(struct comparison *comparison, const struct pairing *pairing,
                       struct location *child)
{
    if (!comparison_has_references(comparison) || !pairing->old_item || !pairing->new_item)
        return;
    uint64_t unmoved = address_after(child->new_address, &pairing->old_step);
    child->old_address = address_after(child->old_address, &pairing->old_step);
    child->new_address = address_after(child->new_address, &pairing->new_step);
    if (child->new_address != unmoved)
        hash_table_put(&comparison->moves, child->old_address, child->new_address);
}

/* The new address of the value at an old path, whose own address is left in old_address. */
static uint64_t address_moved_to(const struct comparison *comparison, const struct path *path,
                                 uint64_t *old_address)
{
    if (!path)
        return *old_address = references_address(NULL);
    uint64_t parent = address_moved_to(comparison, path->parent, old_address);
    *old_address = address_after(*old_address, path);
    uint64_t moved = hash_table_get(&comparison->moves, *old_address);
    return moved != 0 ? moved : address_after(parent, path);
}

/* What tells a list or record from all others, or 0 if nothing does. */
static uintptr_t identity_of(const sercat_node *node)
{
    if (node_has(node, NODE_PACKED))
        return node_has(node, NODE_TRANSIENT) ? 0 : (uintptr_t)node_packed(node);
    if (list_source_of(node))
        return (uintptr_t)list_source_of(node);
    return node_length(node) > 0 ? (uintptr_t)node_parts(node) : 0;
}

/* False after reporting that the new value is already the partner of another. */
static bool check_origin(struct comparison *comparison, const struct location *location)
{
    uint64_t origin = hash_table_get(&comparison->origins, location->new_address);

    if (origin == 0) {
        hash_table_put(&comparison->origins, location->new_address, location->old_address);
    } else if (origin != location->old_address) {
        sercat_node separate = node_string(text_of("separate"));
        sercat_node shared = node_string(text_of("shared"));
        location_report(comparison, location,
                        (struct finding){
                            .kind = FINDING_CHANGED,
                            .old_value = &separate,
                            .new_value = &shared,
                            .bookkeeping = "object",
                        });
        return false;
    }
    return true;
}

bool references_have_visited(struct comparison *comparison, const struct location *location,
                             const sercat_node *old_value, const sercat_node *new_value)
{
    uintptr_t old_identity = identity_of(old_value);
    uintptr_t new_identity = identity_of(new_value);

    if (!comparison_has_references(comparison) || location->is_in_piece || old_identity == 0 ||
        new_identity == 0)
        return false;
    if (!check_origin(comparison, location))
        return true;
    /* With one identity known, the key gives the other: no two pairs are mistaken. */
    uint64_t key = hash_mix(old_identity, new_identity);
    return hash_table_put(&comparison->visited, key, old_identity) == old_identity;
}

/* A record's members are indexed when a reference first leads through it. */
static const sercat_node *find_member(struct comparison *comparison, const sercat_node *record,
                                      name_id name)
{
    struct hash_table *targets = &comparison->targets;
    uint64_t key = hash_mix(0, identity_of(record));

    if (hash_table_put(targets, key, 1) == 0) {
        for (size_t i = node_length(record); i > 0; i--)
            hash_table_put(targets, hash_mix(key, node_name(node_part(record, i - 1))), i);
    }
    size_t number = hash_table_get(targets, hash_mix(key, name));
    return number > 0 ? node_part(record, number - 1) : NULL;
}

/* The object that a node is or refers to, with its path if the latter; NULL if there is none. */
static const sercat_node *resolve(struct comparison *comparison, sercat_context *scratch,
                                  const sercat_node *view, const sercat_node *node,
                                  const struct path **path)
{
    const sercat_node *text = reference_path(node);

    if (!text)
        return node;
    const struct selector *selector = selector_parse(
        scratch, arena_copy(&scratch->arena, node_text(text).bytes, node_length(text)));
    if (!selector || selector->nsteps > MAX_DEPTH)
        return NULL;
    node = view;
    for (size_t i = 0; node && i < selector->nsteps; i++) {
        bool is_indexed = node_kind(node) == SERCAT_RECORD && node_has_nodes(node) &&
                          !node_has(node, NODE_HAS_RUNS);
        struct selection selection =
            selection_make((struct selector){&selector->steps[i], 1}, node_kind(node),
                           is_indexed ? 0 : node_count(node));
        if (selection.kind != SELECTION_ONE && selection.name == NAME_NONE)
            return NULL;
        const sercat_node *member =
            is_indexed ? find_member(comparison, node, selection.name) : NULL;
        struct path *step = sercat_allocate(scratch, sizeof *step);
        *step = selection_step(*path, &selection);
        *path = step;
        node = member ? member : selection_take(scratch, &selection, node);
    }
    return node && !reference_path(node) ? node : NULL;
}

enum outcome {
    OBJECTS_MISSING,
    OBJECTS_DISTINCT,
    OBJECTS_PAIRED
};

/* Replaces two values by their objects, and gives the location the addresses of those. */
static enum outcome find_objects(struct comparison *comparison, struct location *location,
                                 sercat_node *old_value, sercat_node *new_value)
{
    sercat_context *context = comparison->new_archive->context;
    sercat_context *scratch = context_new(&context->settings, context->file);
    const struct path *old_path = NULL;
    const struct path *new_path = NULL;
    const sercat_node *old_object =
        resolve(comparison, scratch, comparison->old_view, old_value, &old_path);
    const sercat_node *new_object =
        resolve(comparison, scratch, comparison->new_archive->view, new_value, &new_path);
    enum outcome outcome = old_object && new_object ? OBJECTS_PAIRED : OBJECTS_MISSING;

    if (outcome == OBJECTS_PAIRED) {
        if (new_object != new_value)
            location->new_address = references_address(new_path);
        if (old_object == old_value)
            hash_table_put(&comparison->moves, location->old_address, location->new_address);
        else if (address_moved_to(comparison, old_path, &location->old_address) !=
                 location->new_address)
            outcome = OBJECTS_DISTINCT;
        *old_value = node_lasting(context, old_object);
        *new_value = node_lasting(context, new_object);
    }
    context_free(scratch);
    return outcome;
}

/* Compares them only if they are paired. */
static enum outcome compare_objects(struct comparison *comparison, const struct location *location,
                                    const sercat_node *old_value, const sercat_node *new_value)
{
    struct location inner = *location;
    sercat_node old_object = *old_value;
    sercat_node new_object = *new_value;
    enum outcome outcome = find_objects(comparison, &inner, &old_object, &new_object);

    if (outcome == OBJECTS_PAIRED && location->depth > MAX_DEPTH) {
        context_report_too_deep(comparison->new_archive->context, node_source(new_value));
        comparison_fail(comparison);
    } else if (outcome == OBJECTS_PAIRED) {
        compare_values(comparison, &inner, &old_object, &new_object);
    }
    return outcome;
}

/* Whether the text of references, of which there are one or two, is not enough to go by. */
static bool needs_objects(const struct comparison *comparison, int nreferences)
{
    /* The object may lie outside the selected part. */
    if (nreferences == 2)
        return comparison->is_out_of_step || comparison->rules->selector;
    /* Equal objects would hide that one of them is no longer shared. */
    return comparison->is_out_of_step && comparison->nold_references == comparison->nnew_references;
}

bool compare_references(struct comparison *comparison, const struct location *location,
                        const sercat_node *old_value, const sercat_node *new_value)
{
    if (!comparison_has_references(comparison))
        return false;
    int nreferences = (reference_path(old_value) != NULL) + (reference_path(new_value) != NULL);
    if (nreferences == 0)
        return false;
    enum outcome outcome = needs_objects(comparison, nreferences)
                               ? compare_objects(comparison, location, old_value, new_value)
                               : OBJECTS_MISSING;
    if (outcome == OBJECTS_DISTINCT ||
        (outcome == OBJECTS_MISSING && !equal_values(old_value, new_value)))
        location_report(comparison, location,
                        (struct finding){
                            .kind = FINDING_CHANGED,
                            .old_value = old_value,
                            .new_value = new_value,
                        });
    return true;
}
