/* What built-in readers need from a builder beyond sercat/plugin.h. */
#ifndef SERCAT_TREE_BUILDER_H
#define SERCAT_TREE_BUILDER_H

#include "tree/path.h"

/* Below this, a run's description costs more than the nodes that it saves. */
#define RUN_MIN_LENGTH 16

sercat_context *builder_context(const sercat_builder *builder);
bool builder_has_failed(const sercat_builder *builder);
/* Makes the builder fail, after a report of the caller's own. Returns false. */
bool builder_fail(sercat_builder *builder);

/*
 * Describes the next value, as sercat_set_name() does. In a record, the valueN that is a cursor's
 * label for the member anyway is stored as no name. In a list, names are dropped.
 */
void builder_set_name(sercat_builder *builder, name_id name);
/* The same for its origin_of(). */
void builder_set_origin(sercat_builder *builder, const struct origin *origin);

/* Opens a list or record, whose kind, flags, type name and source are the model's. */
bool builder_begin(sercat_builder *builder, const sercat_node *model);

/*
 * Adds any node, a run or a cursor's item too, under the name that was set. Text is borrowed.
 * Numbers and booleans are packed when many arrive in a row that have the same type and type name.
 * Returns false once the builder has failed.
 */
bool builder_add(sercat_builder *builder, const sercat_node *node);

/* Adds a string node, with a copy of text. Refuses one longer than NODE_MAX_LENGTH. */
bool builder_add_string(sercat_builder *builder, struct text text, const char *source);

/*
 * Says how spellings are read again. With a reader, consecutive NODE_SPELLED scalars of one
 * container must follow each other in the source as reader->next finds them, or else have
 * builder_break_run() between them. Without one, they lose their spelling when packed.
 */
void builder_set_spelling_reader(sercat_builder *builder, const struct spelling_reader *reader);
void builder_break_run(sercat_builder *builder);

/* The value that was last added or ended, if it is no number or boolean. Lasts until the next. */
const sercat_node *builder_last(const sercat_builder *builder);

/* The path of the value that is being read, as far as it can be known, or NULL at the root. */
const char *builder_path(sercat_builder *builder);

/* Closes whatever is open and returns what there is, or NULL; for a damaged input. */
sercat_node *builder_salvage(sercat_builder *builder);

#endif
