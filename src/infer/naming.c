#include "declaration/declaration.h"
#include "infer/model.h"

#include <ctype.h>

/* Names that are made of other names stop growing here. */
#define MAX_NAME_NBYTES 40

static bool is_word_byte(char byte)
{
    return (unsigned char)byte < 0x80 && isalnum((unsigned char)byte);
}

/* "geo::unit_box<float>" gives "UnitBoxFloat", or without its arguments "UnitBox". */
static void append_words(struct buffer *name, struct text text, bool with_arguments)
{
    size_t scope_start = name->nbytes;
    size_t depth = 0;

    for (size_t i = 0; i < text.nbytes; i++) {
        char byte = text.bytes[i];
        depth += byte == '<';
        depth -= byte == '>' && depth > 0;
        if (depth > 0 && !with_arguments)
            continue;
        if (byte == ':' && name->bytes) {
            name->nbytes = scope_start;
            name->bytes[scope_start] = '\0';
        } else if (byte == '<' || byte == ',') {
            scope_start = name->nbytes;
        } else if (is_word_byte(byte) && name->nbytes < MAX_NAME_NBYTES) {
            bool starts_word = i == 0 || !is_word_byte(text.bytes[i - 1]);
            buffer_printf(name, "%c", starts_word ? toupper(byte) : byte);
        }
    }
}

static void make_singular(struct buffer *name)
{
    static const char *const endings[][2] = {
        {"ies", "y"},   {"sses", "ss"},   {"xes", "x"}, {"ches", "ch"},
        {"shes", "sh"}, {"ss", "ssItem"}, {"s", ""},
    };

    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        struct text stem = text_of(name->bytes);
        if (text_take_suffix(&stem, endings[i][0]) && stem.nbytes > 0) {
            name->nbytes = stem.nbytes;
            name->bytes[stem.nbytes] = '\0';
            buffer_append_string(name, endings[i][1]);
            return;
        }
    }
    buffer_append_string(name, "Item");
}

static void name_by_site(struct buffer *name, const struct first_use *site)
{
    struct text member = NAME_TEXT(site->member);

    if (text_starts_with(member, "m_"))
        member = text_skip(member, 2);
    append_words(name, member, true);
    if (name->nbytes > 0) {
        if (site->is_item)
            make_singular(name);
        return;
    }
    /* A base class is most often the first member, and has no name. */
    const char *role = site->position == 0 ? "Base" : "Part";
    if (!site->owner)
        role = "Object";
    if (site->owner && strlen(site->owner) < MAX_NAME_NBYTES) {
        /* The base of a base gets a number rather than a longer name. */
        const char *suffix = strstr(site->owner + 1, role);
        buffer_append(name, site->owner,
                      suffix ? (size_t)(suffix - site->owner) : strlen(site->owner));
    }
    buffer_append_string(name, site->is_item ? "Item" : role);
}

static void propose(struct buffer *name, const struct shape *shape, const struct first_use *site,
                    bool with_arguments)
{
    buffer_clear(name);
    append_words(name, NAME_TEXT(shape->class_name), with_arguments);
    if (name->nbytes > 0)
        return;
    if (shape->kind == SHAPE_UNKNOWN)
        buffer_append_string(name, "Unknown");
    else if (shape->nparts == 0 && !shape->is_polymorphic && !shape->is_versioned)
        buffer_append_string(name, "Empty");
    else
        name_by_site(name, site);
}

const char *naming_choose(struct model *model, struct hash_table *taken, const struct shape *shape,
                          const struct first_use *site)
{
    struct buffer stem = {0};
    struct buffer name = {0};

    propose(&stem, shape, site, !model->has_type_names);
    if (hash_table_get(taken, name_of(stem.bytes)))
        propose(&stem, shape, site, true);
    const char *prefix = declaration_name_is_free(text_of(stem.bytes), false) ? "" : "Type";
    buffer_printf(&name, "%s%s", prefix, stem.bytes);
    name_id first = name_of(name.bytes);
    size_t number = hash_table_get(taken, first);
    while (hash_table_get(taken, name_of(name.bytes))) {
        buffer_clear(&name);
        buffer_printf(&name, "%s%s%zu", prefix, stem.bytes, ++number);
        hash_table_put(taken, first, number);
    }
    hash_table_put(taken, name_of(name.bytes), 1);
    buffer_free(&stem);
    return context_take(model->context, &name);
}
