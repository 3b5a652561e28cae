#include "declaration/cereal.h"

const struct cereal_names *cereal_names(void)
{
    static struct cereal_names names;

    if (names.data == NAME_NONE) {
        names = (struct cereal_names){
            .class_version = name_of("cereal_class_version"),
            .polymorphic_id = name_of("polymorphic_id"),
            .polymorphic_name = name_of("polymorphic_name"),
            .locked_ptr = name_of("locked_ptr"),
            .ptr_wrapper = name_of("ptr_wrapper"),
            .id = name_of("id"),
            .valid = name_of("valid"),
            .data = name_of("data"),
        };
    }
    return &names;
}

bool cereal_is_bookkeeping(name_id record, name_id member)
{
    const struct cereal_names *names = cereal_names();

    return record == names->ptr_wrapper || member == names->ptr_wrapper ||
           member == names->locked_ptr || member == names->polymorphic_id ||
           member == names->polymorphic_name || member == names->class_version;
}
