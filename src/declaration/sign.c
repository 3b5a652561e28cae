/* Integers whose sign is a guess, as in "int16?". */
#include "declaration/declaration.h"

#include <inttypes.h>

static bool check_integer(sercat_context *context, const struct type *type,
                          const sercat_node *integer, const struct path *path)
{
    unsigned nbits = 8 * (unsigned)sercat_element_of(type->scalar)->nbytes;
    uint64_t mask = UINT64_MAX >> (64 - nbits);
    uint64_t bits = node_integer_bits(integer) & mask;

    return bits >> (nbits - 1) == 0 ||
           path_report(context, SERCAT_UNSUPPORTED, node_source(integer), path,
                       "the sign of %s is a guess, and these bits are %" PRIu64 " if unsigned but "
                       "-%" PRIu64 " if signed; declare which, without the question mark",
                       type->name, bits, -bits & mask);
}

bool declaration_check_sign(sercat_context *context, const struct type *type,
                            const sercat_node *value, const struct path *path)
{
    if (!type->has_guessed_sign)
        return true;
    if (!node_is_container(value))
        return check_integer(context, type, value, path);
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        struct path step = path_index(path, cursor.index);
        if (!check_integer(context, type, cursor.item, &step))
            return false;
    }
    return true;
}
