/* Integers whose sign is a guess, as in "int16?", and perhaps their width too, as in "int32??". */
#include "declaration/declaration.h"

#include <inttypes.h>

static bool check_integer(sercat_context *context, const struct type *type,
                          const sercat_node *integer, const struct path *path)
{
    unsigned nbits = 8 * (unsigned)sercat_element_of(type->scalar)->nbytes;
    uint64_t mask = UINT64_MAX >> (64 - nbits);
    uint64_t bits = node_integer_bits(integer) & mask;

    if (type->has_guessed_width && bits >> nbits / 2 != 0)
        return path_report(
            context, SERCAT_UNSUPPORTED, node_source(integer), path,
            "%s is a guess from small numbers, and this would be %" PRIu64 ", but it "
            "may be a float, or a narrower integer and part of its neighbour; declare "
            "the right type, without question marks",
            type->name, bits);
    return bits >> (nbits - 1) == 0 ||
           path_report(context, SERCAT_UNSUPPORTED, node_source(integer), path,
                       "the sign of %s is a guess, and these bits are %" PRIu64 " if unsigned but "
                       "-%" PRIu64 " if signed; declare which, without the question mark",
                       type->name, bits, -bits & mask);
}

uint8_t declaration_doubted_bits(const struct type *type, size_t offset, bool is_big_endian)
{
    size_t nbytes = sercat_element_of(type->scalar)->nbytes;
    size_t significance = is_big_endian ? nbytes - 1 - offset : offset;

    if (type->has_guessed_width && 2 * significance >= nbytes)
        return UINT8_MAX;
    return significance == nbytes - 1 ? 0x80 : 0;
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
