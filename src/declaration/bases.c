/*
 * Which bases the view merges into their derived class. It does so only where the way back is
 * certain: every member of the base has a name, and the derived class has none of those names.
 */
#include "declaration/parser.h"

/* These bound the work on a long chain of bases, and on many diamonds in a row. */
#define MAX_MERGED_DEPTH 100
#define MAX_MERGED_NNAMES 10000

struct merging {
    const struct parser *parser;
    struct shown_names *shown;
    struct hash_table positions; /* from a name to its position in shown, plus one */
};

static void add_name(struct merging *merging, struct shown_name name)
{
    struct shown_names *shown = merging->shown;

    if (hash_table_get(&merging->positions, name.name))
        return;
    shown->items = parser_grow(merging->parser, shown->items, shown->nitems, sizeof name);
    shown->items[shown->nitems++] = name;
    hash_table_put(&merging->positions, name.name, shown->nitems);
}

static struct shown_name inherit(const struct declared_member *base, size_t position)
{
    struct shown_name name = base->type->shown->items[position];

    if (!name.owner && base->is_virtual)
        name.owner = base->type;
    return name;
}

/* A name that comes twice from one virtual base is saved only once. */
static bool has_clash(const struct merging *merging, const struct declared_member *base)
{
    for (size_t i = 0; i < base->type->shown->nitems; i++) {
        struct shown_name name = inherit(base, i);
        size_t found = hash_table_get(&merging->positions, name.name);
        if (found && (!name.owner || merging->shown->items[found - 1].owner != name.owner))
            return true;
    }
    return false;
}

static void list_names(const struct parser *parser, struct type *record, size_t depth);

static void merge_base(struct merging *merging, struct declared_member *base, size_t depth)
{
    if (base->type->kind != TYPE_RECORD || base->loop > 0 || depth >= MAX_MERGED_DEPTH)
        return;
    list_names(merging->parser, base->type, depth + 1);
    const struct shown_names *inherited = base->type->shown;
    base->is_merged = inherited->can_merge && inherited->depth < MAX_MERGED_DEPTH &&
                      merging->shown->nitems + inherited->nitems <= MAX_MERGED_NNAMES &&
                      !has_clash(merging, base);
    for (size_t i = 0; base->is_merged && i < inherited->nitems; i++)
        add_name(merging, inherit(base, i));
    if (base->is_merged && merging->shown->depth <= inherited->depth)
        merging->shown->depth = inherited->depth + 1;
}

static bool keeps_label(const struct declared_member *member)
{
    return member->is_base && !member->is_merged && member->loop == 0;
}

/* can_merge is false until the end, so a class that is its own base is not merged. */
static void list_names(const struct parser *parser, struct type *record, size_t depth)
{
    struct merging merging = {.parser = parser};
    bool can_merge = record->nviews == 0;
    bool label_clashes = false;

    if (record->shown)
        return;
    record->shown = merging.shown = sercat_allocate(parser->context, sizeof *record->shown);
    for (size_t i = 0; i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        can_merge &= !name_is_numbered(member->label);
        if (member->loop == 0 && !member->is_base)
            add_name(&merging, (struct shown_name){.name = member->label});
    }
    for (size_t i = 0; record->nviews == 0 && i < record->nmembers; i++) {
        if (record->members[i].is_base)
            merge_base(&merging, &record->members[i], depth);
    }
    for (size_t i = 0; i < record->nmembers; i++)
        label_clashes |= keeps_label(&record->members[i]) &&
                         hash_table_get(&merging.positions, record->members[i].label);
    for (size_t i = 0; i < record->nmembers; i++) {
        record->members[i].is_merged &= !label_clashes;
        if (keeps_label(&record->members[i]))
            add_name(&merging, (struct shown_name){.name = record->members[i].label});
    }
    record->shown->can_merge = can_merge;
    hash_table_free(&merging.positions);
}

void bases_merge(const struct parser *parser, struct type *record)
{
    for (size_t i = 0; i < record->nmembers; i++) {
        if (record->members[i].is_base)
            list_names(parser, record, 0);
    }
}
