#include "tree/cursor.h"

#include "io/input.h"
#include "tree/private.h"

struct cursor cursor_start(const sercat_node *container)
{
    struct cursor cursor;

    /* The rest is large, and is set before it is read. */
    cursor.item = NULL;
    cursor.index = UINT64_MAX;
    cursor.label = NAME_NONE;
    cursor.container = container;
    cursor.child = 0;
    cursor.run_index = 0;
    cursor.nunnamed = 0;
    cursor.spelling = (struct text){NULL, 0};
    return cursor;
}

/* Moves from the spelling of the item before index to its own. */
static void find_spelling(struct cursor *cursor, const struct packed *packed, uint64_t index)
{
    struct text previous = cursor->spelling;

    cursor->spelling = index == 0 ? packed->first_spelling : packed->spelling->next(previous);
    if (index > 0 && packed->spelling->input)
        input_step(packed->spelling->input, previous.bytes, cursor->spelling.bytes);
}

/* A row of a deferred array that has not been read stays deferred. */
static void load_subarray(struct cursor *cursor, const sercat_array *array, uint64_t index)
{
    sercat_array *row = &cursor->packed.array;

    cursor->packed = (struct packed){
        .array = {array->element, NULL, array->rank - 1, array->shape + 1,
                  .strides = array->strides + 1},
    };
    if (array->data) {
        row->data = (const char *)array->data + index * array->strides[0];
    } else {
        row->deferred = array->deferred;
        row->offset = array->offset + index * array->strides[0];
    }
    cursor->node = array_node(&cursor->packed);
    cursor->node.flags |= NODE_TRANSIENT;
}

/* Loads item index of a packed node of rank 1 or more. */
static void load_item(struct cursor *cursor, const sercat_node *node, uint64_t index)
{
    const struct packed *packed = node->value.packed;
    const sercat_array *array = &packed->array;
    const char *data = array->data ? (const char *)array->data + index * array->strides[0] : NULL;

    if (array->rank > 1)
        load_subarray(cursor, array, index);
    else if (element_is_scalar(array->element->type))
        cursor->node = array_vector_item(node, index);
    else
        cursor->node = array_element_value(array->element, data, &cursor->packed);
    /* Positions outside the input are ignored, so this helps a binary and harms nothing else. */
    cursor->node.source = data;
    if (packed->spelling && (index == 0 || cursor->spelling.bytes)) {
        find_spelling(cursor, packed, index);
        cursor->node.flags |= NODE_SPELLED;
        cursor->node.source = cursor->spelling.bytes;
        cursor->node.length = (uint32_t)cursor->spelling.nbytes;
    }
    cursor->node.type_name = packed->item_type_name;
}

/* Loads part index of one complex or record element. */
static void load_part(struct cursor *cursor, const sercat_array *array, uint64_t index)
{
    const sercat_element *element = array->element;
    const char *data = array->data;

    if (element_is_complex(element->type)) {
        data += index * element->nbytes / 2;
        cursor->node = element_load(element_complex_part(element->type), data);
    } else {
        const sercat_field *field = &element->fields[index];
        data += field->offset;
        cursor->node = array_element_value(field->element, data, &cursor->packed);
        if (field->name && element->type == SERCAT_TYPE_RECORD)
            cursor->node.name = name_of(field->name);
    }
    cursor->node.source = data;
}

/* Whether a cursor leaves a deferred array's rows unread: there is one, or they are large. */
static bool leaves_rows_deferred(const sercat_node *node)
{
    const sercat_array *array = array_header(node);

    return array->rank > 1 && array_is_deferred(node) &&
           (array->shape[0] == 1 || array_block_nrows(array) == 0);
}

static const sercat_node *next_packed(struct cursor *cursor, uint64_t index)
{
    /* The first step reads a deferred array. */
    const sercat_array *array = cursor->item || leaves_rows_deferred(cursor->container)
                                    ? array_header(cursor->container)
                                    : array_of(cursor->container);

    if (index >= node_count(cursor->container))
        return NULL;
    if (array->rank > 0)
        load_item(cursor, cursor->container, index);
    else
        load_part(cursor, array, index);
    return &cursor->node;
}

static const sercat_node *next_child(struct cursor *cursor)
{
    for (; cursor->child < cursor->container->length; cursor->child++, cursor->run_index = 0) {
        const sercat_node *child = &node_parts(cursor->container)[cursor->child];
        if (!node_has(child, NODE_RUN)) {
            cursor->child++;
            return child;
        }
        if (cursor->run_index < node_width(child)) {
            load_item(cursor, child, cursor->run_index);
            cursor->node.name = child->name;
            if (name_is_numbered(child->name))
                cursor->node.name += (name_id)cursor->run_index;
            cursor->run_index++;
            return &cursor->node;
        }
    }
    return NULL;
}

bool cursor_next(struct cursor *cursor)
{
    const sercat_node *container = cursor->container;

    if (node_has_nodes(container) && !node_has(container, NODE_HAS_RUNS))
        cursor->item =
            cursor->child < container->length ? &node_parts(container)[cursor->child++] : NULL;
    else if (node_has(container, NODE_PACKED))
        cursor->item = next_packed(cursor, cursor->index + 1);
    else
        cursor->item = node_is_container(container) ? next_child(cursor) : NULL;
    if (!cursor->item)
        return false;
    cursor->index++;
    if (container->kind == SERCAT_RECORD && cursor->item->name != NAME_NONE)
        cursor->label = cursor->item->name;
    else if (container->kind == SERCAT_RECORD)
        cursor->label = NAME_VALUE0 | (name_id)cursor->nunnamed++;
    return true;
}

bool cursor_find(struct cursor *cursor, name_id label)
{
    while (cursor_next(cursor)) {
        if (cursor->label == label)
            return true;
    }
    return false;
}

static void skip_children(struct cursor *cursor, uint64_t nskipped)
{
    for (; cursor->child < cursor->container->length; cursor->child++) {
        const sercat_node *child = &node_parts(cursor->container)[cursor->child];
        uint64_t width = node_width(child);
        if (child->name == NAME_NONE)
            cursor->nunnamed += width < nskipped ? width : nskipped;
        if (nskipped < width) {
            cursor->run_index = nskipped;
            return;
        }
        nskipped -= width;
    }
}

struct cursor cursor_start_at(const sercat_node *container, uint64_t index)
{
    struct cursor cursor = cursor_start(container);
    const sercat_array *array = array_header(container);

    if (array && array->rank == 0) {
        while (cursor.index + 1 < index && cursor_next(&cursor))
            continue;
        cursor.item = NULL;
        return cursor;
    }
    cursor.index = index - 1;
    if (array)
        cursor.nunnamed = index;
    else if (container->kind == SERCAT_LIST && !node_has(container, NODE_HAS_RUNS))
        cursor.child = index < container->length ? (uint32_t)index : container->length;
    else if (node_is_container(container))
        skip_children(&cursor, index);
    return cursor;
}

struct cursor cursor_start_spelled(const sercat_node *container, uint64_t index)
{
    struct cursor cursor = cursor_start_at(container, index);
    const sercat_node *vector = container;
    uint64_t nskipped = index;

    if (node_has(container, NODE_HAS_RUNS) && cursor.run_index > 0) {
        vector = &node_parts(container)[cursor.child];
        nskipped = cursor.run_index;
    }
    if (!node_has(vector, NODE_PACKED) || !vector->value.packed->spelling)
        return cursor;
    for (uint64_t i = 0; i < nskipped && i < node_count(vector); i++)
        find_spelling(&cursor, vector->value.packed, i);
    return cursor;
}
