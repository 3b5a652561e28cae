/*
 * A load function need not repeat the names that the save function gives, since a text archive is
 * read in order without them. If the source suggests that, the save functions are analysed too.
 */
#include "clang_plugin.h"

static bool has_unnamed(struct entries entries)
{
    for (size_t i = 0; i < entries.count; i++) {
        const struct entry *entry = entries.items[i];

        if ((entry->kind <= ENTRY_BASE && !entry->name && !entry->has_size_tag) ||
            has_unnamed(entry->body))
            return true;
    }
    return false;
}

/* Whether a class or a namespace has a save function with a string in it. */
static bool saves_string(sercat_context *context, CXCursor scope)
{
    struct cursors members = cursor_children(context, scope);

    for (size_t i = 0; i < members.count; i++) {
        CXCursor member = members.items[i];

        if (text_among(cursor_name(context, member), "save serialize") &&
            cursor_find(context, clang_getCursorDefinition(member), CXCursor_StringLiteral).count >
                0)
            return true;
    }
    return false;
}

bool saved_names_may_differ(sercat_context *context, const struct definition *definition,
                            CXCursor function)
{
    CXCursor owner = clang_getCursorSemanticParent(function);

    if (text_is(cursor_name(context, function), "serialize") || !has_unnamed(definition->entries))
        return false;
    return saves_string(context, type_pattern(context, definition->type)) ||
           saves_string(context, function.kind == CXCursor_CXXMethod
                                     ? type_pattern(context, type_of(owner))
                                     : owner);
}

/* The entries that a class has at a version, in one of the two analyses. */
static struct entries find_current(sercat_context *context, struct entries entries,
                                   long long version)
{
    struct entries current = {0};

    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = entries.items[i];
        const struct term *is_saved =
            term_at_version(context, guard_term(context, entry->guard, 0), version);

        if (entry->kind <= ENTRY_LOOP && !term_is(is_saved, 0))
            entries_adopt(context, &current, entry, entry->loop);
    }
    return current;
}

static bool is_same_type(sercat_context *context, const struct shape *loaded,
                         const struct shape *saved)
{
    if (!loaded || !saved)
        return loaded == saved;
    if (loaded->kind == SHAPE_NUMBER && saved->kind == SHAPE_NUMBER)
        return clang_Type_getSizeOf(loaded->type) == clang_Type_getSizeOf(saved->type);
    return text_is(loaded->text, saved->text) ||
           text_is(type_spelling(context, loaded->type), type_spelling(context, saved->type));
}

/* The two functions may have their branches in different orders, which the fields then show. */
static bool is_same_member(sercat_context *context, const struct entry *loaded,
                           const struct entry *saved)
{
    const struct place *field = entry_field(loaded);

    if (loaded->guard && field && saved->place && field->kind == PLACE_FIELD &&
        saved->place->kind == PLACE_FIELD && !text_is(field->name, saved->place->name))
        return false;
    return loaded->kind == saved->kind && !loaded->count == !saved->count &&
           is_same_type(context, loaded->shape, saved->shape);
}

/* Each loaded member is paired with the first saved one that is left and fits it. */
static void take_names(sercat_context *context, struct entries loaded, struct entries saved,
                       long long version)
{
    loaded = find_current(context, loaded, version);
    saved = find_current(context, saved, version);
    for (size_t i = 0; loaded.count == saved.count && i < loaded.count; i++) {
        struct entry *entry = loaded.items[i];
        size_t j = 0;

        while (j < saved.count &&
               !(saved.items[j] && is_same_member(context, entry, saved.items[j])))
            j++;
        if (j == saved.count)
            return;
        entry->name = entry->name ? entry->name : saved.items[j]->name;
        take_names(context, entry->body, saved.items[j]->body, version);
        saved.items[j] = NULL;
    }
}

void saved_names_take(struct analysis *loading, const struct analysis *saving)
{
    sercat_context *context = loading->context;

    for (struct definition *each = loading->definitions; each; each = each->next) {
        const char *type = type_spelling(context, each->type);

        for (const struct definition *twin = saving->definitions; twin; twin = twin->next) {
            if (twin->is_started && text_is(type_spelling(context, twin->type), type))
                take_names(context, each->entries, twin->entries, each->version);
        }
    }
}
