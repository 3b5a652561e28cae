/* The members that cereal adds for its own bookkeeping, and the meaning of their values. */
#ifndef SERCAT_TREE_CEREAL_NAMES_H
#define SERCAT_TREE_CEREAL_NAMES_H

#include "base/name.h"

/* In a pointer id or a polymorphic id: this is its definition, so its data or name follows. */
#define CEREAL_NEW_ID UINT32_C(0x80000000)
/* The polymorphic id of a target that is of the declared class itself. */
#define CEREAL_DECLARED_CLASS_ID UINT32_C(0x40000000)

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

#endif
