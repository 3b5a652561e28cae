#include "declaration/walk.h"

#include "tree/convert.h"

#include <inttypes.h>

static bool get_bit(const char *binary, uint64_t index)
{
    return ((uint8_t)binary[1 + index / 8] & 0x80U >> index % 8) != 0;
}

static void set_bit(uint8_t *binary, uint64_t index)
{
    binary[1 + index / 8] |= (uint8_t)(0x80U >> index % 8);
}

static bool any_bit(const char *binary, uint64_t first, uint64_t end)
{
    for (uint64_t i = first; i < end; i++) {
        if (get_bit(binary, i))
            return true;
    }
    return false;
}

static sercat_node make_record(sercat_context *context, sercat_node form, sercat_node data,
                               struct text binary)
{
    node_set_name(&form, name_of("type"));
    node_set_name(&data, name_of("data"));
    const sercat_node parts[] = {form, data, node_bytes(binary)};
    sercat_node record =
        node_container(SERCAT_RECORD, context_copy(context, parts, sizeof parts), 2);
    node_mark(&record, NODE_BINARY_FORM);
    return record;
}

/* A number if the bits fit one, as cereal has it, and otherwise digits. */
static bool load_data(sercat_context *context, const char *binary, uint64_t nbits,
                      sercat_node *data)
{
    uint64_t number = 0;

    if (!any_bit(binary, 64, nbits)) {
        for (uint64_t i = 0; i < nbits && i < 64; i++)
            number |= (uint64_t)get_bit(binary, i) << i;
        *data = element_load(SERCAT_TYPE_UINT64, &number);
        return true;
    }
    char *digits = sercat_allocate_array(context, nbits, 1);
    if (!digits)
        return false;
    for (uint64_t i = 0; i < nbits; i++)
        digits[nbits - 1 - i] = get_bit(binary, i) ? '1' : '0';
    *data = node_string((struct text){digits, nbits});
    return true;
}

bool bitset_load(sercat_context *context, const char *binary, uint64_t nbits,
                 const struct path *path, sercat_node *node)
{
    uint64_t nbytes = bitset_binary_nbytes(nbits);
    sercat_node data;

    if (binary[0] != BITSET_BITS)
        return path_report(context, SERCAT_INVALID, binary, path,
                           "a bitset begins with a byte up to %d, not %u", BITSET_BITS,
                           (uint8_t)binary[0]);
    if (any_bit(binary, nbits, 8 * (nbytes - 1)))
        return path_report(context, SERCAT_INVALID, binary, path,
                           "the bitset has more than its %" PRIu64 " bits", nbits);
    if (!load_data(context, binary, nbits, &data))
        return false;
    uint8_t form_byte = node_kind(&data) == SERCAT_STRING ? BITSET_DIGITS : BITSET_ULONG;
    sercat_node form = element_load(SERCAT_TYPE_UINT8, &form_byte);
    node_set_source(&form, binary);
    node_set_source(&data, binary + 1);
    *node = make_record(context, form, data, (struct text){binary, nbytes});
    node_set_source(node, binary);
    return true;
}

static bool store_number(sercat_context *context, sercat_node *data, enum sercat_type type,
                         uint64_t nbits, const struct path *path, uint8_t *binary)
{
    if (!convert_scalar(context, data, type, path))
        return false;
    uint64_t number = node_magnitude(data);
    if (nbits < 64 && number >> nbits != 0)
        return path_report(context, SERCAT_INVALID, node_source(data), path,
                           "%" PRIu64 " is out of range for %" PRIu64 " bits", number, nbits);
    for (uint64_t i = 0; i < 64; i++) {
        if (number >> i & 1)
            set_bit(binary, i);
    }
    return true;
}

static bool store_digits(sercat_context *context, sercat_node *data, uint64_t nbits,
                         const struct path *path, uint8_t *binary)
{
    if (!convert_string(context, data, path))
        return false;
    struct text digits = node_text(data);
    bool ok = digits.nbytes == nbits;
    for (uint64_t i = 0; ok && i < nbits; i++) {
        ok = digits.bytes[i] == '0' || digits.bytes[i] == '1';
        if (digits.bytes[i] == '1')
            set_bit(binary, nbits - 1 - i);
    }
    return ok || path_report(context, SERCAT_INVALID, node_source(data), path,
                             "expected %" PRIu64 " binary digits, found %s", nbits,
                             node_description(context, data));
}

bool bitset_apply(sercat_context *context, sercat_node *node, uint64_t nbits,
                  const struct path *path)
{
    sercat_node *form = node_member(node, "type");
    sercat_node *data = node_member(node, "data");

    if (!form || !data || node_count(node) != 2)
        return path_report(context, SERCAT_INVALID, node_source(node), path,
                           "expected a bitset, with the members type and data, found %s",
                           node_description(context, node));
    struct path form_path = path_member(path, node_name(form));
    struct path data_path = path_member(path, node_name(data));
    if (!convert_scalar(context, form, SERCAT_TYPE_UINT8, &form_path))
        return false;
    if (node_magnitude(form) > BITSET_DIGITS)
        return path_report(context, SERCAT_INVALID, node_source(form), &form_path,
                           "the type of a bitset is 0, 1 or 2");

    uint64_t nbytes = bitset_binary_nbytes(nbits);
    uint8_t *binary = sercat_allocate_array(context, nbytes, 1);
    enum sercat_type type =
        node_magnitude(form) == BITSET_ULONG ? SERCAT_TYPE_UINT64 : SERCAT_TYPE_ULONGLONG;
    if (!binary || !(node_magnitude(form) == BITSET_DIGITS
                         ? store_digits(context, data, nbits, &data_path, binary)
                         : store_number(context, data, type, nbits, &data_path, binary)))
        return false;
    binary[0] = BITSET_BITS;
    node_replace(node, make_record(context, *form, *data, (struct text){(char *)binary, nbytes}));
    return true;
}
