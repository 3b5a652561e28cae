/* Grouping entries, each of which has its whole guard, into the branches of ifs and switches. */
#include "clang_plugin.h"

const struct guard *branches_guard(const struct entry *entry, size_t depth)
{
    return guard_length(entry->guard) > depth ? guard_cut(entry->guard, depth + 1) : NULL;
}

/* Where the run of entries ends that, from the first on, stand under a condition. */
static size_t end_of_branch(struct entries entries, size_t first, size_t depth,
                            const struct term *condition)
{
    while (first < entries.count && branches_guard(entries.items[first], depth) &&
           term_equal(branches_guard(entries.items[first], depth)->condition, condition))
        first++;
    return first;
}

static bool is_case(const struct guard *guard)
{
    return guard && term_is_operation(guard->condition, "==") &&
           guard->condition->b->kind == TERM_INTEGER;
}

/* Where the run of branches ends that compare one term with a different constant each. */
static size_t end_of_switch(struct entries entries, size_t depth, size_t *ncases)
{
    size_t end = 0;

    for (*ncases = 0; end < entries.count && is_case(branches_guard(entries.items[end], depth));
         ++*ncases) {
        const struct term *condition = branches_guard(entries.items[end], depth)->condition;

        for (size_t i = 0; i < end; i++) {
            const struct term *earlier = branches_guard(entries.items[i], depth)->condition;
            if (!term_equal(earlier->a, condition->a) || term_equal(earlier->b, condition->b))
                return end;
        }
        end = end_of_branch(entries, end, depth, condition);
    }
    return end;
}

struct branches branches_find(sercat_context *context, struct entries entries, size_t depth)
{
    const struct term *condition = branches_guard(entries.items[0], depth)->condition;
    size_t ncases;
    size_t end = end_of_switch(entries, depth, &ncases);

    if (ncases < 2)
        end = end_of_branch(entries, end_of_branch(entries, 0, depth, condition), depth,
                            term_not(context, condition));
    return (struct branches){{entries.items, end}, depth, ncases >= 2};
}

struct entries branches_take(struct branches *branches)
{
    struct entries *rest = &branches->rest;
    const struct guard *guard = branches_guard(rest->items[0], branches->depth);
    struct entries branch = {rest->items,
                             end_of_branch(*rest, 0, branches->depth, guard->condition)};

    *rest = entries_after(*rest, branch.count);
    return branch;
}

static bool has(struct entries entries, const struct entry *entry)
{
    for (size_t i = 0; i < entries.count; i++) {
        if (entries.items[i] == entry)
            return true;
    }
    return false;
}

bool branches_separate(sercat_context *context, struct entries entries, size_t depth,
                       const struct entry *entry, const struct entry *other)
{
    while (entries.count > 0) {
        struct branches branches = {{entries.items, 1}, depth, false};
        bool is_conditional = branches_guard(entries.items[0], depth);

        if (is_conditional)
            branches = branches_find(context, entries, depth);
        entries = entries_after(entries, branches.rest.count);
        if (!is_conditional || !has(branches.rest, entry) || !has(branches.rest, other))
            continue;
        while (branches.rest.count > 0) {
            struct entries branch = branches_take(&branches);

            if (has(branch, entry))
                return !has(branch, other) ||
                       branches_separate(context, branch, depth + 1, entry, other);
        }
    }
    return false;
}
