/*
 * A format without groups joins names, as in "layers/0/bias" or "layers.0.bias". To compare it with
 * one that nests them, or joins them otherwise, the old view is rebuilt in the form of the new.
 *
 * A value's key is the names on the way to it, joined by dots. A slash in a name counts as a dot.
 */
#include "base/memory.h"
#include "diff/comparison.h"
#include "tree/collection.h"

#include <stdlib.h>

#define SEPARATORS "./"
/* The rest of a key with more dots than this stays joined. */
#define MAX_SPLITS 100

struct leaf {
    sercat_node value;
    name_id key;
    bool is_taken;
};

/* A list or record of the rebuilt view. */
struct branch {
    struct collection children; /* the items of a list are named by their numbers */
    bool is_list;
    char separator;        /* that its members' names have in the new view, or NUL */
    struct branch *parent; /* in which it is child number index */
    size_t index;
    struct branch *made_before;
};

struct regrouping {
    sercat_context *context;
    struct buffer key; /* each name in it has a dot in front */
    struct leaf *leaves;
    size_t nleaves;
    size_t capacity;
    struct hash_table by_key;   /* to one more than the index of a leaf */
    struct hash_table branches; /* from a key to the address of its branch */
    struct hash_table lists;    /* has the key "a" if a joined name is "a.0" */
    struct branch *last_made;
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

/* Whether other, a flat format, has the items of this list under names of their own. */
static bool is_split(const sercat_node *node, name_id key, const struct regrouping *other)
{
    return node_kind(node) == SERCAT_LIST && !node_has(node, NODE_TENSOR | NODE_DATASET) &&
           node_count(node) > 0 && hash_table_get(&other->lists, key) > 0;
}

/* The first separator in the names of a branch's children, or NUL. */
static char separator_in(const sercat_node *branch)
{
    for (struct cursor cursor = cursor_start(branch); cursor_next(&cursor);) {
        const char *name = NAME_STRING(cursor.label);
        char separator = name[strcspn(name, SEPARATORS)];
        if (separator)
            return separator;
    }
    return '\0';
}

static void replace_separators(char *name, char separator)
{
    while ((name = strpbrk(name, SEPARATORS)))
        *name++ = separator;
}

static name_id name_of_index(uint64_t index)
{
    struct name_buffer digits;
    const char *end = number_format_unsigned(digits.bytes, index);

    return name_intern((struct text){digits.bytes, (size_t)(end - digits.bytes)});
}

static name_id name_of_child(const struct cursor *cursor)
{
    return cursor->label != NAME_NONE ? cursor->label : name_of_index(cursor->index);
}

/* Cuts the key to nbytes, and appends a name. */
static name_id extend_key(struct regrouping *regrouping, size_t nbytes, name_id name)
{
    struct buffer *key = &regrouping->key;
    struct name_buffer scratch;
    struct text text = name_text(name, &scratch);

    key->nbytes = nbytes;
    buffer_append_string(key, ".");
    buffer_append(key, text.bytes, text.nbytes);
    replace_separators(key->bytes + nbytes, '.');
    return name_intern((struct text){key->bytes + 1, key->nbytes - 1});
}

/* The last name in the key begins after its first nbytes. */
static void note_lists(struct regrouping *regrouping, size_t nbytes)
{
    const char *name = regrouping->key.bytes + nbytes + 1;
    const char *end = regrouping->key.bytes + regrouping->key.nbytes;

    for (size_t i = 0; i < MAX_SPLITS && end - name > 2 && memcmp(end - 2, ".0", 2) == 0; i++) {
        const char *key = regrouping->key.bytes + 1;
        end -= 2;
        hash_table_put(&regrouping->lists, name_intern((struct text){key, (size_t)(end - key)}), 1);
    }
}

/* A branch that is a leaf on the other side is taken for a leaf too. */
static void collect_leaves(struct regrouping *regrouping, const sercat_node *branch,
                           const struct regrouping *other)
{
    size_t nbytes = regrouping->key.nbytes;

    for (struct cursor cursor = cursor_start(branch); cursor_next(&cursor);) {
        name_id key = extend_key(regrouping, nbytes, name_of_child(&cursor));
        if ((is_branch(cursor.item) || is_split(cursor.item, key, other)) &&
            hash_table_get(&other->by_key, key) == 0) {
            collect_leaves(regrouping, cursor.item, other);
            continue;
        }
        note_lists(regrouping, nbytes);
        regrouping->leaves = memory_reserve(regrouping->leaves, &regrouping->capacity,
                                            regrouping->nleaves + 1, sizeof(struct leaf));
        regrouping->leaves[regrouping->nleaves++] =
            (struct leaf){node_lasting(regrouping->context, cursor.item), key, false};
        if (hash_table_get(&regrouping->by_key, key) == 0)
            hash_table_put(&regrouping->by_key, key, regrouping->nleaves);
    }
}

/* ---- The rebuilt view ---- */

/* Its place among the parent's children is filled by finish_branches(). */
static struct branch *add_branch(struct regrouping *regrouping, struct branch *parent, name_id name,
                                 name_id key)
{
    struct branch *branch = sercat_allocate(regrouping->context, sizeof *branch);

    *branch = (struct branch){.children.context = regrouping->context,
                              .parent = parent,
                              .index = parent->children.nnodes,
                              .made_before = regrouping->last_made};
    collection_add(&parent->children, name, node_null());
    hash_table_put(&regrouping->branches, key, (size_t)branch);
    regrouping->last_made = branch;
    return branch;
}

/* Makes a branch like the model, of the leaves that have its keys. */
static void rebuild(struct regrouping *regrouping, struct branch *branch, const sercat_node *model)
{
    size_t nbytes = regrouping->key.nbytes;

    branch->is_list = node_kind(model) == SERCAT_LIST;
    branch->separator = separator_in(model);
    for (struct cursor cursor = cursor_start(model); cursor_next(&cursor);) {
        name_id name = name_of_child(&cursor);
        name_id key = extend_key(regrouping, nbytes, name);
        size_t number = hash_table_get(&regrouping->by_key, key);
        if (number > 0 && !regrouping->leaves[number - 1].is_taken) {
            regrouping->leaves[number - 1].is_taken = true;
            collection_add(&branch->children, name, regrouping->leaves[number - 1].value);
        } else if (is_branch(cursor.item) || is_split(cursor.item, key, regrouping)) {
            rebuild(regrouping, add_branch(regrouping, branch, name, key), cursor.item);
        }
    }
}

/* Puts a leaf that the new view lacks where it would be there, so that paths find it. */
static void add_removed(struct regrouping *regrouping, struct branch *branch,
                        const struct leaf *leaf)
{
    struct name_buffer scratch;
    struct text text = name_text(leaf->key, &scratch);
    char *key = arena_copy(&regrouping->context->arena, text.bytes, text.nbytes);
    char *name = key;
    size_t nsplits = 0;

    for (char *dot = key; (dot = strchr(dot, '.')) && nsplits++ < MAX_SPLITS; dot++) {
        name_id prefix = name_intern((struct text){key, (size_t)(dot - key)});
        struct branch *inner = (struct branch *)hash_table_get(&regrouping->branches, prefix);
        if (!inner && branch->separator)
            continue;
        branch = inner ? inner
                       : add_branch(regrouping, branch,
                                    name_intern((struct text){name, (size_t)(dot - name)}), prefix);
        name = dot + 1;
    }
    if (branch->separator)
        replace_separators(name, branch->separator);
    collection_add(&branch->children,
                   name_intern((struct text){name, text.nbytes - (size_t)(name - key)}),
                   leaf->value);
}

/* A list whose numbers have a gap stays a record. */
static sercat_node node_of(const struct branch *branch)
{
    const struct collection *children = &branch->children;
    bool is_list = branch->is_list;

    for (size_t i = 0; is_list && i < children->nnodes; i++)
        is_list = node_name(&children->nodes[i]) == name_of_index(i);
    for (size_t i = 0; is_list && i < children->nnodes; i++)
        node_set_name(&children->nodes[i], NAME_NONE);
    return is_list ? collection_list(children) : collection_record(children);
}

/* Children were made after their parents, so they are finished first. */
static void finish_branches(const struct regrouping *regrouping)
{
    for (const struct branch *branch = regrouping->last_made; branch;
         branch = branch->made_before) {
        sercat_node *place = &branch->parent->children.nodes[branch->index];
        name_id name = node_name(place);
        *place = node_of(branch);
        node_set_name(place, name);
    }
}

static int by_key(const void *left, const void *right)
{
    return strverscmp(NAME_STRING(((const struct leaf *)left)->key),
                      NAME_STRING(((const struct leaf *)right)->key));
}

static void free_regrouping(struct regrouping *regrouping)
{
    free(regrouping->leaves);
    buffer_free(&regrouping->key);
    hash_table_free(&regrouping->by_key);
    hash_table_free(&regrouping->branches);
    hash_table_free(&regrouping->lists);
}

static sercat_node regroup(sercat_context *context, const sercat_node *old_view,
                           const sercat_node *new_view)
{
    struct regrouping regrouping = {.context = context};
    struct regrouping model = regrouping;
    struct branch root = {.children.context = context};

    collect_leaves(&model, new_view, &regrouping);
    collect_leaves(&regrouping, old_view, &model);
    free_regrouping(&model);
    buffer_clear(&regrouping.key);
    rebuild(&regrouping, &root, new_view);
    qsort(regrouping.leaves, regrouping.nleaves, sizeof *regrouping.leaves, by_key);
    for (size_t i = 0; i < regrouping.nleaves; i++) {
        if (!regrouping.leaves[i].is_taken)
            add_removed(&regrouping, &root, &regrouping.leaves[i]);
    }
    finish_branches(&regrouping);
    free_regrouping(&regrouping);
    return node_of(&root);
}

static bool has_names(const sercat_node *view)
{
    return node_kind(view) == SERCAT_RECORD && is_branch(view) && !pairing_lacks_names(view);
}

static bool has_joined_names(const struct archive *archive)
{
    return archive->encoding->operations->separator && separator_in(archive->view);
}

const sercat_node *joined_names_align(const struct archive *old_archive,
                                      const struct archive *new_archive)
{
    if (old_archive->encoding == new_archive->encoding || !has_names(old_archive->view) ||
        !has_names(new_archive->view) ||
        (!has_joined_names(old_archive) && !has_joined_names(new_archive)))
        return old_archive->view;
    sercat_node root = regroup(old_archive->context, old_archive->view, new_archive->view);
    return node_keep(old_archive->context, &root);
}
