/*
 * A format without groups joins names, as in "layers/0/bias" or "layers.0.bias". To compare it with
 * one that nests them, or joins them otherwise, the old view is rebuilt in the form of the new.
 */
#include "base/memory.h"
#include "diff/comparison.h"

#include <stdlib.h>

struct leaf {
    sercat_node value;
    name_id key; /* the names on the way to it, joined */
    bool is_taken;
};

struct regrouping {
    sercat_context *context;
    char separators[2]; /* a key has the first for both */
    struct buffer key;  /* each name in it has a separator in front */
    struct leaf *leaves;
    size_t nleaves;
    size_t capacity;
    struct hash_table by_key; /* to one more than the index of a leaf */
};

/* Whether a flat format would store a value's children one by one. */
static bool is_branch(const sercat_node *node)
{
    if (!node_has_nodes(node) || node_has(node, NODE_TENSOR | NODE_DATASET))
        return false;
    struct cursor first = cursor_start(node);
    if (!cursor_next(&first))
        return false;
    if (node_kind(node) == SERCAT_RECORD)
        return node_count(node) > 1 || NAME_STRING(first.label)[0] != '$';
    return node_kind(first.item) == SERCAT_RECORD ||
           (node_is_container(first.item) && node_type(first.item) != SERCAT_TYPE_NONE);
}

/* Cuts the key to nbytes, and appends the name or index of a cursor's item. */
static name_id extend_key(struct regrouping *regrouping, size_t nbytes, const struct cursor *cursor)
{
    struct buffer *key = &regrouping->key;
    struct name_buffer scratch;
    struct text name = name_text(cursor->label, &scratch);

    key->nbytes = nbytes;
    buffer_append(key, regrouping->separators, 1);
    buffer_append(key, name.bytes, name.nbytes);
    if (cursor->label == NAME_NONE)
        buffer_printf(key, "%zu", (size_t)cursor->index);
    for (size_t i = nbytes; i < key->nbytes; i++) {
        if (key->bytes[i] == regrouping->separators[1])
            key->bytes[i] = regrouping->separators[0];
    }
    return name_intern((struct text){key->bytes + 1, key->nbytes - 1});
}

/* A branch whose key is in whole, a leaf of the other side, is taken for a leaf too. */
static void collect_leaves(struct regrouping *regrouping, const sercat_node *branch,
                           const struct hash_table *whole)
{
    size_t nbytes = regrouping->key.nbytes;

    for (struct cursor cursor = cursor_start(branch); cursor_next(&cursor);) {
        name_id key = extend_key(regrouping, nbytes, &cursor);
        if (is_branch(cursor.item) && hash_table_get(whole, key) == 0) {
            collect_leaves(regrouping, cursor.item, whole);
            continue;
        }
        regrouping->leaves = memory_reserve(regrouping->leaves, &regrouping->capacity,
                                            regrouping->nleaves + 1, sizeof(struct leaf));
        regrouping->leaves[regrouping->nleaves++] =
            (struct leaf){node_lasting(regrouping->context, cursor.item), key, false};
        if (hash_table_get(&regrouping->by_key, key) == 0)
            hash_table_put(&regrouping->by_key, key, regrouping->nleaves);
    }
}

/* A branch like the model, of the leaves that have its keys, with room for nspare more children. */
static sercat_node rebuild(struct regrouping *regrouping, const sercat_node *model, size_t nspare)
{
    sercat_node *children =
        sercat_allocate(regrouping->context, (node_count(model) + nspare) * sizeof *children);
    size_t nbytes = regrouping->key.nbytes;
    size_t nchildren = 0;

    for (struct cursor cursor = cursor_start(model); cursor_next(&cursor);) {
        size_t number =
            hash_table_get(&regrouping->by_key, extend_key(regrouping, nbytes, &cursor));
        if (number > 0 && !regrouping->leaves[number - 1].is_taken) {
            regrouping->leaves[number - 1].is_taken = true;
            children[nchildren] = regrouping->leaves[number - 1].value;
        } else if (is_branch(cursor.item)) {
            children[nchildren] = rebuild(regrouping, cursor.item, 0);
        } else if (node_kind(model) == SERCAT_LIST) {
            break;
        } else {
            continue;
        }
        node_set_name(&children[nchildren++], cursor.label);
    }
    return node_container(node_kind(model), children, nchildren);
}

static void free_regrouping(struct regrouping *regrouping)
{
    free(regrouping->leaves);
    buffer_free(&regrouping->key);
    hash_table_free(&regrouping->by_key);
}

/* The separator of an archive that has joined names, or NUL. */
static char separator_in(const struct archive *archive)
{
    char separator = archive->encoding->operations->separator;

    for (struct cursor cursor = cursor_start(archive->view); separator && cursor_next(&cursor);) {
        if (strchr(NAME_STRING(cursor.label), separator))
            return separator;
    }
    return '\0';
}

static bool has_names(const sercat_node *view)
{
    return node_kind(view) == SERCAT_RECORD && is_branch(view) && !pairing_lacks_names(view);
}

const sercat_node *joined_names_align(const struct archive *old_archive,
                                      const struct archive *new_archive)
{
    if (!has_names(old_archive->view) || !has_names(new_archive->view))
        return old_archive->view;
    char old_separator = separator_in(old_archive);
    char new_separator = separator_in(new_archive);
    if (old_separator == new_separator)
        return old_archive->view;

    struct regrouping regrouping = {old_archive->context,
                                    .separators = {new_separator, old_separator}};
    if (!old_separator || !new_separator)
        memset(regrouping.separators, old_separator | new_separator, sizeof regrouping.separators);
    struct regrouping model = regrouping;
    collect_leaves(&model, new_archive->view, &regrouping.by_key);
    collect_leaves(&regrouping, old_archive->view, &model.by_key);
    free_regrouping(&model);
    buffer_clear(&regrouping.key);
    sercat_node root = rebuild(&regrouping, new_archive->view, regrouping.nleaves);
    sercat_node *members = node_parts(&root);
    size_t nmembers = node_length(&root);
    for (size_t i = 0; i < regrouping.nleaves; i++) {
        if (regrouping.leaves[i].is_taken)
            continue;
        members[nmembers] = regrouping.leaves[i].value;
        node_set_name(&members[nmembers++], regrouping.leaves[i].key);
    }
    node_set_parts(&root, members, nmembers);
    free_regrouping(&regrouping);
    return node_keep(old_archive->context, &root);
}
