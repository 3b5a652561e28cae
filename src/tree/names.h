/*
 * Joined names. A format without groups stores {"layers": [{"bias": ...}]} under one name, such as
 * "layers.0.bias" or "layers/0/bias". This is the one place that joins and splits such names.
 *
 * A word is the name of a member or the index of an item. Words are separated by a dot or a slash,
 * and the two mean the same.
 */
#ifndef SERCAT_TREE_NAMES_H
#define SERCAT_TREE_NAMES_H

#include "tree/path.h"

#define NAMES_SEPARATORS "./"

static inline bool names_is_separator(char byte)
{
    return byte == '.' || byte == '/';
}

/* ---- Joining ---- */

/* The name of a member, or else the index of an item. It may live in scratch. */
struct text names_word(name_id label, uint64_t index, struct name_buffer *scratch);
/* The same as a name. */
name_id names_label(name_id label, uint64_t index);

/* Cuts a name to nbytes, and appends a separator and the word of a cursor's item. */
void names_append_word(struct buffer *name, size_t nbytes, char separator,
                       const struct cursor *cursor);
/* What that has made, without the separator before the first word. */
struct text names_joined_text(const struct buffer *name);

/* Whether a value may stand for several joined names, as any list or record but a dataset may. */
bool names_can_split(const sercat_node *node);
/* Whether it is stored under the names of its children, and not under its own. */
bool names_is_branch(const sercat_node *node);

enum names_verdict {
    NAMES_STOP,
    NAMES_NEXT, /* go on to the next value */
    NAMES_ENTER /* visit the children of this one first */
};

/* name is followed by a NUL. All that it is given lasts only until it returns. */
typedef enum names_verdict names_visitor(const sercat_node *value, struct text name,
                                         const struct path *path, void *state);

/* Visits the children of a list or record with their joined names. False if it was stopped. */
bool names_walk(const sercat_node *root, char separator, names_visitor *visit, void *state);

/* ---- Splitting ---- */

struct text names_first_word(struct text name, const char *separators);

/* Grows a prefix of a name, which starts zeroed, to the next separator. False if there is none. */
bool names_next_prefix(struct text name, struct text *prefix);

/* As text_starts_with(), but any separator stands for any other. */
bool names_begin_with(struct text name, struct text prefix);

/* Whether a word is an index, just as names_word() writes it. */
bool names_read_index(struct text word, uint64_t *index);
/* The same for the word that follows such a prefix. */
bool names_index_after(struct text name, struct text prefix, uint64_t *index);

/* Equal for two names that have the same words. The name valueN counts as the index N. */
name_id names_key(struct text name);

/* The first separator in the names of a record's members, or NUL. */
char names_separator_in(const sercat_node *record);

/* The members whose names begin with a word, under the rest of their names. It may be empty. */
sercat_node names_below(sercat_context *context, const sercat_node *record, struct text word);

/* ---- names_regroup.c ---- */

/*
 * A record with its members nested by the words of their names, and with lists where the words
 * count from 0. A name stays joined if its first word is the name of another member.
 */
sercat_node names_nest(sercat_context *context, const sercat_node *record, const char *separators);
/* Only the first step of that, without lists, and for the members that splits accepts. */
sercat_node names_group(sercat_context *context, const sercat_node *record, const char *separators,
                        bool (*splits)(const sercat_node *member));

/*
 * The children of a list or record, joined or grouped as the model has its own. A group is a record
 * of the rest of their names. What has no counterpart in the model keeps its place.
 */
sercat_node names_regroup(sercat_context *context, const sercat_node *node,
                          const sercat_node *model);

/* The same at every depth at which either has joined names. Returns whether node has changed. */
bool names_align(sercat_context *context, sercat_node *node, const sercat_node *model);

#endif
