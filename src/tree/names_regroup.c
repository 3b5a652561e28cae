/* Nesting joined names, by their words alone or as a model has them. */
#include "base/hash_table.h"
#include "tree/collection.h"
#include "tree/names.h"
#include "tree/pieces.h"

/* The rest of a name with more separators than this stays joined. */
#define MAX_SPLITS 100

/* ---- Nesting ---- */

/* Makes a record a list if its members are called 0, 1 and so on, in any order. */
static void make_list_if_numbered(sercat_context *context, sercat_node *record)
{
    size_t nitems = node_length(record);
    sercat_node *items = sercat_allocate(context, nitems * sizeof *items);

    for (sercat_node *member = NULL; node_next_part(record, &member);) {
        uint64_t index;
        if (!names_read_index(NAME_TEXT(node_name(member)), &index) || index >= nitems ||
            node_name(&items[index]) != NAME_NONE)
            return;
        items[index] = *member;
    }
    for (size_t i = 0; i < nitems; i++)
        node_set_name(&items[i], NAME_NONE);
    node_replace(record, node_container(SERCAT_LIST, items, nitems));
}

/* The children of a list or record that is being made. Some are groups, which fill up meanwhile. */
struct level {
    struct collection children;
    struct pointer_table groups; /* from a name to its struct group */
};

struct group {
    size_t position; /* among the level's children */
    struct collection members;
};

/* A new group takes the next place among the children. */
static struct group *group_named(struct level *level, name_id name)
{
    sercat_context *context = level->children.context;
    void **slot = pointer_table_slot(&level->groups, name);

    if (!*slot) {
        struct group *group = sercat_allocate(context, sizeof *group);
        *group = (struct group){level->children.nnodes, {.context = context}};
        collection_add(&level->children, name, node_null());
        *slot = group;
    }
    return *slot;
}

/* If depth is MAX_SPLITS, the groups stay as they are gathered. splits may be NULL. */
static sercat_node nest(sercat_context *context, const sercat_node *record, const char *separators,
                        bool (*splits)(const sercat_node *member), size_t depth)
{
    struct level level = {.children.context = context};
    struct hash_table taken = {0};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);)
        hash_table_put(&taken, cursor.label, 1);
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct text name = NAME_TEXT(cursor.label);
        struct text word = names_first_word(name, separators);
        if (word.nbytes == 0 || word.nbytes + 1 >= name.nbytes ||
            (splits && !splits(cursor.item)) || hash_table_get(&taken, name_intern(word)))
            collection_add(&level.children, cursor.label, *cursor.item);
        else
            collection_add(&group_named(&level, name_intern(word))->members,
                           name_intern(text_skip(name, word.nbytes + 1)), *cursor.item);
    }
    for (size_t i = 0; i < level.groups.nvalues; i++) {
        const struct group *group = level.groups.values[i];
        sercat_node *child = &level.children.nodes[group->position];
        node_replace(child, collection_record(&group->members));
        node_mark(child, node_flags(record) & NODE_GROUP);
        if (depth == MAX_SPLITS)
            continue;
        *child = nest(context, child, separators, splits, depth + 1);
        make_list_if_numbered(context, child);
    }
    hash_table_free(&taken);
    pointer_table_free(&level.groups);
    return collection_like(&level.children, record, SERCAT_RECORD);
}

sercat_node names_nest(sercat_context *context, const sercat_node *record, const char *separators)
{
    return nest(context, record, separators, NULL, 0);
}

sercat_node names_group(sercat_context *context, const sercat_node *record, const char *separators,
                        bool (*splits)(const sercat_node *member))
{
    return nest(context, record, separators, splits, MAX_SPLITS);
}

/* ---- Following a model ---- */

struct regrouping {
    struct level level;
    struct collection model;    /* its children, named by their words */
    struct hash_table by_name;  /* to one more than an index in model */
    struct hash_table by_key;   /* likewise */
    struct hash_table prefixes; /* the keys that those of the model's children begin with */
    char separator;             /* of the model's names, or NUL */
    bool model_has_branch;
    bool needs_same_name; /* between two records without joined names, value0 is not 0 */
    struct buffer name;
};

static void index_model(struct regrouping *regrouping, const sercat_node *model)
{
    for (struct cursor cursor = cursor_start(model); cursor_next(&cursor);) {
        name_id label = names_label(cursor.label, cursor.index);
        struct text name = NAME_TEXT(label);
        struct text prefix = {0};

        collection_add(&regrouping->model, label, *cursor.item);
        hash_table_put(&regrouping->by_name, label, regrouping->model.nnodes);
        hash_table_put(&regrouping->by_key, names_key(name), regrouping->model.nnodes);
        regrouping->model_has_branch |= names_is_branch(cursor.item);
        for (size_t i = 0; i < MAX_SPLITS && names_next_prefix(name, &prefix); i++)
            hash_table_put(&regrouping->prefixes, names_key(prefix), 1);
    }
}

/* The model's child with the words of a name, or NULL. */
static const sercat_node *counterpart_of(const struct regrouping *regrouping, struct text name)
{
    size_t number = hash_table_get(&regrouping->by_name, name_intern(name));

    if (number == 0 && !regrouping->needs_same_name)
        number = hash_table_get(&regrouping->by_key, names_key(name));
    return number > 0 ? &regrouping->model.nodes[number - 1] : NULL;
}

/* Puts a value into the group for the model's child that its name leads into. False if none. */
static bool add_to_group(struct regrouping *regrouping, struct text name, const sercat_node *value)
{
    struct text prefix = {0};
    uint64_t index;

    for (size_t i = 0; i < MAX_SPLITS && names_next_prefix(name, &prefix); i++) {
        const sercat_node *parent = counterpart_of(regrouping, prefix);
        struct text rest = text_skip(name, prefix.nbytes + 1);
        if (parent && names_can_split(parent) && rest.nbytes > 0 &&
            (node_kind(parent) == SERCAT_RECORD || names_index_after(name, prefix, &index))) {
            collection_add(&group_named(&regrouping->level, node_name(parent))->members,
                           name_intern(rest), *value);
            return true;
        }
    }
    return false;
}

/* Whether the model has a value's children under names of their own. */
static bool is_split_in_model(const struct regrouping *regrouping, struct text name,
                              const sercat_node *value)
{
    if (!names_can_split(value) || node_count(value) == 0 ||
        !hash_table_get(&regrouping->prefixes, names_key(name)))
        return false;
    if (node_kind(value) == SERCAT_RECORD || names_is_branch(value))
        return true;
    name_id first =
        names_key(text_of(context_printf(regrouping->model.context, "%s.0", name.bytes)));
    return hash_table_get(&regrouping->by_key, first) ||
           hash_table_get(&regrouping->prefixes, first);
}

static void place_children(struct regrouping *regrouping, const sercat_node *node)
{
    struct buffer *joined = &regrouping->name;
    size_t nbytes = joined->nbytes;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        names_append_word(joined, nbytes, '.', &cursor);
        struct text name = names_joined_text(joined);
        const sercat_node *counterpart = counterpart_of(regrouping, name);

        if ((!counterpart || names_is_branch(counterpart)) &&
            is_split_in_model(regrouping, name, cursor.item)) {
            place_children(regrouping, cursor.item);
        } else if (counterpart) {
            collection_add(&regrouping->level.children, node_name(counterpart), *cursor.item);
        } else if (!add_to_group(regrouping, name, cursor.item)) {
            for (size_t i = 0; regrouping->separator && i < joined->nbytes; i++) {
                if (names_is_separator(joined->bytes[i]))
                    joined->bytes[i] = regrouping->separator;
            }
            collection_add(&regrouping->level.children, name_intern(name), *cursor.item);
        }
    }
}

/* Where a value and a group have one name, as "a" and "a.b" give, the group takes its children. */
static void merge_into_groups(struct level *level)
{
    size_t nkept = 0;

    for (size_t i = 0; i < level->children.nnodes; i++) {
        sercat_node child = level->children.nodes[i];
        struct group *group = pointer_table_get(&level->groups, node_name(&child));

        if (group && names_can_split(&child)) {
            struct collection members = {.context = level->children.context};
            for (struct cursor cursor = cursor_start(&child); cursor_next(&cursor);)
                collection_add(&members, names_label(cursor.label, cursor.index), *cursor.item);
            for (size_t j = 0; j < group->members.nnodes; j++)
                collection_add(&members, node_name(&group->members.nodes[j]),
                               group->members.nodes[j]);
            group->members = members;
            continue;
        }
        if (group && group->position == i)
            group->position = nkept;
        level->children.nodes[nkept++] = child;
    }
    level->children.nnodes = nkept;
}

static sercat_node regroup(sercat_context *context, const sercat_node *node,
                           const sercat_node *model, bool is_deep);

/* Fills in the groups. If is_deep, each child then follows its own counterpart. */
static void finish_children(struct regrouping *regrouping, bool is_deep)
{
    struct level *level = &regrouping->level;
    sercat_context *context = level->children.context;

    merge_into_groups(level);
    for (size_t i = 0; i < level->children.nnodes; i++) {
        sercat_node *child = &level->children.nodes[i];
        const struct group *group = pointer_table_get(&level->groups, node_name(child));
        size_t number = hash_table_get(&regrouping->by_name, node_name(child));
        const sercat_node *model = number > 0 ? &regrouping->model.nodes[number - 1] : NULL;

        if (model && group && group->position == i) {
            *child = collection_record(&group->members);
            node_set_name(child, node_name(model));
            if (is_deep) {
                *child = collection_like(&group->members, model, SERCAT_RECORD);
                *child = regroup(context, child, model, true);
            }
        } else if (model && is_deep) {
            names_align(context, child, model);
        }
    }
}

static sercat_node regroup(sercat_context *context, const sercat_node *node,
                           const sercat_node *model, bool is_deep)
{
    struct regrouping regrouping = {.level.children.context = context,
                                    .model.context = context,
                                    .separator = names_separator_in(model)};

    regrouping.needs_same_name = is_deep && node_kind(model) == SERCAT_RECORD &&
                                 !regrouping.separator && !names_separator_in(node);
    index_model(&regrouping, model);
    place_children(&regrouping, node);
    finish_children(&regrouping, is_deep);

    sercat_node result = collection_like(&regrouping.level.children, node, SERCAT_RECORD);
    if (is_deep && !regrouping.separator && regrouping.model_has_branch)
        result = names_nest(context, &result, NAMES_SEPARATORS);
    if (node_kind(model) == SERCAT_LIST)
        make_list_if_numbered(context, &result);
    hash_table_free(&regrouping.by_name);
    hash_table_free(&regrouping.by_key);
    hash_table_free(&regrouping.prefixes);
    pointer_table_free(&regrouping.level.groups);
    buffer_free(&regrouping.name);
    return result;
}

sercat_node names_regroup(sercat_context *context, const sercat_node *node,
                          const sercat_node *model)
{
    return regroup(context, node, model, false);
}

static bool have_same_labels(const sercat_node *node, const sercat_node *model)
{
    struct cursor other = cursor_start(model);

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!cursor_next(&other) || cursor.label != other.label)
            return false;
    }
    return !cursor_next(&other);
}

static bool has_names(const sercat_node *node)
{
    struct cursor first = cursor_start(node);

    return node_kind(node) == SERCAT_RECORD && cursor_next(&first) &&
           node_name(first.item) != NAME_NONE;
}

/* Aligns the children that are at the same positions. They are copied only if one changes. */
static bool align_in_step(sercat_context *context, sercat_node *node, const sercat_node *model)
{
    struct collection children = {.context = context};
    struct cursor other = cursor_start(model);

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor) && cursor_next(&other);) {
        sercat_node child = *cursor.item;
        if (!names_align(context, &child, other.item))
            continue;
        if (children.nnodes == 0)
            collection_add_all(&children, node);
        node_replace(&children.nodes[cursor.index], child);
    }
    if (children.nnodes > 0)
        *node = collection_like(&children, node, node_kind(node));
    return children.nnodes > 0;
}

bool names_align(sercat_context *context, sercat_node *node, const sercat_node *model)
{
    if (!names_can_split(node) || !names_can_split(model))
        return false;
    bool is_joined = names_separator_in(node) || names_separator_in(model);
    if ((is_joined || (has_names(node) && has_names(model))) && !have_same_labels(node, model)) {
        *node = regroup(context, node, model, true);
        return true;
    }
    return node_kind(node) == node_kind(model) && node_has_nodes(node) && node_has_nodes(model) &&
           !list_is_typed(node) && !list_is_typed(model) && align_in_step(context, node, model);
}
