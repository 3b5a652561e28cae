/* How well the joined names of two views pair, and which --rename would do better. */
#include "base/hash_table.h"
#include "tree/collection.h"
#include "tree/names.h"
#include "tree/rename.h"

#include <sys/param.h>

#define MAX_NAMES 100000
#define MAX_PREFIX_NWORDS 4

/* The joined names of a view's values. */
struct name_list {
    struct collection names; /* nulls that have them */
    struct hash_table keys;
};

static enum names_verdict add_name(const sercat_node *value, struct text name,
                                   const struct path *path, void *state)
{
    struct name_list *list = state;

    (void)path;
    if (name.bytes[0] == '$')
        return NAMES_NEXT;
    if (names_is_branch(value))
        return NAMES_ENTER;
    collection_add(&list->names, name_intern(name), node_null());
    hash_table_put(&list->keys, names_key(name), 1);
    return list->names.nnodes < MAX_NAMES ? NAMES_NEXT : NAMES_STOP;
}

static struct name_list list_names(sercat_context *context, const sercat_node *view)
{
    struct name_list list = {.names.context = context};

    if (names_is_branch(view))
        names_walk(view, '.', add_name, &list);
    return list;
}

size_t rename_count_pairs(sercat_context *context, const sercat_node *old_view,
                          const sercat_node *new_view)
{
    struct name_list old_names = list_names(context, old_view);
    struct name_list new_names = list_names(context, new_view);
    size_t npairs = 0;

    for (size_t i = 0; i < old_names.names.nnodes; i++)
        npairs += hash_table_get(&new_names.keys,
                                 names_key(NAME_TEXT(node_name(&old_names.names.nodes[i]))));
    hash_table_free(&old_names.keys);
    hash_table_free(&new_names.keys);
    return npairs;
}

/* Moves *nbytes, the length of a prefix, past one more word. False if that would leave none. */
static bool grow_prefix(struct text name, size_t *nbytes)
{
    *nbytes += strcspn(name.bytes + *nbytes, NAMES_SEPARATORS) + 1;
    return *nbytes < name.nbytes;
}

/* From the key of each ending of a name that the other view lacks to the prefix before it. */
static struct hash_table index_endings(const struct name_list *list, const struct name_list *other)
{
    struct hash_table prefixes = {0};

    for (size_t i = 0; i < list->names.nnodes; i++) {
        struct text name = NAME_TEXT(node_name(&list->names.nodes[i]));
        size_t nbytes = 0;
        bool goes_on = !hash_table_get(&other->keys, names_key(name));

        for (size_t nwords = 0; goes_on && nwords <= MAX_PREFIX_NWORDS; nwords++) {
            hash_table_put(&prefixes, names_key(text_skip(name, nbytes)),
                           name_intern((struct text){name.bytes, nbytes}));
            goes_on = grow_prefix(name, &nbytes);
        }
    }
    return prefixes;
}

/* The old and the new prefix, in one number, by which a name's longest ending pairs; or 0. */
static uint64_t prefixes_for(struct text name, const struct hash_table *new_prefixes)
{
    size_t nbytes = 0;

    for (size_t nwords = 0; nwords <= MAX_PREFIX_NWORDS; nwords++) {
        size_t prefix = hash_table_get(new_prefixes, names_key(text_skip(name, nbytes)));
        if (prefix != NAME_NONE)
            return (uint64_t)name_intern((struct text){name.bytes, nbytes}) << 32 | prefix;
        if (!grow_prefix(name, &nbytes))
            break;
    }
    return 0;
}

/* A rule that takes a prefix away is preferred, since it leaves the other side as it is. */
static const char *format_rule(sercat_context *context, uint64_t prefixes)
{
    const char *from = NAME_STRING((name_id)(prefixes >> 32));
    const char *to = NAME_STRING((name_id)prefixes);

    if (strpbrk(from, "*='") || strpbrk(to, "*='"))
        return NULL;
    return *from ? context_printf(context, "%s*=%s*", from, to)
                 : context_printf(context, "%s*=*", to);
}

const char *rename_suggest(sercat_context *context, const sercat_node *old_view,
                           const sercat_node *new_view)
{
    struct name_list old_names = list_names(context, old_view);
    struct name_list new_names = list_names(context, new_view);
    struct hash_table new_prefixes = index_endings(&new_names, &old_names);
    struct hash_table votes = {0};
    size_t most = MIN(old_names.names.nnodes, new_names.names.nnodes) / 2;
    uint64_t best = 0;

    for (size_t i = 0; i < old_names.names.nnodes; i++) {
        struct text name = NAME_TEXT(node_name(&old_names.names.nodes[i]));
        uint64_t prefixes = prefixes_for(name, &new_prefixes);
        if (!prefixes || hash_table_get(&new_names.keys, names_key(name)))
            continue;
        size_t nvotes = hash_table_get(&votes, prefixes) + 1;
        hash_table_put(&votes, prefixes, nvotes);
        if (nvotes > most) {
            most = nvotes;
            best = prefixes;
        }
    }
    hash_table_free(&old_names.keys);
    hash_table_free(&new_names.keys);
    hash_table_free(&new_prefixes);
    hash_table_free(&votes);
    return best ? format_rule(context, best) : NULL;
}
