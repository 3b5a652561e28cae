/*
 * Children usually come in the same order on both sides, and two cursors are enough. At the first
 * pair that does not match, the rest of the new side becomes candidates in a hash table.
 */
#include "diff/pairing.h"

#include "tree/equal.h"

#include <stdlib.h>

struct candidate {
    sercat_node item;
    uint64_t index;
    size_t next; /* one more than the index of the next with the same hash, or 0 */
    name_id label;
    bool is_taken;
};

const struct pairing_rule pairing_by_position = {.kind = PAIR_BY_POSITION};
const struct pairing_rule pairing_by_name = {.kind = PAIR_BY_NAME};

bool pairing_lacks_names(const sercat_node *container)
{
    struct cursor cursor = cursor_start(container);

    while (node_kind(container) == SERCAT_RECORD && cursor_next(&cursor)) {
        if (node_name(cursor.item) != NAME_NONE)
            return false;
    }
    return node_count(container) > 0;
}

static bool is_map_entry(const sercat_node *node)
{
    struct cursor cursor = cursor_start(node);

    return node_kind(node) == SERCAT_RECORD && cursor_next(&cursor) &&
           name_is(cursor.label, "key") && cursor_next(&cursor) && name_is(cursor.label, "value") &&
           !cursor_next(&cursor);
}

static bool is_map(const sercat_node *list)
{
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (!is_map_entry(cursor.item))
            return false;
    }
    return true;
}

static bool has_only_numbered_names(const sercat_node *record)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (!name_is_numbered(cursor.label))
            return false;
    }
    return true;
}

/* Members without names are value0, value1, ..., which the other side may have in any order. */
static bool needs_positions(const sercat_node *record, const sercat_node *other)
{
    return pairing_lacks_names(record) &&
           (pairing_lacks_names(other) || !has_only_numbered_names(other));
}

/* The member of an item, or of the object that it refers to; NULL if there is none. */
static const sercat_node *find_member(struct references *references, const sercat_node *item,
                                      name_id name, struct cursor *scratch)
{
    uint64_t address;

    if (references)
        references_follow(references, &item, &address);
    *scratch = cursor_start(item);
    return node_kind(item) == SERCAT_RECORD && cursor_find(scratch, name) ? scratch->item : NULL;
}

static bool has_keyed_item(struct references *references, const sercat_node *list, name_id key)
{
    const sercat_array *array = array_header(list);
    struct cursor scratch;

    if (node_kind(list) != SERCAT_LIST || (array && array->element->nfields == 0))
        return false;
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (find_member(references, cursor.item, key, &scratch))
            return true;
    }
    return false;
}

struct pairing_rule pairing_choose(const struct pairing_keys *keys, const sercat_node *old_value,
                                   const sercat_node *new_value)
{
    if (node_kind(old_value) == SERCAT_RECORD && node_kind(new_value) == SERCAT_RECORD)
        return needs_positions(old_value, new_value) || needs_positions(new_value, old_value)
                   ? pairing_by_position
                   : pairing_by_name;
    for (size_t i = 0; keys && i < keys->nnames; i++) {
        if (has_keyed_item(keys->old_references, old_value, keys->names[i]) &&
            has_keyed_item(keys->new_references, new_value, keys->names[i]))
            return (struct pairing_rule){PAIR_BY_KEY, keys->names[i], keys};
    }
    return is_map(old_value) && is_map(new_value)
               ? (struct pairing_rule){PAIR_BY_KEY, .key = name_of("key")}
               : pairing_by_position;
}

/* An item that lacks its key, such as a null pointer, has null for one. */
static const sercat_node *key_of(struct pairing_rule rule, bool is_new, const sercat_node *item,
                                 struct cursor *scratch)
{
    static const sercat_node null;
    struct references *references = !rule.keys ? NULL
                                    : is_new   ? rule.keys->new_references
                                               : rule.keys->old_references;
    const sercat_node *key = find_member(references, item, rule.key, scratch);

    return key ? key : &null;
}

const sercat_node *pairing_key(const struct pairing *pairing, struct cursor *scratch)
{
    return key_of(pairing->rule, pairing->new_item != NULL,
                  pairing->new_item ? pairing->new_item : pairing->old_item, scratch);
}

void pairing_start(struct pairing *pairing, sercat_context *context, struct pairing_rule rule,
                   const sercat_node *old_value, const sercat_node *new_value)
{
    pairing->is_out_of_step = false;
    pairing->context = context;
    pairing->rule = rule;
    pairing->nold = node_count(old_value);
    pairing->nnew = node_count(new_value);
    pairing->old_cursor = cursor_start(old_value);
    pairing->new_cursor = cursor_start(new_value);
    pairing->old_end = pairing->new_end = UINT64_MAX;
}

void pairing_narrow(struct pairing *pairing, const sercat_node *old_list,
                    const struct selection *old_items, const sercat_node *new_list,
                    const struct selection *new_items)
{
    pairing->old_cursor = cursor_start_spelled(old_list, old_items->first);
    pairing->new_cursor = cursor_start_spelled(new_list, new_items->first);
    pairing->old_end = old_items->end;
    pairing->new_end = new_items->end;
}

static bool advance(struct cursor *cursor, uint64_t end)
{
    if (cursor->index + 1 < end)
        return cursor_next(cursor);
    cursor->item = NULL;
    return false;
}

/* A key that is a record may have its members in another order, or without their names. */
static bool are_one_key(sercat_context *context, const sercat_node *old_key,
                        const sercat_node *new_key)
{
    struct pairing parts;
    bool are_equal = true;

    if (!node_is_container(old_key) || !node_is_container(new_key))
        return equal_values(old_key, new_key);
    pairing_start(&parts, context, pairing_choose(NULL, old_key, new_key), old_key, new_key);
    while (are_equal && pairing_next(&parts))
        are_equal = parts.old_item && parts.new_item &&
                    are_one_key(context, parts.old_item, parts.new_item);
    pairing_end(&parts);
    return are_equal;
}

bool pairing_is_right(sercat_context *context, const struct pairing *pairing)
{
    const sercat_node *old_item = pairing->old_item;
    const sercat_node *new_item = pairing->new_item;
    struct cursor old_key;
    struct cursor new_key;

    if (pairing->rule.kind != PAIR_BY_KEY)
        return true;
    if (!pairing->rule.keys &&
        ((old_item && !is_map_entry(old_item)) || (new_item && !is_map_entry(new_item))))
        return false;
    return !old_item || !new_item ||
           are_one_key(context, key_of(pairing->rule, false, old_item, &old_key),
                       key_of(pairing->rule, true, new_item, &new_key));
}

/* Counts the members of a key that have names, and notes a long double. */
static uint64_t examine_key(const sercat_node *key, unsigned *hashing)
{
    uint64_t nnames = 0;

    if (node_type(key) == SERCAT_TYPE_LONGDOUBLE)
        *hashing |= EQUAL_ROUNDED;
    for (struct cursor cursor = cursor_start(key); cursor_next(&cursor);)
        nnames += (node_name(cursor.item) != NAME_NONE) + examine_key(cursor.item, hashing);
    return nnames;
}

/* The keys of a map are of one type, so one of each side shows how to hash them all. */
static unsigned choose_hashing(const struct pairing *pairing)
{
    struct cursor scratch;
    unsigned hashing = 0;
    uint64_t nold_names =
        examine_key(key_of(pairing->rule, false, pairing->old_cursor.item, &scratch), &hashing);
    uint64_t nnew_names =
        examine_key(key_of(pairing->rule, true, pairing->new_cursor.item, &scratch), &hashing);

    return nold_names == nnew_names ? hashing | EQUAL_BY_NAME : hashing;
}

/* Whether a new child is the partner of the old cursor's. */
static bool is_partner(const struct pairing *pairing, const sercat_node *item, name_id label)
{
    struct cursor old_key;
    struct cursor new_key;

    if (pairing->rule.kind != PAIR_BY_KEY)
        return pairing->rule.kind == PAIR_BY_POSITION || label == pairing->old_cursor.label;
    return are_one_key(pairing->context,
                       key_of(pairing->rule, false, pairing->old_cursor.item, &old_key),
                       key_of(pairing->rule, true, item, &new_key));
}

static uint64_t hash_of(const struct pairing *pairing, bool is_new, const sercat_node *item,
                        name_id label)
{
    struct cursor key;

    return pairing->rule.kind == PAIR_BY_KEY
               ? equal_hash(key_of(pairing->rule, is_new, item, &key), pairing->hashing)
               : label;
}

/* Makes candidates of the new cursor's item and of all that follow it. */
static void collect_candidates(struct pairing *pairing)
{
    struct cursor *cursor = &pairing->new_cursor;
    size_t capacity = 0;

    pairing->is_out_of_step = true;
    pairing->hashing = pairing->rule.kind == PAIR_BY_KEY ? choose_hashing(pairing) : 0;
    pairing->candidates = NULL;
    pairing->ncandidates = 0;
    pairing->next_added = 0;
    pairing->by_hash = (struct hash_table){0};
    do {
        pairing->candidates = memory_reserve(pairing->candidates, &capacity,
                                             pairing->ncandidates + 1, sizeof(struct candidate));
        pairing->candidates[pairing->ncandidates++] = (struct candidate){
            .item = node_lasting(pairing->context, cursor->item),
            .index = cursor->index,
            .label = cursor->label,
        };
    } while (cursor_next(cursor));
    for (size_t number = pairing->ncandidates; number > 0; number--) {
        struct candidate *candidate = &pairing->candidates[number - 1];
        uint64_t hash = hash_of(pairing, true, &candidate->item, candidate->label);
        candidate->next = hash_table_put(&pairing->by_hash, hash, number);
    }
}

/* The partner of the old cursor's item, or NULL. */
static const struct candidate *take_partner(struct pairing *pairing)
{
    uint64_t hash = hash_of(pairing, false, pairing->old_cursor.item, pairing->old_cursor.label);
    size_t first = hash_table_get(&pairing->by_hash, hash);

    for (size_t number = first; number > 0; number = pairing->candidates[number - 1].next) {
        struct candidate *candidate = &pairing->candidates[number - 1];
        if (candidate->is_taken || !is_partner(pairing, &candidate->item, candidate->label))
            continue;
        /* Otherwise a key that repeats would be searched for from the start each time. */
        if (number == first && candidate->next > 0)
            hash_table_put(&pairing->by_hash, hash, candidate->next);
        candidate->is_taken = true;
        return candidate;
    }
    return NULL;
}

/* The next candidate that has no partner, or NULL. */
static const struct candidate *take_added(struct pairing *pairing)
{
    while (pairing->next_added < pairing->ncandidates) {
        const struct candidate *candidate = &pairing->candidates[pairing->next_added++];
        if (!candidate->is_taken)
            return candidate;
    }
    return NULL;
}

static bool yield(struct pairing *pairing, const sercat_node *item, name_id label, uint64_t index)
{
    const struct cursor *old_cursor = &pairing->old_cursor;
    bool has_only_old_name = old_cursor->item && node_name(old_cursor->item) != NAME_NONE && item &&
                             node_name(item) == NAME_NONE;

    pairing->old_item = old_cursor->item;
    pairing->new_item = item;
    pairing->label = item && !has_only_old_name ? label : old_cursor->label;
    pairing->index = item ? index : old_cursor->index;
    pairing->nitems = item ? pairing->nnew : pairing->nold;
    pairing->old_step = path_item(NULL, old_cursor);
    pairing->new_step = (struct path){.name = label, .index = index};
    return pairing->old_item || pairing->new_item;
}

bool pairing_next(struct pairing *pairing)
{
    struct cursor *cursor = &pairing->new_cursor;
    bool has_old = advance(&pairing->old_cursor, pairing->old_end);

    if (!pairing->is_out_of_step) {
        if (!advance(cursor, pairing->new_end) || !has_old ||
            is_partner(pairing, cursor->item, cursor->label))
            return yield(pairing, cursor->item, cursor->label, cursor->index);
        collect_candidates(pairing);
    }
    const struct candidate *candidate = has_old ? take_partner(pairing) : take_added(pairing);
    if (!candidate)
        return yield(pairing, NULL, NAME_NONE, 0);
    return yield(pairing, &candidate->item, candidate->label, candidate->index);
}

void pairing_end(struct pairing *pairing)
{
    if (!pairing->is_out_of_step)
        return;
    free(pairing->candidates);
    hash_table_free(&pairing->by_hash);
}
