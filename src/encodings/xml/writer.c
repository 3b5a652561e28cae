/* Writing a tree as cereal's XML. */
#include "encodings/xml/private.h"
#include "io/base64.h"
#include "tree/path.h"
#include "tree/pieces.h"

/* Room for an indented number between two tags that are words. */
#define PLAIN_LINE_NBYTES \
    (MAX_INDENT_DEPTH + 2 * sizeof(struct name_buffer) + NUMBER_MAX_NBYTES + sizeof "<></>\n")

/*
 * Where an element stands. Without a name it is valueN, with N the number. At 16 bytes, it is
 * passed in registers.
 */
struct tag_position {
    name_id name;
    uint16_t depth;
    bool is_beside_number; /* in a list, where a string would make its neighbours strings too */
    uint64_t number;
};

static void write_element(sercat_output *output, const sercat_node *node,
                          struct tag_position position);

/* ---- Text ---- */

static const char *const entities[256] = {
    ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;", ['\''] = "&apos;",
};

static void write_escaped(sercat_output *output, struct text text)
{
    size_t start = 0;
    for (size_t i = 0; i < text.nbytes; i++) {
        const char *entity = entities[(unsigned char)text.bytes[i]];
        if (!entity)
            continue;
        output_bytes(output, text.bytes + start, i - start);
        output_string(output, entity);
        start = i + 1;
    }
    output_bytes(output, text.bytes + start, text.nbytes - start);
}

/* Closes the start tag too, since the text decides on its last attribute. */
static void write_text(sercat_output *output, struct text text)
{
    text.nbytes = text.nbytes > 0 ? strnlen(text.bytes, text.nbytes) : 0;
    if (text.nbytes == 0) {
        output_byte(output, '>');
        return;
    }
    if (xml_is_blank(text.bytes[0]) || xml_is_blank(text.bytes[text.nbytes - 1]))
        output_string(output, " xml:space=\"preserve\"");
    output_byte(output, '>');
    write_escaped(output, text);
}

/* Of a boolean or a number. */
static char *put_value(char *next, const sercat_node *node)
{
    if (node_kind(node) == SERCAT_BOOLEAN)
        return node_is_true(node) ? output_put(next, "true") : output_put(next, "false");
    return node_format_number(next, node, NUMBER_IOSTREAM);
}

/* From the '>' of the start tag. */
static void write_scalar(sercat_output *output, const sercat_node *node)
{
    if (node_kind(node) == SERCAT_STRING) {
        write_text(output, node_text(node));
    } else if (node_kind(node) == SERCAT_BYTES) {
        output_byte(output, '>');
        base64_write(output, node_text(node));
    } else if (node_type(node) == SERCAT_TYPE_CHAR) {
        char byte = 0;
        element_store(SERCAT_TYPE_CHAR, node, &byte);
        write_text(output, (struct text){&byte, 1});
    } else if (node_has(node, NODE_SPELLED) && node_has(node, NODE_GUESSED | NODE_WIDE)) {
        write_text(output, node_spelling(node));
    } else {
        char *next = output_reserve(output, 1 + NUMBER_MAX_NBYTES);
        output->next = put_value(output_put(next, ">"), node);
    }
}

/* ---- Tags ---- */

/* Needs room for MAX_INDENT_DEPTH bytes. */
static inline char *put_indent(char *next, unsigned depth)
{
    if (depth <= 8)
        memset(next, '\t', 8);
    else
        memset(next, '\t', MAX_INDENT_DEPTH);
    return next + (depth < MAX_INDENT_DEPTH ? depth : MAX_INDENT_DEPTH);
}

static inline void write_indent(sercat_output *output, unsigned depth)
{
    output->next = put_indent(output_reserve(output, MAX_INDENT_DEPTH), depth);
}

static inline bool has_word(struct tag_position position)
{
    return position.name == NAME_NONE || name_is_word(position.name);
}

/* Needs the room of a name_buffer. */
static inline char *put_word(char *next, struct tag_position position)
{
    return position.name == NAME_NONE ? name_format_numbered(next, position.number)
                                      : name_format_word(next, position.name);
}

static inline void write_name(sercat_output *output, struct tag_position position)
{
    char *next = output_reserve(output, sizeof(struct name_buffer));
    struct name_buffer scratch;

    if (has_word(position))
        output->next = put_word(next, position);
    else
        xml_name_write(output, name_text(position.name, &scratch));
}

static bool is_spelled_as_other_kind(struct text text)
{
    sercat_node guess = node_guess(text);

    return node_kind(&guess) != SERCAT_STRING;
}

/* Whether a reader without types would take this value, or a neighbour, for another kind. */
static bool needs_string_mark(const sercat_node *node, struct tag_position position)
{
    if ((node_kind(node) != SERCAT_STRING && node_kind(node) != SERCAT_BYTES) ||
        node_has(node, NODE_GUESSED) || node_type_name(node) != NAME_NONE)
        return false;
    if (node_kind(node) == SERCAT_STRING)
        return position.is_beside_number || is_spelled_as_other_kind(node_text(node));
    /* Only base64 without padding can look like a number. */
    if (node_length(node) == 0 || node_length(node) % 3 != 0)
        return position.is_beside_number;
    sercat_output text;
    output_init(&text, NULL, NULL);
    base64_write(&text, node_text(node));
    bool is_other =
        is_spelled_as_other_kind((struct text){text.start, (size_t)(text.next - text.start)});
    output_free(&text);
    return position.is_beside_number || is_other;
}

/* All but its '>'. */
static void write_start_tag(sercat_output *output, const sercat_node *node,
                            struct tag_position position)
{
    write_indent(output, position.depth);
    output_byte(output, '<');
    write_name(output, position);
    if (node_type_name(node) != NAME_NONE) {
        struct name_buffer scratch;
        output_string(output, " type=\"");
        write_escaped(output, name_text(node_type_name(node), &scratch));
        output_byte(output, '"');
    }
    if (node_kind(node) == SERCAT_LIST)
        output_string(output, XML_LIST_ATTRIBUTE);
    else if (needs_string_mark(node, position))
        output_string(output, " as=\"string\"");
}

static void write_end_tag(sercat_output *output, struct tag_position position)
{
    output_string(output, "</");
    write_name(output, position);
    output_string(output, ">\n");
}

/* ---- Lists and runs ---- */

/* "<valueN>" for one N after another, without dividing. */
struct counting_tag {
    char bytes[sizeof(struct name_buffer)];
    size_t nbytes;
    uint64_t number;
};

static void counting_tag_set(struct counting_tag *tag, uint64_t number)
{
    tag->nbytes = (size_t)(output_put(name_format_numbered(tag->bytes, number), ">") - tag->bytes);
    tag->number = number;
}

static inline void counting_tag_advance(struct counting_tag *tag)
{
    char *last_digit = &tag->bytes[tag->nbytes - 2];
    tag->number++;
    if (*last_digit < '9')
        ++*last_digit;
    else
        counting_tag_set(tag, tag->number);
}

static inline char *put_counting_tag(char *next, const struct counting_tag *tag)
{
    memcpy(next, tag->bytes, sizeof tag->bytes);
    return next + tag->nbytes;
}

/* The bulk of most archives: unnamed numbers without attributes. */
static void write_plain_items(sercat_output *output, struct slice slice, struct tag_position first)
{
    struct counting_tag tag = {0};

    counting_tag_set(&tag, first.number + slice.offset + slice.first);
    for (uint64_t i = slice.first; i < slice.end; i++) {
        sercat_node item = array_vector_item(slice.items, i);
        char *next = put_indent(output_reserve(output, PLAIN_LINE_NBYTES), first.depth);
        next = put_counting_tag(output_put(next, "<"), &tag);
        next = put_value(next, &item);
        next = put_counting_tag(output_put(next, "</"), &tag);
        output->next = output_put(next, "\n");
        counting_tag_advance(&tag);
    }
}

static bool has_plain_items(const sercat_node *items, name_id name)
{
    return array_as_vector(items) && name == NAME_NONE && node_type(items) != SERCAT_TYPE_CHAR &&
           !node_has(items, NODE_GUESSED) && node_packed(items)->item_type_name == NAME_NONE;
}

/* The state is the position of the container's first item. */
static void write_items(sercat_output *output, struct slice slice, const void *state)
{
    const struct tag_position *first = state;
    struct tag_position position = *first;

    if (has_plain_items(slice.items, first->name)) {
        write_plain_items(output, slice, *first);
        return;
    }
    struct cursor cursor = cursor_start_at(slice.items, slice.first);
    for (uint64_t i = slice.first; i < slice.end && cursor_next(&cursor); i++) {
        position.number = first->number + slice.offset + i;
        write_element(output, cursor.item, position);
    }
}

/* The items of a list or a run. */
static void write_series(sercat_output *output, const sercat_node *items, struct tag_position first)
{
    /* Spellings can only be found one after another. */
    if (node_has(items, NODE_GUESSED))
        write_items(output, (struct slice){items, 0, node_count(items), 0}, &first);
    else
        slices_write(output, items, write_items, &first);
}

/* ---- Elements ---- */

static struct tag_position place_member(const sercat_node *member, uint16_t depth,
                                        uint64_t *nunnamed)
{
    struct tag_position position = {.name = node_name(member), .depth = depth};
    if (node_name(member) == NAME_NONE) {
        position.number = *nunnamed;
        *nunnamed += node_width(member);
    } else if (name_is_numbered(node_name(member))) {
        position.name = NAME_NONE;
        position.number = node_name(member) - NAME_VALUE0;
    }
    return position;
}

/* Most members of small records: a number without attributes, in a tag that needs no escape. */
static bool is_plain_number(const sercat_node *node, struct tag_position position)
{
    return node_is_number(node) && node_type(node) != SERCAT_TYPE_CHAR &&
           node_type_name(node) == NAME_NONE && !node_has(node, NODE_GUESSED | NODE_WIDE) &&
           has_word(position);
}

static void write_plain_number(sercat_output *output, const sercat_node *node,
                               struct tag_position position)
{
    char *next = put_indent(output_reserve(output, PLAIN_LINE_NBYTES), position.depth);
    char *name = output_put(next, "<");

    next = put_word(name, position);
    size_t name_nbytes = (size_t)(next - name);
    next = output_put(put_value(output_put(next, ">"), node), "</");
    memmove(next, name, sizeof(struct name_buffer));
    output->next = output_put(next + name_nbytes, ">\n");
}

static void write_members(sercat_output *output, const sercat_node *record, uint16_t depth)
{
    uint64_t nunnamed = 0;
    for (sercat_node *member = NULL; node_next_part(record, &member);) {
        struct tag_position position = place_member(member, depth, &nunnamed);
        if (node_has(member, NODE_RUN))
            write_series(output, member, position);
        else if (is_plain_number(member, position))
            write_plain_number(output, member, position);
        else
            write_element(output, member, position);
    }
}

static void write_fields(sercat_output *output, const sercat_node *record, uint16_t depth)
{
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);)
        write_element(output, cursor.item,
                      (struct tag_position){.name = cursor.label, .depth = depth});
}

/* The items of a list that a declaration has typed are all of one kind. */
static bool has_number_or_boolean(const sercat_node *list)
{
    for (sercat_node *part = NULL; !list_is_typed(list) && node_next_part(list, &part);) {
        if (node_is_number(part) || node_kind(part) == SERCAT_BOOLEAN || node_has(part, NODE_RUN))
            return true;
    }
    return false;
}

static void write_element(sercat_output *output, const sercat_node *node,
                          struct tag_position position)
{
    write_start_tag(output, node, position);
    if (node_kind(node) == SERCAT_NULL || (node_is_container(node) && node_count(node) == 0)) {
        output_string(output, "/>\n");
        return;
    }
    if (node_is_container(node)) {
        uint16_t inner_depth = (uint16_t)(position.depth + 1);
        output_string(output, ">\n");
        if (node_kind(node) == SERCAT_LIST)
            write_series(output, node,
                         (struct tag_position){.depth = inner_depth,
                                               .is_beside_number = has_number_or_boolean(node)});
        else if (node_has(node, NODE_PACKED))
            write_fields(output, node, inner_depth);
        else
            write_members(output, node, inner_depth);
        write_indent(output, position.depth);
    } else {
        write_scalar(output, node);
    }
    write_end_tag(output, position);
}

/* Reports every value that XML cannot hold. Packed arrays have none. */
static bool check_losses(sercat_context *context, const sercat_node *node, const struct path *path)
{
    if (node_kind(node) == SERCAT_NULL)
        return path_report(context, SERCAT_LOSS, node_source(node), path, "XML cannot hold a null");
    if (node_kind(node) == SERCAT_STRING && node_length(node) > 0 &&
        memchr(node_text(node).bytes, '\0', node_length(node)))
        return path_report(context, SERCAT_LOSS, node_source(node), path,
                           "XML cannot hold a NUL in a string");
    if (!node_has_nodes(node) || list_is_plain(node))
        return true;

    struct path step = path_stored(path, node, 0);
    for (sercat_node *child = NULL; node_next_part(node, &child);) {
        if (!node_is_number(child) && !check_losses(context, child, &step))
            return false;
        step.index += node_width(child);
    }
    return true;
}

bool xml_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    if ((!node_is_container(tree) &&
         !path_report(context, SERCAT_LOSS, node_source(tree), NULL,
                      "XML cannot hold %s alone, outside a record or list",
                      node_kind_phrase(tree))) ||
        !check_losses(context, tree, NULL))
        return false;

    sercat_node only_member = *tree;
    node_set_name(&only_member, NAME_NONE);
    sercat_node wrapper = node_container(SERCAT_RECORD, &only_member, 1);
    sercat_node root = node_is_container(tree) ? *tree : wrapper;
    struct name_buffer scratch;
    struct text own = name_text(node_type_name(&root), &scratch);
    struct tag_position position = {.name = name_of(XML_ROOT_NAME)};

    if (text_take_prefix(&own, XML_OWN_ROOT_MARK)) {
        position.name = xml_name_intern(own);
        node_set_type_name(&root, NAME_NONE);
    }
    output_string(output, "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n");
    write_element(output, &root, position);
    output_byte(output, '\n');
    return true;
}
