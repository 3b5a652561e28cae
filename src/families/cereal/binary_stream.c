#include "families/cereal/binary.h"

#include <inttypes.h>

static size_t nbytes_left(const struct stream *stream)
{
    return (size_t)(stream->end - stream->next);
}

const char *stream_take(struct stream *stream, uint64_t nbytes, const char *what,
                        const struct path *path)
{
    const char *bytes = stream->next;

    if (nbytes > nbytes_left(stream)) {
        path_report(stream->context, SERCAT_INVALID, bytes, path,
                    "the input ends early: %s needs %" PRIu64 " byte%s, with %zu left", what,
                    nbytes, nbytes == 1 ? "" : "s", nbytes_left(stream));
        return NULL;
    }
    stream->next += nbytes;
    return bytes;
}

static inline bool take_scalar(struct stream *stream, enum sercat_type type, const char *what,
                               const struct path *path, sercat_node *node)
{
    const sercat_element *element = &element_traits[type].element;
    const char *source = stream_take(stream, element->nbytes, what, path);
    const void *bytes = source;
    uint64_t swapped;

    if (!source)
        return false;
    if (type == SERCAT_TYPE_BOOL && (uint8_t)*source > 1) {
        path_report(stream->context, SERCAT_INVALID, source, path,
                    "a bool is the byte 0 or 1, not %u", (uint8_t)*source);
        return false;
    }
    if (stream->is_big_endian) {
        /* A long double's node borrows its bytes. */
        void *copy = type == SERCAT_TYPE_LONGDOUBLE
                         ? sercat_allocate(stream->context, element->nbytes)
                         : &swapped;
        bytes = memcpy(copy, source, element->nbytes);
        element_swap_bytes(element, copy, 1);
    }
    element_load_into(type, bytes, node);
    node_set_source(node, source);
    return true;
}

bool stream_scalar(struct stream *stream, enum sercat_type type, const struct path *path,
                   sercat_node *node)
{
    return take_scalar(stream, type, element_type_name(type), path, node);
}

bool stream_string(struct stream *stream, const struct path *path, sercat_node *node)
{
    const char *source = stream->next;

    if (!take_scalar(stream, stream->size_type, "the length of a string", path, node))
        return false;
    uint64_t nbytes = node_magnitude(node);
    const char *bytes = stream_take(stream, nbytes, "a string", path);
    if (!bytes)
        return false;
    if (nbytes > NODE_MAX_LENGTH) {
        path_report(stream->context, SERCAT_LIMIT, source, path,
                    "a string is longer than the limit of 4 GiB");
        return false;
    }
    *node = node_string((struct text){bytes, nbytes});
    node_set_source(node, source);
    return true;
}

/* Before cereal 1.2 a binary had the same two members as text. */
static bool take_old_bitset(struct stream *stream, const struct type *type, const struct path *path,
                            sercat_node *node)
{
    sercat_node *members = sercat_allocate(stream->context, 2 * sizeof *members);

    *node = node_container(SERCAT_RECORD, members, 2);
    node_set_source(node, stream->next);
    if (!stream_scalar(stream, SERCAT_TYPE_UINT8, path, &members[0]) ||
        !(node_magnitude(&members[0]) == BITSET_DIGITS
              ? stream_string(stream, path, &members[1])
              : stream_scalar(stream, SERCAT_TYPE_UINT64, path, &members[1])))
        return false;
    node_set_name(&members[0], name_of("type"));
    node_set_name(&members[1], name_of("data"));
    bool ok = bitset_apply(stream->context, node, type->count, path);
    node_clear(node, NODE_BINARY_FORM);
    return ok;
}

bool stream_bitset(struct stream *stream, const struct type *type, const struct path *path,
                   sercat_node *node)
{
    if (stream->next < stream->end && (uint8_t)*stream->next < BITSET_BITS)
        return take_old_bitset(stream, type, path, node);
    const char *bytes = stream_take(stream, bitset_binary_nbytes(type->count), type->name, path);
    return bytes && bitset_load(stream->context, bytes, type->count, path, node);
}

bool stream_has_items(const struct stream *stream, uint64_t nitems, const struct type *item,
                      const char *position, const struct path *path)
{
    uint64_t nbytes;

    if (item->min_nbytes == 0) {
        return nitems <= stream->context->settings.max_size / sizeof(sercat_node) ||
               path_report(stream->context, SERCAT_LIMIT, position, path,
                           "%" PRIu64 " items of %s, which may take no bytes, need more memory "
                           "than --max-size allows; is that count right?",
                           nitems, item->name);
    }
    if (!__builtin_mul_overflow(nitems, item->min_nbytes, &nbytes) && nbytes <= nbytes_left(stream))
        return true;
    return path_report(
        stream->context, SERCAT_INVALID, position, path,
        "the input ends early: %" PRIu64 " items of %s%" PRIu64 " bytes do not fit in the %zu left",
        nitems, item->packed ? "" : "at least ", item->min_nbytes, nbytes_left(stream));
}

/* Whether every bool is 0 or 1, and no guess at a type matters, in nitems that are stride apart. */
static bool has_sound_values(const struct stream *stream, const struct type *type, const char *data,
                             uint64_t nitems, size_t stride)
{
    const sercat_element *element = type->packed;
    bool is_bool = element->type == SERCAT_TYPE_BOOL;
    uint8_t wrong_bits = 0;

    for (size_t byte = 0; (is_bool || type->has_guessed_sign) && byte < element->nbytes; byte++) {
        uint8_t mask = is_bool ? 0xFE : declaration_doubted_bits(type, byte, stream->is_big_endian);
        for (uint64_t i = 0; mask != 0 && i < nitems; i++)
            wrong_bits |= (uint8_t)data[i * stride + byte] & mask;
    }
    for (size_t i = 0; nitems > 0 && i < element->nfields; i++) {
        const struct type *field = type->kind == TYPE_ARRAY ? type->item : type->members[i].type;
        if (!has_sound_values(stream, field, data + element->fields[i].offset, nitems, stride))
            return false;
    }
    return wrong_bits == 0;
}

bool stream_has_vector(const struct stream *stream, uint64_t nitems, const struct type *item)
{
    return item->packed && has_sound_values(stream, item, stream->next, nitems, item->min_nbytes);
}

bool stream_vector(struct stream *stream, uint64_t nitems, const struct type *item,
                   sercat_node *vector)
{
    const sercat_element *element = item->packed;
    const void *data = stream->next;

    if (stream->is_big_endian && element->nbytes > 1 && nitems > 0) {
        void *copy = sercat_allocate_array(stream->context, nitems, element->nbytes);
        if (!copy)
            return false;
        data = memcpy(copy, data, nitems * element->nbytes);
        element_swap_bytes(element, copy, nitems);
    }
    *vector = array_vector(stream->context, element, data, nitems);
    node_set_source(vector, stream->next);
    stream->next += nitems * element->nbytes;
    return true;
}
