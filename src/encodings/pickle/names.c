/* The keys of a dict as the names of members. A key that is no string is spelled as by str(). */
#include "base/hash_table.h"
#include "encodings/pickle/objects.h"

#include <inttypes.h>
#include <stdlib.h>

#define MAX_TUPLE_DEPTH 8

static bool spell(struct pickle *pickle, struct py_value key, unsigned depth, struct buffer *name);

static void spell_text(struct text text, unsigned depth, struct buffer *name)
{
    const char *quote = depth > 0 ? "'" : "";

    buffer_append_string(name, quote);
    buffer_append(name, text.bytes, text.nbytes);
    buffer_append_string(name, quote);
}

static bool spell_node(const sercat_node *node, unsigned depth, struct buffer *name)
{
    if (node_kind(node) == SERCAT_STRING)
        spell_text(node_text(node), depth, name);
    else if (node_kind(node) == SERCAT_BOOLEAN)
        buffer_append_string(name, node_is_true(node) ? "True" : "False");
    else if (node_is_number(node))
        node_describe(node, name);
    else
        return false;
    return true;
}

static bool spell_tuple(struct pickle *pickle, struct py_values items, unsigned depth,
                        struct buffer *name)
{
    buffer_append_string(name, "(");
    for (size_t i = 0; i < items.count; i++) {
        buffer_append_string(name, i > 0 ? ", " : "");
        if (depth == MAX_TUPLE_DEPTH || !spell(pickle, items.at[i], depth + 1, name))
            return false;
    }
    buffer_append_string(name, items.count == 1 ? ",)" : ")");
    return true;
}

static bool spell(struct pickle *pickle, struct py_value key, unsigned depth, struct buffer *name)
{
    struct text bytes;

    if (!view_spend(pickle, py_cost(key)))
        return false;
    if (key.kind == PY_TUPLE)
        return spell_tuple(pickle, py_items(key), depth, name);
    if (key.kind == PY_BOOLEAN || key.kind == PY_FLOAT) {
        sercat_node node = key.kind == PY_FLOAT ? node_float(key.real) : node_boolean(key.integer);
        return spell_node(&node, depth, name);
    }
    if (key.kind == PY_NONE) {
        buffer_append_string(name, "None");
    } else if (key.kind == PY_INTEGER) {
        buffer_printf(name, "%" PRId64, key.integer);
    } else if (key.kind == PY_LONG || key.kind == PY_STRING) {
        spell_text(key.text, key.kind == PY_STRING ? depth : 0, name);
    } else if (standard_get_bytes(pickle, key, &bytes)) {
        spell_text(bytes, depth, name);
        return text_is_utf8(bytes);
    } else {
        const sercat_node *scalar = numpy_scalar(pickle, key);
        return scalar && spell_node(scalar, depth, name);
    }
    return true;
}

name_id *names_of_keys(struct pickle *pickle, struct py_values pairs)
{
    name_id *names = memory_allocate(pairs.count / 2, sizeof *names);
    struct hash_table seen = {0};
    struct buffer name = {0};
    bool ok = true;

    for (size_t i = 0; ok && i < pairs.count / 2; i++) {
        buffer_clear(&name);
        ok = spell(pickle, pairs.at[2 * i], 0, &name);
        if (ok) {
            names[i] = name_intern((struct text){buffer_string(&name), name.nbytes});
            ok = hash_table_put(&seen, names[i], 1) == 0;
        }
    }
    hash_table_free(&seen);
    buffer_free(&name);
    if (!ok)
        free(names);
    return ok ? names : NULL;
}
