/*
 * Whether there is evidence for pairing by position. Sorted members, as jq -S and HDF5
 * give them, would otherwise swap values of one shape without a word.
 */
#include "params/params.h"

#include "base/hash_table.h"

#include <ctype.h>

/* Words that begin with this many equal letters count as one, such as "bias" and "Biases". */
#define STEM_NBYTES 4

/* What the names of the two records are made of. Each table leads to a name that has the part. */
struct name_index {
    struct hash_table source_endings;
    struct hash_table source_stems;
    struct hash_table target_stems;
};

bool params_next_value(explain_hook *explain, const sercat_trail *parent, struct cursor *cursor)
{
    while (cursor_next(cursor)) {
        sercat_trail trail = path_trail(parent, cursor->item, cursor->index);
        if (!(path_explain(explain, &trail).flags & SERCAT_KEPT))
            return true;
    }
    return false;
}

/* Whether names are in alphabetical order where their numbers are not: "a10" before "a2". */
static bool has_numbers_out_of_order(const sercat_node *record)
{
    name_id previous = NAME_NONE;
    bool is_unnatural = false;

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);
         previous = cursor.label) {
        if (node_name(cursor.item) == NAME_NONE ||
            strcmp(NAME_STRING(previous), NAME_STRING(cursor.label)) > 0)
            return false;
        is_unnatural |= strverscmp(NAME_STRING(previous), NAME_STRING(cursor.label)) > 0;
    }
    return is_unnatural;
}

/* Steps to the next word of a name: "module.bn.bias" ends with "bn.bias", and with "bias". */
static const char *next_ending(const char *ending)
{
    const char *separator = strpbrk(ending, "./_");

    return separator ? separator + 1 : NULL;
}

static bool has_ending(const char *name, const char *wanted)
{
    while (name && strcmp(name, wanted) != 0)
        name = next_ending(name);
    return name != NULL;
}

/* Steps past the next word of letters, as in "m_biasTerm", and returns its stem; 0 at the end. */
static uint32_t take_stem(const char **rest)
{
    const unsigned char *next = (const unsigned char *)*rest;
    uint32_t stem = 0;

    while (*next && !isalpha(*next))
        next++;
    for (size_t i = 0; isalpha(*next) && !(i > 0 && isupper(*next) && islower(next[-1]));
         i++, next++)
        stem = i < STEM_NBYTES ? stem << 8 | (uint32_t)tolower(*next) : stem;
    *rest = (const char *)next;
    return stem;
}

static bool has_stem(const char *name, uint32_t wanted)
{
    uint32_t stem;

    while ((stem = take_stem(&name)) != 0 && stem != wanted)
        continue;
    return stem != 0;
}

/* endings may be NULL. */
static void index_names(const sercat_node *record, struct hash_table *stems,
                        struct hash_table *endings)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (node_name(cursor.item) == NAME_NONE)
            continue;
        const char *name = NAME_STRING(cursor.label);
        const char *rest = name;
        for (uint32_t stem; (stem = take_stem(&rest)) != 0;)
            hash_table_put(stems, stem, cursor.label);
        for (const char *ending = name; endings && ending && *ending; ending = next_ending(ending))
            hash_table_put(endings, name_of(ending), cursor.label);
    }
}

/* A member of the other record that has a word of name which the partner lacks. */
static name_id find_word_elsewhere(const struct hash_table *stems, name_id name, name_id partner)
{
    const char *rest = NAME_STRING(name);

    for (uint32_t stem; (stem = take_stem(&rest)) != 0;) {
        if (hash_table_get(stems, stem) && !has_stem(NAME_STRING(partner), stem))
            return (name_id)hash_table_get(stems, stem);
    }
    return NAME_NONE;
}

/* A member of the source whose name ends more like name than that of its partner does. */
static name_id find_likelier(const struct hash_table *endings, name_id name, name_id partner)
{
    struct name_buffer scratch;

    for (const char *ending = name_text(name, &scratch).bytes;
         ending && !has_ending(NAME_STRING(partner), ending); ending = next_ending(ending)) {
        if (hash_table_get(endings, name_of(ending)))
            return (name_id)hash_table_get(endings, name_of(ending));
    }
    return NAME_NONE;
}

/* Why two members of other names cannot be paired, or NULL. */
static const char *find_objection(const struct transfer *transfer, const struct name_index *index,
                                  const struct cursor *here, const struct cursor *there)
{
    name_id likelier = find_likelier(&index->source_endings, here->label, there->label);

    /* One word in the wrong place may be chance, so each side must have one. */
    if (likelier == NAME_NONE &&
        find_word_elsewhere(&index->target_stems, there->label, here->label))
        likelier = find_word_elsewhere(&index->source_stems, here->label, there->label);
    if (likelier != NAME_NONE)
        return context_printf(transfer->context, "%s has \"%s\" too", transfer->source_file,
                              NAME_STRING(likelier));
    if (transfer->order_check == ORDER_ARBITRARY && node_name(here->item) != NAME_NONE &&
        node_name(there->item) != NAME_NONE)
        return "the order of members means nothing in one of the formats";
    return NULL;
}

bool params_check_order(const struct transfer *transfer, const sercat_trail *target,
                        const sercat_trail *source, const struct path *path)
{
    struct cursor here = cursor_start(target->node);
    struct cursor there = cursor_start(source->node);
    struct name_index index = {0};
    const char *objection = NULL;
    bool names_differ = false;

    if (transfer->order_check == ORDER_IGNORED ||
        (node_kind(target->node) != SERCAT_RECORD && node_kind(source->node) != SERCAT_RECORD))
        return true;
    while (!objection && params_next_value(transfer->explain_target, target, &here) &&
           params_next_value(transfer->explain_source, source, &there)) {
        if (here.label == there.label)
            continue;
        if (!names_differ) {
            index_names(source->node, &index.source_stems, &index.source_endings);
            index_names(target->node, &index.target_stems, NULL);
        }
        if (!names_differ &&
            (has_numbers_out_of_order(target->node) || has_numbers_out_of_order(source->node)))
            objection = "the names are sorted so that 10 comes before 2";
        else
            objection = find_objection(transfer, &index, &here, &there);
        names_differ = true;
    }
    hash_table_free(&index.source_endings);
    hash_table_free(&index.source_stems);
    hash_table_free(&index.target_stems);
    return !objection ||
           path_report(transfer->context, SERCAT_INVALID, node_source(target->node), path,
                       "by position, \"%s\" would take the value of \"%s\", but %s; choose with "
                       "--by name or --by position",
                       NAME_STRING(here.label), NAME_STRING(there.label), objection);
}
