/*
 * Python pickles a set in an order that changes from run to run, so its items are sorted. Each gets
 * a key of bytes, such that equal items have equal keys, and numbers, strings and tuples of them
 * sort as in Python.
 */
#include "encodings/pickle/objects.h"

#include <endian.h>
#include <stdlib.h>

/* How many objects deep a key looks, through tuples and through the attributes of instances. */
#define MAX_KEY_DEPTH 64
#define MAX_KEY_NINSTANCES 3

enum key_tag {
    KEY_END,
    KEY_NONE,
    KEY_NUMBER,
    KEY_TEXT,
    KEY_SEQUENCE,
    KEY_INSTANCE
};

struct key_depth {
    unsigned nobjects;
    unsigned ninstances;
};

struct keyed_item {
    struct buffer key;
    size_t index;
};

static void append_key(struct pickle *pickle, struct py_value value, struct key_depth depth,
                       struct buffer *key);

static void append_tag(struct buffer *key, enum key_tag tag)
{
    buffer_append(key, &(uint8_t){(uint8_t)tag}, 1);
}

/* exact tells apart the integers that round to one double. */
static void append_number(struct buffer *key, double nearest, uint64_t exact)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits;

    memcpy(&bits, &nearest, sizeof bits);
    const uint64_t words[] = {htobe64(bits & sign ? ~bits : bits | sign), htobe64(exact)};
    append_tag(key, KEY_NUMBER);
    buffer_append(key, words, sizeof words);
}

static void append_text(struct buffer *key, struct text text)
{
    append_tag(key, KEY_TEXT);
    buffer_append(key, text.bytes, text.nbytes);
    append_tag(key, KEY_END);
}

static int compare_keys(const void *left_item, const void *right_item)
{
    const struct keyed_item *left = left_item;
    const struct keyed_item *right = right_item;
    size_t nbytes = left->key.nbytes < right->key.nbytes ? left->key.nbytes : right->key.nbytes;
    int order = memcmp(buffer_string(&left->key), buffer_string(&right->key), nbytes);

    if (order == 0)
        order = (left->key.nbytes > nbytes) - (right->key.nbytes > nbytes);
    return order != 0 ? order : (left->index > right->index) - (left->index < right->index);
}

/* The caller frees the result, and each key in it. */
static struct keyed_item *sort_items(struct pickle *pickle, struct py_values items,
                                     struct key_depth depth)
{
    struct keyed_item *sorted = memory_allocate(items.count, sizeof *sorted);

    for (size_t i = 0; i < items.count; i++) {
        sorted[i].index = i;
        append_key(pickle, items.at[i], depth, &sorted[i].key);
    }
    qsort(sorted, items.count, sizeof *sorted, compare_keys);
    return sorted;
}

static void append_set(struct pickle *pickle, struct py_values items, struct key_depth depth,
                       struct buffer *key)
{
    struct keyed_item *sorted = sort_items(pickle, items, depth);

    append_tag(key, KEY_SEQUENCE);
    for (size_t i = 0; i < items.count; i++) {
        buffer_append(key, sorted[i].key.bytes, sorted[i].key.nbytes);
        buffer_free(&sorted[i].key);
    }
    append_tag(key, KEY_END);
    free(sorted);
}

static void append_sequence(struct pickle *pickle, struct py_values items, struct key_depth depth,
                            struct buffer *key)
{
    append_tag(key, KEY_SEQUENCE);
    for (size_t i = 0; i < items.count && !builder_has_failed(pickle->builder); i++)
        append_key(pickle, items.at[i], depth, key);
    append_tag(key, KEY_END);
}

static void append_instance(struct pickle *pickle, const struct py_object *object,
                            struct key_depth depth, struct buffer *key)
{
    append_tag(key, KEY_INSTANCE);
    if (depth.ninstances++ == MAX_KEY_NINSTANCES)
        return;
    append_key(pickle, object->call->callee, depth, key);
    append_sequence(pickle, object->call->arguments, depth, key);
    append_key(pickle, object->call->keywords, depth, key);
    append_key(pickle, object->call->state, depth, key);
    append_sequence(pickle, object->call->pairs, depth, key);
    append_sequence(pickle, object->items, depth, key);
}

static void append_object(struct pickle *pickle, struct py_value value, struct key_depth depth,
                          struct buffer *key)
{
    const sercat_node *scalar = numpy_scalar(pickle, value);
    struct py_values items;
    struct text bytes;

    if (scalar && node_is_number(scalar))
        append_number(key, node_as_double(scalar),
                      node_kind(scalar) == SERCAT_INTEGER ? node_integer_bits(scalar) : 0);
    else if (standard_get_bytes(pickle, value, &bytes))
        append_text(key, bytes);
    else if (set_get_items(value, &items))
        append_set(pickle, items, depth, key);
    else if (value.kind == PY_CALL)
        append_instance(pickle, value.object, depth, key);
    else
        append_sequence(pickle, value.object->items, depth, key);
}

static void append_key(struct pickle *pickle, struct py_value value, struct key_depth depth,
                       struct buffer *key)
{
    if (!view_spend(pickle, py_cost(value)))
        return;
    if (value.kind == PY_BOOLEAN || value.kind == PY_INTEGER) {
        append_number(key, (double)value.integer, (uint64_t)value.integer);
    } else if (value.kind == PY_FLOAT) {
        append_number(key, value.real, 0);
    } else if (py_has_text(value)) {
        append_text(key, value.text);
    } else if (!py_has_object(value) || value.object->is_open ||
               depth.nobjects++ == MAX_KEY_DEPTH) {
        append_tag(key, KEY_NONE);
    } else {
        value.object->is_open = true;
        append_object(pickle, value, depth, key);
        value.object->is_open = false;
    }
}

/* Before protocol 4, a set is made by a call with a list. */
bool set_get_items(struct py_value value, struct py_values *items)
{
    const struct py_call *call = py_call_of(value, "builtins.set");

    if (value.kind == PY_SET) {
        *items = value.object->items;
        return true;
    }
    if (!call && !(call = py_call_of(value, "builtins.frozenset")))
        return false;

    struct py_value list = py_at(call->arguments, 0);
    *items = py_items(list);
    return call->arguments.count == 1 && (list.kind == PY_LIST || list.kind == PY_TUPLE);
}

bool set_add(struct pickle *pickle, struct py_values items, const struct path *path)
{
    struct keyed_item *sorted = sort_items(pickle, items, (struct key_depth){0});
    struct py_values list = {memory_allocate(items.count, sizeof *items.at), items.count, 0};

    for (size_t i = 0; i < items.count; i++) {
        list.at[i] = items.at[sorted[i].index];
        buffer_free(&sorted[i].key);
    }
    free(sorted);
    bool ok = view_add_sequence(pickle, FORM_SET, list, path);
    free(list.at);
    return ok;
}
