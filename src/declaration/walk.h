/* Going through an archive by its declaration: what the readers of binaries and of text share. */
#ifndef SERCAT_DECLARATION_WALK_H
#define SERCAT_DECLARATION_WALK_H

#include "declaration/program.h"

/* ---- history.c: the class versions and ids that an archive has given so far ---- */

struct class_version {
    bool is_seen;
    uint32_t number;
};

struct history {
    sercat_context *context;
    const struct declaration *declaration;
    struct class_version *versions; /* by the index of a custom type */
    struct hash_table *pointers;    /* the ids that are defined */
    struct hash_table *class_names; /* from a polymorphic id to its name_id */
};

struct history history_start(sercat_context *context, const struct declaration *declaration);

/* Whether a version comes before the members of this value, as it does the first time. */
static inline bool history_expects_version(const struct history *history, const struct type *record)
{
    return record->is_versioned && !history->versions[record->index].is_seen;
}

static inline void history_note_version(struct history *history, const struct type *record,
                                        uint32_t number)
{
    history->versions[record->index] = (struct class_version){true, number};
}

/*
 * Checks a shared pointer's id or a unique pointer's flag, and remembers a new id. Sets whether the
 * target follows.
 */
bool history_check_pointer(struct history *history, const struct type *pointer,
                           const sercat_node *id, const struct path *path, bool *has_data);

/*
 * The class that a polymorphic id other than 0 stands for. name is the string that follows a new
 * id, and is remembered.
 */
const struct type *history_find_class(struct history *history, const struct type *base,
                                      const sercat_node *id, const sercat_node *name,
                                      const struct path *path);

/* The class that a base has under a registered name; NAME_NONE is the base itself. */
const struct type *history_class_named(const struct history *history, const struct type *base,
                                       name_id name, const void *position, const struct path *path);

static inline name_id variant_index_name(const struct type *variant)
{
    return name_of(variant->is_other_form ? "which" : "index");
}

/* The type that a variant's index, a typed integer, chooses. */
const struct type *history_find_alternative(const struct history *history,
                                            const struct type *variant, const sercat_node *index,
                                            const struct path *path);

/*
 * ---- iterator.c ----
 *
 * The members of one value of a record type: which are saved, how many values each stands for, what
 * they are called, and where the view shows them.
 *
 *     struct member_iterator iterator;
 *     for (iterator_start(&iterator, ...); iterator_next(&iterator);)
 *         read iterator.member, and pass its value to iterator_note();
 *     return !iterator.has_failed;
 */

struct member_iterator {
    const struct declared_member *member;
    const struct type *type; /* of its values: a repeat's item */
    uint64_t count;          /* of its values, after iterator_count() */
    bool has_failed;         /* a condition could not be worked out, or a requirement is not met */
    const struct type *record;
    sercat_node *slots;

    /* The caller may set these. */
    bool is_list;     /* the view shows the record as one */
    bool has_no_view; /* the view shows its members, though it has alternatives */
    bool is_damaged;  /* a member had a fault, so it is no news that its value is unknown */
    bool skips_requirements;
    bool is_guessing; /* nothing is reported, and a condition that has no value holds */

    /* Private. */
    sercat_context *context;
    const char *position;
    const struct path *parent;
    size_t next;
    uint64_t nunnamed;
    struct path steps[2];
    sercat_node own_slots[8];
};

/*
 * The record's version must be in the history by now. is_derived: the view gives the record a
 * "$type", so it is no list there.
 */
void iterator_start(struct member_iterator *iterator, const struct history *history,
                    const struct type *record, const char *position, const struct path *path,
                    bool is_derived);
bool iterator_next(struct member_iterator *iterator);

/* Works out count, or reports why it cannot. */
bool iterator_count(struct member_iterator *iterator);
/* The same for any expression that gives a size. */
bool iterator_size(struct member_iterator *iterator, const struct expression *expression,
                   const struct path *path, uint64_t *size);

/* Keeps the value of the current member, or the list of a repeat's, if an expression uses it. */
static inline void iterator_note(struct member_iterator *iterator, const sercat_node *value)
{
    if (iterator->member->is_needed)
        iterator->slots[iterator->member->slot] = *value;
}

/* The first alternative that holds, or NULL. The slots of all saved members must be filled. */
bool iterator_choose_view(struct member_iterator *iterator, const struct view **chosen);

/* The name that the current member's value index is saved under: its own, or a valueN. */
name_id iterator_label(const struct member_iterator *iterator, uint64_t index);

/* Its path, and that of all the values together. Each lasts until the next call. */
const struct path *iterator_path(struct member_iterator *iterator, uint64_t index);
const struct path *iterator_whole_path(struct member_iterator *iterator);

/*
 * ---- bitset.c ----
 *
 * std::bitset is the one type whose binary is not its text's members in order: a text archive has
 * {type, data} with a number or digits, and since cereal 1.2 a binary has the bits.
 */

static inline uint64_t bitset_binary_nbytes(uint64_t nbits)
{
    return 1 + (nbits + 7) / 8;
}

/* The values of the member "type", which is also a binary's first byte. */
enum bitset_form {
    BITSET_ULONG,
    BITSET_ULONGLONG,
    BITSET_DIGITS, /* the top bit first */
    BITSET_BITS    /* bit 0 is the top bit of the first byte */
};

/* The record for a bitset in a binary, which becomes its NODE_BINARY_FORM. */
bool bitset_load(sercat_context *context, const char *binary, uint64_t nbits,
                 const struct path *path, sercat_node *node);

/* Types a text archive's record in place, and gives it its NODE_BINARY_FORM. */
bool bitset_apply(sercat_context *context, sercat_node *node, uint64_t nbits,
                  const struct path *path);

#endif
