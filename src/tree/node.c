#include "tree/node.h"

#include "tree/array.h"
#include "tree/private.h"

const sercat_node node_empty_list = {.kind = SERCAT_LIST};
const sercat_node node_empty_record = {.kind = SERCAT_RECORD};

sercat_node node_string(struct text text)
{
    return (sercat_node){
        .kind = SERCAT_STRING,
        .length = (uint32_t)text.nbytes,
        .value.bytes = text.bytes ? text.bytes : "",
    };
}

sercat_node node_bytes(struct text bytes)
{
    sercat_node node = node_string(bytes);

    node.kind = SERCAT_BYTES;
    return node;
}

sercat_node node_guess(struct text text)
{
    struct number number = number_parse(text);
    sercat_node node;

    if (number.kind != NUMBER_NONE) {
        node = node_number(number, text);
    } else if (text_equals(text, "true") || text_equals(text, "false")) {
        node = node_boolean(text.bytes[0] == 't');
        node.flags = NODE_SPELLED;
        node.source = text.bytes;
        node.length = (uint32_t)text.nbytes;
    } else {
        node = node_string(text);
    }
    node.flags |= NODE_GUESSED;
    return node;
}

sercat_node node_container(enum sercat_kind kind, sercat_node *children, size_t nchildren)
{
    sercat_node node = {
        .kind = (uint8_t)kind,
        .length = (uint32_t)nchildren,
        .value.children = children,
    };

    for (size_t i = 0; i < nchildren; i++) {
        if (node_has(&children[i], NODE_RUN))
            node.flags = NODE_HAS_RUNS;
    }
    return node;
}

sercat_node node_lasting(sercat_context *context, const sercat_node *node)
{
    sercat_node copy = *node;

    if (node_has(node, NODE_TRANSIENT)) {
        copy.value.packed = context_copy(context, node->value.packed, sizeof(struct packed));
        node_clear(&copy, NODE_TRANSIENT);
    }
    return copy;
}

sercat_node *node_keep(sercat_context *context, const sercat_node *node)
{
    sercat_node *copy = sercat_allocate(context, sizeof *copy);

    *copy = node_lasting(context, node);
    return copy;
}

static void copy_children(sercat_context *context, sercat_node *node)
{
    if (list_source_of(node))
        list_change_pieces(context, node, NULL);
    if (!node_has_nodes(node) || list_source_of(node))
        return;
    size_t nchildren = (size_t)node->length + (node_has(node, NODE_BINARY_FORM) ? 1 : 0);
    sercat_node *children = sercat_allocate(context, nchildren * sizeof *children);
    for (size_t i = 0; i < nchildren; i++) {
        children[i] = node_parts(node)[i];
        copy_children(context, &children[i]);
    }
    node_set_parts(node, children, node->length);
}

sercat_node *node_copy_tree(sercat_context *context, const sercat_node *node)
{
    sercat_node *copy = node_keep(context, node);

    copy_children(context, copy);
    return copy;
}

void node_replace(sercat_node *node, sercat_node value)
{
    /* A spelling is found through source, so a value that has one brings its own. An origin is
     * found there too, and gives way only to a spelling that the value cannot do without. */
    if (node_link(node) && !node_has(&value, NODE_WIDE))
        node_clear(&value, NODE_SPELLED);
    value.source = node_has(&value, NODE_SPELLED) ? node_source(&value) : node->source;
    value.type_name = node_has(&value, NODE_SPELLED) ? node_type_name(node) : node->type_name;
    value.name = node->name;
    *node = value;
}

void node_set_origin(sercat_context *context, sercat_node *node, const struct origin *origin)
{
    if (node_link(node))
        node_set_type_name(node, NAME_NONE);
    if (!origin)
        return;
    struct origin_link *link = sercat_allocate(context, sizeof *link);
    *link = (struct origin_link){origin, node->source};
    node->source = (const char *)link;
    node->type_name = NODE_HAS_ORIGIN;
}

uint64_t node_count(const sercat_node *node)
{
    const sercat_array *array = array_header(node);

    if (array && array->rank > 0)
        return array->shape[0];
    if (array)
        return element_is_complex(array->element->type) ? 2 : array->element->nfields;
    if (!node_is_container(node))
        return 0;
    if (!node_has(node, NODE_HAS_RUNS))
        return node->length;
    uint64_t count = 0;
    for (uint32_t i = 0; i < node->length; i++)
        count += node_width(&node->value.children[i]);
    return count;
}

sercat_node *node_member(const sercat_node *record, const char *name)
{
    if (!record || record->kind != SERCAT_RECORD || node_has(record, NODE_PACKED))
        return NULL;
    for (uint32_t i = 0; i < record->length; i++) {
        sercat_node *member = &node_parts(record)[i];
        if (!node_has(member, NODE_RUN) && name_is(member->name, name))
            return member;
    }
    return NULL;
}

bool node_get_unsigned(const sercat_node *node, uint64_t *value)
{
    if (!node || node->kind != SERCAT_INTEGER || node_has(node, NODE_NEGATIVE))
        return false;
    *value = node->value.magnitude;
    return true;
}

bool node_get_signed(const sercat_node *node, int64_t *value)
{
    if (!node || node->kind != SERCAT_INTEGER || !element_holds_integer(SERCAT_TYPE_INT64, node))
        return false;
    *value = (int64_t)node_integer_bits(node);
    return true;
}

bool node_get_string(const sercat_node *node, struct text *text)
{
    if (node && node->kind == SERCAT_STRING)
        *text = node_text(node);
    else if (node && node_has(node, NODE_GUESSED) && node_has(node, NODE_SPELLED))
        *text = node_spelling(node);
    else
        return false;
    return true;
}

double node_as_double(const sercat_node *number)
{
    if (number->kind == SERCAT_INTEGER) {
        double magnitude = (double)number->value.magnitude;
        return node_has(number, NODE_NEGATIVE) ? -magnitude : magnitude;
    }
    if (number->type == SERCAT_TYPE_LONGDOUBLE)
        return (double)number_load_long_double(number->value.bytes);
    return number->value.real;
}

long double node_as_long_double(const sercat_node *number)
{
    long double value;

    if (number->kind == SERCAT_INTEGER) {
        value = (long double)number->value.magnitude;
        return node_has(number, NODE_NEGATIVE) ? -value : value;
    }
    if (number->type == SERCAT_TYPE_LONGDOUBLE)
        return number_load_long_double(number->value.bytes);
    if (node_has(number, NODE_WIDE) && number_parse_long_double(node_spelling(number), &value))
        return value;
    return number->value.real;
}
