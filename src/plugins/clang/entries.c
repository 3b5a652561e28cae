#include "clang_plugin.h"

struct entry *entries_add(sercat_context *context, struct entries *entries, struct entry entry)
{
    struct entry *added = keep_copy(context, &entry, sizeof entry);

    entries_adopt(context, entries, added, entry.loop);
    return added;
}

void entries_adopt(sercat_context *context, struct entries *entries, struct entry *entry,
                   const struct entry *loop)
{
    entry->loop = loop;
    entries->items = array_grow(context, entries->items, entries->count, sizeof(void *));
    entries->items[entries->count++] = entry;
}

struct entries entries_after(struct entries entries, size_t nskipped)
{
    return (struct entries){entries.items + nskipped, entries.count - nskipped};
}

bool entries_read(struct entries entries, size_t first)
{
    for (size_t i = first; i < entries.count; i++) {
        if (entries.items[i]->kind != ENTRY_WHILE && entries.items[i]->kind != ENTRY_REQUIRE)
            return true;
    }
    return false;
}

bool entries_use(struct entries entries, const struct term *term)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];
        bool is_used = term_has(entry->count, term) || term_has(entry->term, term) ||
                       entries_use(entry->body, term);

        for (const struct guard *guard = entry->guard; guard; guard = guard->outer)
            is_used = is_used || term_has(guard->condition, term);
        for (size_t j = 0; entry->arguments && j < entry->shape->definition->nparameters; j++)
            is_used = is_used || term_has(entry->arguments[j], term);
        if (is_used)
            return true;
    }
    return false;
}
