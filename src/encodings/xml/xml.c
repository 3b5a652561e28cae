#include "encodings/xml/xml.h"

#include "encodings/xml/private.h"
#include "io/input.h"
#include "tree/path.h"
#include "tree/pieces.h"

#include <ctype.h>
#include <sys/param.h>

#define SNIFFED_NBYTES 64
#define MAX_QUOTED_NAME_NBYTES 60

static int xml_bid(const sercat_input *input)
{
    if (!input->content.bytes || xml_boost_bid(input) != SERCAT_BID_NO)
        return SERCAT_BID_NO;
    struct text text = text_skip_byte_order_mark(input->content);
    const char *end = text.bytes + text.nbytes;
    text.bytes = xml_skip_blanks(text.bytes, end);
    text.nbytes = (size_t)(end - text.bytes);

    if (text_starts_with(text, "<?xml") || text_starts_with(text, "<" XML_ROOT_NAME))
        return SERCAT_BID_CERTAIN;
    if (text_starts_with(text, "<!--") || text_starts_with(text, "<!DOCTYPE"))
        return SERCAT_BID_LIKELY;
    /* Other XML is no archive, but deserves to be told so. */
    bool has_tag = text.nbytes > 2 && text.bytes[0] == '<' && isalpha((unsigned char)text.bytes[1]);
    size_t nbytes = text.nbytes < SNIFFED_NBYTES ? text.nbytes : SNIFFED_NBYTES;
    return has_tag && !memchr(text.bytes, '\0', nbytes) && memchr(text.bytes, '>', nbytes)
               ? SERCAT_BID_POSSIBLE
               : SERCAT_BID_NO;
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

static bool xml_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    if (!node_is_container(tree) &&
        !path_report(context, SERCAT_LOSS, node_source(tree), NULL,
                     "XML cannot hold %s alone, outside a record or list", node_kind_phrase(tree)))
        return false;
    if (!check_losses(context, tree, NULL))
        return false;
    xml_write_document(tree, output);
    return true;
}

/* The name of the root element. It is empty if a fault comes first, which the parser reports. */
static struct text find_root_name(struct text document)
{
    struct xml_filter filter;

    xml_filter_init(&filter, document);
    while (!xml_filter_peek_tag(&filter) && !filter.is_done)
        xml_filter_next(&filter, 1);
    const struct xml_tag *tag = xml_filter_peek_tag(&filter);
    struct text name = tag ? xml_tag_name(tag) : text_of("");
    xml_filter_free(&filter);
    return name;
}

/* Each appended archive begins with a declaration of its own. */
static sercat_node *read_first(sercat_context *context, const sercat_input *input,
                               sercat_reading *reading)
{
    static const char mark[] = "<?xml ";
    struct text text = input->content;
    const char *end = text.bytes + text.nbytes;
    const char *tag_end = reading->many ? memchr(text.bytes, '>', text.nbytes) : NULL;
    const char *next =
        tag_end ? memmem(tag_end, (size_t)(end - tag_end), mark, strlen(mark)) : NULL;

    if (!next)
        return xml_read_with(context, input, reading);
    reading->nbytes_left = (size_t)(end - next);
    return xml_read(context,
                    sercat_input_from_memory(context, text.bytes, (size_t)(next - text.bytes)));
}

static sercat_node *read_archive(sercat_context *context, const sercat_input *input,
                                 sercat_reading *reading)
{
    struct text name = find_root_name(input->content);
    bool is_own = name.nbytes > 0 && !text_equals(name, XML_ROOT_NAME);

    if (is_own && !reading->is_named) {
        sercat_report(context, SERCAT_INVALID, name.bytes - 1, NULL,
                      "the root element is <%.*s>, not <" XML_ROOT_NAME
                      ">: this XML is not a cereal archive; if it is one, give --from xml",
                      (int)MIN(name.nbytes, MAX_QUOTED_NAME_NBYTES), name.bytes);
        return NULL;
    }
    decoding_of(reading)->is_untyped = true;
    sercat_node *root = read_first(context, input, reading);
    if (root && is_own)
        node_set_type_name(root, name_of(context_printf(context, XML_OWN_ROOT_MARK "%.*s",
                                                        (int)name.nbytes, name.bytes)));
    return root;
}

const void *xml_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "cereal XML",
        .extensions = ".xml",
        .model = SERCAT_MODEL_ARCHIVE,
        .flags = SERCAT_TEXT,
        .bid = xml_bid,
        .read = xml_read,
        .read_with = read_archive,
        .write = xml_write,
    };
    return &encoding;
}
