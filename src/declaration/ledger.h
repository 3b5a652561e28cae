/* What cereal remembers while it goes through one archive: versions seen, and ids defined. */
#ifndef SERCAT_DECLARATION_LEDGER_H
#define SERCAT_DECLARATION_LEDGER_H

#include "declaration/declaration.h"

struct class_version {
    bool is_seen;
    uint32_t number;
};

struct ledger {
    sercat_context *context;
    struct class_version *versions; /* by the index of a custom type */
    struct hash_table *pointers;    /* the ids that are defined */
    struct hash_table *class_names; /* from a polymorphic id to its name_id */
};

struct ledger ledger_start(sercat_context *context, const struct declaration *declaration);

/* Whether a version comes before the members of this value, as it does the first time. */
static inline bool ledger_expects_version(const struct ledger *ledger, const struct type *record)
{
    return record->is_versioned && !ledger->versions[record->index].is_seen;
}

static inline void ledger_note_version(struct ledger *ledger, const struct type *record,
                                       uint32_t number)
{
    ledger->versions[record->index] = (struct class_version){true, number};
}

/*
 * Checks a shared pointer's id or a unique pointer's flag, and remembers a new id. Sets whether the
 * target follows.
 */
bool ledger_check_pointer(struct ledger *ledger, const struct type *pointer, const sercat_node *id,
                          const struct path *path, bool *has_data);

/*
 * The class that a polymorphic id other than 0 stands for. name is the string that follows a new
 * id, and is remembered.
 */
const struct type *ledger_find_class(struct ledger *ledger, const struct type *base,
                                     const sercat_node *id, const sercat_node *name,
                                     const struct path *path);

/* The class that a base has under a registered name; NAME_NONE is the base itself. */
const struct type *ledger_class_named(const struct ledger *ledger, const struct type *base,
                                      name_id name, const void *position, const struct path *path);

/* The type that a variant's index, a typed integer, chooses. */
const struct type *ledger_find_alternative(const struct ledger *ledger, const struct type *variant,
                                           const sercat_node *index, const struct path *path);

#endif
