/* The members that cereal adds for its own bookkeeping, and what the view makes of its records. */
#ifndef SERCAT_DECLARATION_CEREAL_H
#define SERCAT_DECLARATION_CEREAL_H

#include "tree/node.h"

/* In a pointer id or a polymorphic id: this is its definition, so its data or name follows. */
#define CEREAL_NEW_ID UINT32_C(0x80000000)
/* The polymorphic id of a target that is of the declared class itself. */
#define CEREAL_DECLARED_CLASS_ID UINT32_C(0x40000000)

/* The first byte of a portable binary. */
enum byte_order_mark {
    PORTABLE_BIG_ENDIAN,
    PORTABLE_LITTLE_ENDIAN
};

struct cereal_names {
    name_id class_version;
    name_id polymorphic_id;
    name_id polymorphic_name;
    name_id locked_ptr;
    name_id ptr_wrapper;
    name_id id;
    name_id valid;
    name_id data;
};

const struct cereal_names *cereal_names(void);

/* What cereal calls a member of a std::tuple. */
name_id cereal_tuple_name(size_t position);

/* Whether the view's paths leave out a member of a stored record with that name. */
bool cereal_is_bookkeeping(name_id record, name_id member);

/* The members of a stored smart pointer. Those that it lacks are NULL. */
struct cereal_pointer {
    const sercat_node *record; /* that has the next three */
    const sercat_node *polymorphic_id;
    const sercat_node *polymorphic_name;
    const sercat_node *wrapper; /* that has the next three */
    const sercat_node *id;
    const sercat_node *valid; /* NULL if there is an id */
    const sercat_node *data;
    bool is_locked; /* a polymorphic weak pointer, which has one more record around it */
};

/* Whether a node is a pointer, judging by the names of its members. Their values are not checked.
 */
bool cereal_find_pointer(const sercat_node *node, struct cereal_pointer *pointer);

/* Whether a node is an integer that a uint32 holds. */
static inline bool cereal_is_id(const sercat_node *node)
{
    uint64_t id;

    return node_get_unsigned(node, &id) && id <= UINT32_MAX;
}

/* A record without names is a list. The root is not, nor a derived class, which gets a "$type". */
static inline bool cereal_shows_as_list(bool has_names, bool is_root, bool is_derived)
{
    return !has_names && !is_root && !is_derived;
}

/* The hook check_output: warns of values that cereal's own loader does not get back. */
bool cereal_check_output(sercat_context *context, const sercat_node *stored, const char *encoding);

#endif
