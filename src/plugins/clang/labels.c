/* The names of members and of types in a declaration. */
#include "clang_plugin.h"

#include <ctype.h>
#include <string.h>

/* A longer name of a type is shown with fewer levels of template arguments. */
#define MAX_TYPE_NAME_NBYTES 72
#define MAX_TYPE_NAME_DEPTH 4

/* ---- Members ---- */

struct labelling {
    sercat_context *context;
    const struct definition *definition;
    struct entries labelled;
    struct words others; /* of loops' indices and of parameters */
};

bool label_is_identifier(const char *label)
{
    for (const char *at = label; *at; at++) {
        if (!isalpha((unsigned char)*at) && *at != '_' &&
            (at == label || !isdigit((unsigned char)*at)))
            return false;
    }
    return *label != '\0';
}

static bool are_separate(const struct labelling *labelling, const struct entry *entry,
                         const struct entry *other)
{
    const struct entry *loop = entry->loop;

    return branches_separate(labelling->context, loop ? loop->body : labelling->definition->entries,
                             loop ? guard_length(loop->guard) : 0, entry, other);
}

/* Members on paths that exclude each other may share a label. entry is NULL for any other name. */
static bool is_taken(const struct labelling *labelling, const char *label,
                     const struct entry *entry)
{
    for (size_t i = 0; i < labelling->labelled.count; i++) {
        const struct entry *other = labelling->labelled.items[i];

        if (text_is(other->label, label) && (!entry || !are_separate(labelling, entry, other)))
            return true;
    }
    for (size_t i = 0; i < labelling->others.count; i++) {
        if (text_is(labelling->others.items[i], label))
            return true;
    }
    return labelling->definition->is_versioned && text_is(label, "version");
}

static const char *make_unique(const struct labelling *labelling, const char *wanted,
                               const struct entry *entry)
{
    const char *label = wanted;

    for (int number = 2; is_taken(labelling, label, entry); number++)
        label = text_format(labelling->context, "%s_%d", wanted, number);
    return label;
}

static const char *wanted_label(const struct labelling *labelling, const struct entry *entry)
{
    const char *variable = place_name(entry_field(entry));
    const struct term member = {.kind = TERM_MEMBER, .entry = entry};

    /* An expression cannot use a name with a space or a dash in it. */
    if (entry->name &&
        (label_is_identifier(entry->name) || !entries_use(labelling->definition->entries, &member)))
        return entry->name;
    if (variable && entry->loop && text_is(variable, entry->loop->label))
        return "item";
    if (entry->kind == ENTRY_BASE)
        return "base";
    if (variable)
        return variable;
    return entry->count || entry->kind == ENTRY_LOOP ? "items" : "value";
}

/* is_named chooses those that were saved under a name, which have the first claim to it. */
static void label_entries(struct labelling *labelling, struct entries entries, bool is_named)
{
    for (size_t i = 0; i < entries.count; i++) {
        struct entry *entry = entries.items[i];

        if (entry->kind <= ENTRY_LOOP && is_named == (entry->name != NULL)) {
            entry->label = make_unique(labelling, wanted_label(labelling, entry), entry);
            entries_adopt(labelling->context, &labelling->labelled, entry, entry->loop);
        }
        label_entries(labelling, entry->body, is_named);
    }
}

static const char *add_other(struct labelling *labelling, const char *wanted)
{
    const char *name = make_unique(labelling, wanted, NULL);

    words_add(labelling->context, &labelling->others, name);
    return name;
}

void labels_assign(sercat_context *context, struct definition *definition)
{
    struct labelling labelling = {.context = context, .definition = definition};

    label_entries(&labelling, definition->entries, true);
    label_entries(&labelling, definition->entries, false);
    for (size_t i = 0; i < labelling.labelled.count; i++) {
        if (labelling.labelled.items[i]->kind == ENTRY_LOOP)
            labelling.labelled.items[i]->index = add_other(&labelling, "i");
    }
    for (size_t i = 0; i < definition->nparameters; i++) {
        const struct place *place = definition->parameters[i].term->place;
        const char *name = place_name(place) ? place_name(place) : "given";

        definition->parameters[i].name =
            add_other(&labelling, place->kind == PLACE_PROPERTY
                                      ? text_format(context, "%s_%s", name, place->name)
                                      : name);
    }
}

/* ---- Types ---- */

/* Leaves out the template arguments below a depth, and what a declaration takes for syntax. */
static const char *abbreviate(sercat_context *context, const char *spelling, int max_depth)
{
    char *name = sercat_allocate(context, strlen(spelling) + 1);
    size_t nbytes = 0;
    int depth = 0;

    for (const char *at = spelling; *at; at++) {
        depth -= *at == '>';
        if (depth <= max_depth && !(*at == ' ' && at[-1] == ','))
            name[nbytes++] = (char)(*at == ',' ? ';' : *at == '[' ? '(' : *at == ']' ? ')' : *at);
        depth += *at == '<';
    }
    return name;
}

static bool is_type_name(const struct analysis *analysis, const char *name)
{
    for (const struct definition *other = analysis->definitions; other; other = other->next) {
        if (text_is(other->name, name))
            return true;
    }
    return shape_is_built_in(name);
}

const char *labels_name_type(const struct analysis *analysis, const char *wanted, CXType type)
{
    sercat_context *context = analysis->context;
    const char *spelling = type_spelling(context, type);
    /* clang calls a type without a name after the place where it is defined. */
    const char *unnamed = strstr(spelling, "(unnamed");

    if (unnamed)
        spelling = text_format(context, "%.*sunnamed", (int)(unnamed - spelling), spelling);
    for (int depth = MAX_TYPE_NAME_DEPTH; !wanted; depth--) {
        const char *shorter = abbreviate(context, spelling, depth);
        if (depth == 0 || strlen(shorter) <= MAX_TYPE_NAME_NBYTES)
            wanted = shorter;
    }

    const char *name = wanted;
    for (int number = 2; is_type_name(analysis, name); number++)
        name = text_format(context, "%s_%d", wanted, number);
    return name;
}
