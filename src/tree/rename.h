/*
 * --rename FROM=TO, on the joined names (names.h) of a view's values. Each * of TO is the text that
 * the same * of FROM matched. A rule that does not match a whole name may match its first words, so
 * that a=b renames a.w too, as it would if a were a record.
 */
#ifndef SERCAT_TREE_RENAME_H
#define SERCAT_TREE_RENAME_H

#include "tree/node.h"

struct rename {
    const char *text; /* as it was given */
    struct text from;
    struct text to;
};

/* Each rule applies to the result of those before it. */
struct renames {
    const struct rename *rules;
    size_t nrules;
};

/* Borrows the text. */
bool rename_parse(sercat_context *context, const char *text, struct rename *rule);

/*
 * The view with its values renamed, and nested or joined as their neighbours are. It is an error if
 * two get one name. is_used has a flag for each rule, which is set if the rule matches.
 */
const sercat_node *rename_view(sercat_context *context, struct renames renames,
                               const sercat_node *view, bool *is_used);

/* ---- rename_advice.c. Of very large views, only the first names count. ---- */

/* How many joined names two views have in common. */
size_t rename_count_pairs(sercat_context *context, const sercat_node *old_view,
                          const sercat_node *new_view);
/* If a prefix keeps most names from pairing, the rule that would pair them; or else NULL. */
const char *rename_suggest(sercat_context *context, const sercat_node *old_view,
                           const sercat_node *new_view);

#endif
