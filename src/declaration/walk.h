/* Going through an archive by its declaration: what the readers of binaries and of text share. */
#ifndef SERCAT_DECLARATION_WALK_H
#define SERCAT_DECLARATION_WALK_H

#include "declaration/program.h"
#include "tree/picker.h"
#include "tree/pieces.h"

/* ---- history.c: the class versions and ids that an archive has given so far ---- */

struct class_version {
    bool is_seen;
    uint32_t number;
};

/* A value that a "with" hands down. */
struct binding {
    name_id name;
    sercat_node value;       /* null if it could not be worked out */
    const struct type *type; /* or NULL */
};

struct history {
    sercat_context *context;
    const struct declaration *declaration;
    struct class_version *versions; /* by the index of a custom type */
    struct hash_table *pointers;    /* the ids that are defined */
    struct hash_table *class_names; /* from a polymorphic id to its name_id */
    bool is_upgrading; /* each member goes by its key, and no view or merging applies */

    /* Stacks that member iterators keep for the values that the walk is inside. */
    struct binding *bindings;
    size_t nbindings;
    size_t binding_capacity;
    const struct type **virtual_bases; /* that have been saved */
    size_t nvirtual_bases;
    size_t virtual_base_capacity;
    size_t derived_bases; /* if the next class is a base: where those of its object begin, + 1 */
};

/* Copies the versions that are known already. NULL stands for none. */
struct history history_start(sercat_context *context, const struct declaration *declaration,
                             const struct class_version *versions);

static inline size_t history_versions_nbytes(const struct declaration *declaration)
{
    return declaration->ncustom_types * sizeof(struct class_version);
}

static inline struct class_version *history_copy_versions(const struct history *history)
{
    return context_copy(history->context, history->versions,
                        history_versions_nbytes(history->declaration));
}

/* A history with the same versions, for a look at one class that leaves the walk as it is. */
static inline struct history history_aside(const struct history *history)
{
    return (struct history){history->context, history->declaration, .versions = history->versions};
}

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

static inline bool version_is_too_new(const struct type *record, uint64_t number)
{
    return record->has_current_version && number > record->current_version;
}

/* Notes a version that an archive gives, and fails if it is later than the current one. */
bool history_check_version(struct history *history, const struct type *record,
                           const sercat_node *version, const struct path *path);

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

/* ---- apply_list.c: long lists that stay the bytes of a binary ---- */

/* The state of a cut in such a list: all that reading a piece depends on, besides its bytes. */
struct piece_state {
    const struct declaration *declaration;
    const struct type *item;
    list_reader *read; /* gives the items as they are stored */
    bool is_big_endian;
    struct class_version versions[];
};

/* apply_views() for stored items, with the class versions that were known before them. */
bool apply_views_to_items(sercat_context *context, const struct declaration *declaration,
                          const struct class_version *versions, const struct type *item,
                          sercat_node *items);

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
 *
 * A member of the kind TYPE_LOOP has no value. For each of its turns, iterator_next() gives the
 * members of the turn, and then false:
 *
 *     for (struct turn turn = {0}; iterator_next_turn(&iterator, &turn);)
 *         go through the members as above;
 */

struct member_iterator {
    const struct declared_member *member;
    const struct type *type; /* of its values: a repeat's item */
    uint64_t count;          /* of its values, after iterator_count() */
    name_id label;           /* that the view has for it in place of its name, or NAME_NONE */
    bool is_merged;          /* it is a base whose members the view shows in its place */
    bool has_failed;         /* a condition could not be worked out, or a requirement is not met */
    const struct type *record;
    sercat_node *slots;

    /* The caller may set these. */
    bool is_list;     /* the view shows the record as one */
    bool has_no_view; /* the view shows its members, though it has alternatives */
    bool is_damaged;  /* a member had a fault, so an unknown value is not reported */
    bool skips_requirements;
    bool is_quiet;    /* nothing is reported */
    bool is_guessing; /* nothing is reported, and a condition that has no value holds */
    bool *is_reached; /* becomes true for each "set", by its position in the program */

    /* Private. */
    sercat_context *context;
    struct history *history;
    const char *position;
    const struct path *parent;
    size_t next;
    uint64_t nunnamed;
    uint64_t nsaved;   /* members so far */
    size_t nloops;     /* that it is inside */
    size_t nbindings;  /* the history's at the start */
    size_t first_base; /* where the virtual bases of the whole object begin in the history */
    bool is_base;
    bool is_upgrading;
    bool has_left_loop; /* a "while" has ended the turn */
    sercat_node own_slots[8];
    struct path steps[2];
    struct type sized; /* the type of bytes whose count is an expression */
};

/* Zeroed, it stands before the first turn of the iterator's current member. */
struct turn {
    const struct declared_member *loop;
    uint64_t count; /* of turns, at most */
    uint64_t nbegun;
    uint64_t nsaved; /* the iterator's when the turn began */
    size_t jump;     /* the instruction that leads past the loop */
    const struct path *outer;
    struct path list;
    struct path step;
};

/*
 * The record's version must be in the history by now. is_derived: the view gives the record a
 * "$type", so it is no list there.
 */
void iterator_start(struct member_iterator *iterator, struct history *history,
                    const struct type *record, const char *position, const struct path *path,
                    bool is_derived);
bool iterator_next(struct member_iterator *iterator);
bool iterator_next_turn(struct member_iterator *iterator, struct turn *turn);

/* At the end of a turn: the view leaves it out if a "while" ended it before it saved anything. */
static inline bool iterator_shows_turn(const struct member_iterator *iterator,
                                       const struct turn *turn)
{
    return !iterator->has_left_loop || iterator->nsaved > turn->nsaved;
}

/* Where this object's expressions find their values, given the slots to use. */
static inline struct operands iterator_operands(const struct member_iterator *iterator,
                                                sercat_node *slots)
{
    return (struct operands){slots, iterator->history, iterator->nbindings};
}

/* Reports why an expression has no value, and returns false. */
bool iterator_report(struct member_iterator *iterator, const struct failure *failure,
                     const struct path *path);

/* Works out count, or reports why it cannot. */
bool iterator_count(struct member_iterator *iterator);
/* The same for any expression that gives a size. */
bool iterator_size(struct member_iterator *iterator, const struct expression *expression,
                   const struct path *path, uint64_t *size);

/*
 * Takes the current member from a typed stored record, which has its members in the declared order.
 * The values of a repeat become a list. Otherwise the value keeps the name that it is stored under.
 */
bool iterator_take(struct member_iterator *iterator, struct picker *stored, sercat_node *value);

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
