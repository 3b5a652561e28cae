/* Pairing by name: the source is rearranged into the target's shape, so that positions agree. */
#include "params/params.h"

#include "base/hash_table.h"
#include "tree/collection.h"
#include "tree/names.h"

/* A value of the source that has no place in the target. */
struct unused {
    const char *path;
    bool is_attribute;
    struct unused *next;
};

struct name_pairing {
    const struct transfer *transfer;
    sercat_context *context;
    struct unused **last_unused;
    size_t nmatches;
    bool has_kept_any;
    bool ok;
};

static bool has_children(const sercat_node *node)
{
    return node_is_container(node) && !node_has(node, NODE_TENSOR);
}

/* Whether no name inside the target could be in another order in the source. */
static bool goes_whole(const sercat_node *target, const sercat_node *source)
{
    const sercat_array *array = array_header(target);
    struct pack_plan plan;

    if (!has_children(target) || !has_children(source) || node_has(target, NODE_BINARY_FORM))
        return true;
    if (array && array->element->nfields > 0)
        return array_header(source) &&
               element_equals(array->element, array_header(source)->element);
    return node_kind(target) == SERCAT_LIST && node_kind(source) == SERCAT_LIST &&
           (pack_plan(target, &plan) || node_count(target) != node_count(source));
}

static bool differ_in_shape(const sercat_node *target, const sercat_node *source)
{
    struct pack_plan here;
    struct pack_plan there;

    if (!pack_plan(target, &here) || !pack_plan(source, &there))
        return node_kind(target) == SERCAT_LIST && node_kind(source) == SERCAT_LIST &&
               node_count(target) != node_count(source);
    /* In text, complex numbers have one more axis. */
    size_t rank = here.rank + (element_is_complex(here.type) && !element_is_complex(there.type));
    return rank != there.rank ||
           memcmp(here.shape, there.shape, here.rank * sizeof *here.shape) != 0;
}

/* An empty group has no counterpart among flat names, and needs none. */
static bool is_empty_record(const sercat_node *node)
{
    return node_kind(node) == SERCAT_RECORD && node_count(node) == 0;
}

/* What only one side of a container says about its arrays, such as metadata, is no parameter. */
static bool is_attribute(const sercat_trail *value)
{
    return value->parent && node_has(value->parent->node, NODE_GROUP) &&
           !node_has(value->node, NODE_GROUP | NODE_DATASET | NODE_TENSOR);
}

static sercat_node keep_own(struct name_pairing *pairing, const sercat_trail *target,
                            const struct path *path, const char *lack)
{
    const struct transfer *transfer = pairing->transfer;

    pairing->has_kept_any = true;
    if (transfer->is_partial || is_attribute(target))
        path_report(pairing->context, SERCAT_WARNING, NULL, path, "kept, since %s has %s",
                    transfer->source_file, lack);
    else if (pairing->ok)
        pairing->ok = path_report(pairing->context, SERCAT_INVALID, node_source(target->node), path,
                                  "%s has %s; --partial keeps such values%s", transfer->source_file,
                                  lack, transfer->name_advice ? transfer->name_advice : "");
    return *target->node;
}

/* The children of a source value, joined or grouped as the target has its own. */
struct offers {
    sercat_node children;
    struct hash_table first; /* from a key to one more than the index of its next child */
    size_t *next;            /* for each child, the same for its namesake; SIZE_MAX once taken */
};

static name_id key_of(name_id label, uint64_t index)
{
    struct name_buffer scratch;

    return names_key(names_word(label, index, &scratch));
}

static struct offers make_offers(const struct name_pairing *pairing, const sercat_trail *source,
                                 const sercat_node *target)
{
    struct collection values = {.context = pairing->context};
    struct offers offers = {.next = NULL};

    for (struct cursor cursor = cursor_start(source->node);
         params_next_value(pairing->transfer->explain_source, source, &cursor);)
        collection_add(&values, node_name(cursor.item), *cursor.item);
    offers.children = collection_like(&values, source->node, node_kind(source->node));
    offers.children = names_regroup(pairing->context, &offers.children, target);
    offers.next = sercat_allocate(pairing->context, node_count(&offers.children) * sizeof(size_t));
    for (size_t i = node_length(&offers.children); i-- > 0;) {
        name_id key = key_of(node_name(node_part(&offers.children, i)), i);
        offers.next[i] = hash_table_put(&offers.first, key, i + 1);
    }
    return offers;
}

/* Names that repeat are paired in order. False if the source has no more of this one. */
static bool take_offer(struct offers *offers, const struct cursor *wanted, size_t *index)
{
    name_id key = key_of(wanted->label, wanted->index);
    size_t number = hash_table_get(&offers->first, key);

    if (number == 0 || offers->next[number - 1] == SIZE_MAX)
        return false;
    *index = number - 1;
    if (offers->next[*index] > 0)
        hash_table_put(&offers->first, key, offers->next[*index]);
    offers->next[*index] = SIZE_MAX;
    return true;
}

static void note_unused(struct name_pairing *pairing, const struct offers *offers,
                        const sercat_trail *source, const struct path *path)
{
    for (struct cursor cursor = cursor_start(&offers->children); cursor_next(&cursor);) {
        sercat_trail trail = path_trail(source, cursor.item, cursor.index);
        struct path step = path_item(path, &cursor);

        if (offers->next[cursor.index] == SIZE_MAX || is_empty_record(cursor.item))
            continue;
        struct unused *unused = sercat_allocate(pairing->context, sizeof *unused);
        unused->path = path_string(pairing->context, &step);
        unused->is_attribute = is_attribute(&trail);
        *pairing->last_unused = unused;
        pairing->last_unused = &unused->next;
    }
}

static sercat_node arrange(struct name_pairing *pairing, const sercat_trail *target,
                           const sercat_trail *source, const struct path *path);

static sercat_node arrange_children(struct name_pairing *pairing, const sercat_trail *target,
                                    const sercat_trail *source, const struct path *path)
{
    struct collection children = {.context = pairing->context};
    struct offers offers = make_offers(pairing, source, target->node);
    size_t index;

    for (struct cursor cursor = cursor_start(target->node); pairing->ok && cursor_next(&cursor);) {
        sercat_trail trail = path_trail(target, cursor.item, cursor.index);
        struct path step = path_stored(path, target->node, cursor.index);
        bool is_kept = path_explain(pairing->transfer->explain_target, &trail).flags & SERCAT_KEPT;
        sercat_node child = *cursor.item;

        if (!is_kept && take_offer(&offers, &cursor, &index)) {
            sercat_trail offer = path_trail(source, node_part(&offers.children, index), index);
            child = arrange(pairing, &trail, &offer, &step);
        } else if (!is_kept && !is_empty_record(cursor.item)) {
            child = keep_own(pairing, &trail, &step, "nothing of this name");
        }
        collection_add(&children, node_name(cursor.item), child);
    }
    note_unused(pairing, &offers, source, path);
    hash_table_free(&offers.first);
    return node_container(node_kind(target->node), children.nodes, children.nnodes);
}

static sercat_node arrange(struct name_pairing *pairing, const sercat_trail *target,
                           const sercat_trail *source, const struct path *path)
{
    if (!goes_whole(target->node, source->node))
        return arrange_children(pairing, target, source, path);
    if (pairing->transfer->is_partial && differ_in_shape(target->node, source->node))
        return keep_own(pairing, target, path, "another shape here");
    pairing->nmatches++;
    return *source->node;
}

static void report_unused(struct name_pairing *pairing, const struct unused *unused)
{
    const struct transfer *transfer = pairing->transfer;

    for (; unused && pairing->ok; unused = unused->next) {
        /* With a name unpaired on each side, one may be the other under a new name. */
        bool is_allowed = transfer->is_partial || (unused->is_attribute && !pairing->has_kept_any);
        pairing->ok = sercat_report(pairing->context, is_allowed ? SERCAT_WARNING : SERCAT_INVALID,
                                    NULL, NULL, "there is no place for %s of %s%s", unused->path,
                                    transfer->source_file,
                                    is_allowed ? "" : "; --partial leaves such values out");
    }
}

const sercat_node *params_arrange_by_name(const struct transfer *transfer,
                                          const sercat_node *target, const sercat_node *source)
{
    struct unused *unused = NULL;
    struct name_pairing pairing = {transfer, transfer->context, &unused, .ok = true};
    sercat_trail target_root = path_trail(NULL, target, 0);
    sercat_trail source_root = path_trail(NULL, source, 0);
    sercat_node arranged = arrange(&pairing, &target_root, &source_root, NULL);

    report_unused(&pairing, unused);
    if (pairing.ok && pairing.has_kept_any && pairing.nmatches == 0)
        pairing.ok = sercat_report(pairing.context, SERCAT_INVALID, NULL, NULL,
                                   "no value of %s has a place here", transfer->source_file);
    return pairing.ok ? node_keep(pairing.context, &arranged) : NULL;
}
