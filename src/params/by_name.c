/*
 * Pairing by name: the source is rearranged into the target's shape, after which positions agree.
 *
 * A value's key is a hash of the words on its path. A dot or a slash in a name separates words, as
 * nesting does, so "a.b" finds {"a": {"b": ...}}. The source is indexed only as far down as the
 * target looks.
 */
#include "params/params.h"

#include "base/hash_table.h"
#include "tree/collection.h"

#define ROOT_KEY 1

struct source_value {
    sercat_node node;
    sercat_trail trail;
    struct path path;
    struct source_value *next;
    bool is_used; /* it was taken whole, or its children are indexed */
};

struct name_pairing {
    const struct transfer *transfer;
    sercat_context *context;
    struct hash_table values;   /* from a key to the address of its source_value */
    struct hash_table prefixes; /* the keys that longer ones begin with */
    struct hash_table nindexed; /* of each key, since names may repeat */
    struct hash_table nsought;
    struct source_value **last;
    size_t nmatches;
    bool has_kept_any;
    bool ok;
};

static struct source_value *find_value(const struct name_pairing *pairing, uint64_t key)
{
    return (struct source_value *)hash_table_get(&pairing->values, key);
}

static void index_children(struct name_pairing *pairing, uint64_t key);

/* The key of a child. A member without a name counts as the item with its number. */
static uint64_t key_after(struct name_pairing *pairing, uint64_t key, const struct cursor *child,
                          bool is_source)
{
    struct name_buffer scratch;
    struct text rest = name_text(child->label, &scratch);

    if (child->label == NAME_NONE || name_is_numbered(child->label)) {
        uint64_t index = child->label ? child->label - NAME_VALUE0 : child->index;
        rest = (struct text){
            scratch.bytes, (size_t)(number_format_unsigned(scratch.bytes, index) - scratch.bytes)};
    }
    for (size_t i = 0; i <= rest.nbytes; i++) {
        bool ends_word = i == rest.nbytes || rest.bytes[i] == '.' || rest.bytes[i] == '/';
        key = hash_mix(key, ends_word ? UINT8_MAX + 1 : (uint8_t)rest.bytes[i]);
        if (ends_word && i < rest.nbytes && is_source)
            hash_table_put(&pairing->prefixes, key, 1);
        else if (ends_word && i < rest.nbytes)
            index_children(pairing, key);
    }
    struct hash_table *counts = is_source ? &pairing->nindexed : &pairing->nsought;
    size_t nearlier = hash_table_get(counts, key);
    hash_table_put(counts, key, nearlier + 1);
    return nearlier > 0 ? hash_mix(key, nearlier) : key;
}

static struct source_value *add_value(struct name_pairing *pairing, uint64_t key,
                                      const sercat_node *node)
{
    struct source_value *value = sercat_allocate(pairing->context, sizeof *value);

    value->node = node_lasting(pairing->context, node);
    *pairing->last = value;
    pairing->last = &value->next;
    hash_table_put(&pairing->values, key, (size_t)value);
    return value;
}

static bool has_children(const sercat_node *node)
{
    return node_is_container(node) && !node_has(node, NODE_TENSOR);
}

static void index_children(struct name_pairing *pairing, uint64_t key)
{
    struct source_value *parent = find_value(pairing, key);

    if (!parent || parent->is_used || !has_children(&parent->node))
        return;
    parent->is_used = true;
    for (struct cursor cursor = cursor_start(&parent->node); cursor_next(&cursor);) {
        sercat_trail trail = path_trail(&parent->trail, cursor.item, cursor.index);
        if (path_explain(pairing->transfer->explain_source, &trail).flags & SERCAT_KEPT)
            continue;
        struct source_value *child =
            add_value(pairing, key_after(pairing, key, &cursor, true), cursor.item);
        child->trail = path_trail(&parent->trail, &child->node, cursor.index);
        child->path =
            path_stored(key == ROOT_KEY ? NULL : &parent->path, &parent->node, cursor.index);
    }
}

/* Whether no name inside the target could be in another order in the source. */
static bool goes_whole(const sercat_node *target, const sercat_node *source)
{
    const sercat_array *array = array_of(target);
    struct pack_plan plan;

    if (!has_children(target) || !has_children(source) || node_has(target, NODE_BINARY_FORM))
        return true;
    if (array && array->element->nfields > 0)
        return array_of(source) && element_equals(array->element, array_of(source)->element);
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

static sercat_node arrange(struct name_pairing *pairing, const sercat_trail *target, uint64_t key,
                           const struct path *path);

static sercat_node arrange_children(struct name_pairing *pairing, const sercat_trail *target,
                                    uint64_t key, const struct path *path)
{
    struct collection children = {.context = pairing->context};

    index_children(pairing, key);
    for (struct cursor cursor = cursor_start(target->node); pairing->ok && cursor_next(&cursor);) {
        sercat_trail trail = path_trail(target, cursor.item, cursor.index);
        struct path step = path_stored(path, target->node, cursor.index);
        bool is_kept = path_explain(pairing->transfer->explain_target, &trail).flags & SERCAT_KEPT;
        collection_add(
            &children, node_name(cursor.item),
            is_kept ? *cursor.item
                    : arrange(pairing, &trail, key_after(pairing, key, &cursor, false), &step));
    }
    return node_container(node_kind(target->node), children.nodes, children.nnodes);
}

static sercat_node arrange(struct name_pairing *pairing, const sercat_trail *target, uint64_t key,
                           const struct path *path)
{
    struct source_value *source = find_value(pairing, key);
    const sercat_node *node = target->node;

    if (source && goes_whole(node, &source->node)) {
        source->is_used = true;
        if (pairing->transfer->is_partial && differ_in_shape(node, &source->node))
            return keep_own(pairing, target, path, "another shape here");
        pairing->nmatches++;
        return source->node;
    }
    if (source || (has_children(node) && hash_table_get(&pairing->prefixes, key)))
        return arrange_children(pairing, target, key, path);
    return is_empty_record(node) ? *node : keep_own(pairing, target, path, "nothing of this name");
}

static void report_unused(struct name_pairing *pairing, const struct source_value *value)
{
    const struct transfer *transfer = pairing->transfer;

    for (; value && pairing->ok; value = value->next) {
        if (value->is_used || is_empty_record(&value->node))
            continue;
        /* With a name unpaired on each side, one may be the other under a new name. */
        bool is_allowed =
            transfer->is_partial || (is_attribute(&value->trail) && !pairing->has_kept_any);
        const char *path =
            path_string(pairing->context,
                        path_in_view(pairing->context, transfer->explain_source, &value->path));
        pairing->ok =
            sercat_report(pairing->context, is_allowed ? SERCAT_WARNING : SERCAT_INVALID, NULL,
                          NULL, "there is no place for %s of %s%s", path, transfer->source_file,
                          is_allowed ? "" : "; --partial leaves such values out");
    }
}

const sercat_node *params_arrange_by_name(const struct transfer *transfer,
                                          const sercat_node *target, const sercat_node *source)
{
    struct source_value *root = NULL;
    struct name_pairing pairing = {transfer, transfer->context, .last = &root, .ok = true};
    sercat_trail trail = path_trail(NULL, target, 0);

    add_value(&pairing, ROOT_KEY, source)->trail = path_trail(NULL, source, 0);
    sercat_node arranged = arrange(&pairing, &trail, ROOT_KEY, NULL);
    report_unused(&pairing, root);
    if (pairing.ok && pairing.has_kept_any && pairing.nmatches == 0)
        pairing.ok = sercat_report(pairing.context, SERCAT_INVALID, NULL, NULL,
                                   "no value of %s has a place here", transfer->source_file);
    hash_table_free(&pairing.values);
    hash_table_free(&pairing.prefixes);
    hash_table_free(&pairing.nindexed);
    hash_table_free(&pairing.nsought);
    return pairing.ok ? node_keep(pairing.context, &arranged) : NULL;
}
