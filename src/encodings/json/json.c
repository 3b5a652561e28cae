/* The dialects of JSON, and what each cannot hold. */
#include "encodings/json/json.h"

#include "encodings/encodings.h"
#include "encodings/json/private.h"
#include "sercat/container.h"
#include "tree/pieces.h"

#define CEREAL_INDENT 4
#define PYTHON_INDENT 2
#define PLAIN_INDENT 2

struct text_search {
    sercat_context *context;
    enum sercat_problem problem;
    const char *message;
    bool may_go_on;
};

/* Reports the first name or string that is not UTF-8, and returns whether there was one. */
static bool report_first(struct text_search *search, const sercat_node *node,
                         const struct path *path)
{
    struct name_buffer scratch;
    uint64_t index = 0;

    if ((node_kind(node) == SERCAT_STRING && !text_is_utf8(node_text(node))) ||
        (!name_is_word(node_name(node)) && !text_is_utf8(name_text(node_name(node), &scratch)))) {
        search->may_go_on = path_report(search->context, search->problem, node_source(node), path,
                                        "%s", search->message);
        return true;
    }
    for (sercat_node *child = NULL; !list_is_plain(node) && node_next_part(node, &child);) {
        struct path step = path_stored(path, node, index);
        if (report_first(search, child, &step))
            return true;
        index += node_width(child);
    }
    return false;
}

static bool check_text(sercat_context *context, const sercat_node *tree,
                       enum sercat_problem problem, const char *message)
{
    struct text_search search = {context, problem, message, .may_go_on = true};

    report_first(&search, tree, NULL);
    return search.may_go_on;
}

static bool write_cereal(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    const struct json_dialect dialect = {NUMBER_RAPIDJSON, ESCAPE_MINIMAL, CEREAL_INDENT,
                                         .quotes_long = true};

    (void)context;
    json_write(tree, &dialect, output);
    return true;
}

bool json_write_as_python(sercat_context *context, const sercat_node *tree, const char *format,
                          sercat_output *output)
{
    const struct json_dialect dialect = {
        .numbers = NUMBER_PYTHON,
        .escapes = ESCAPE_PYTHON,
        .indent = node_has(tree, NODE_INDENTED) ? PYTHON_INDENT : 0,
    };

    if (!check_text(context, tree, SERCAT_LOSS,
                    context_printf(context, "%s cannot hold text that is not UTF-8", format)))
        return false;
    json_write(tree, &dialect, output);
    return true;
}

const char *sercat_get_json(sercat_context *context, const sercat_node *attribute,
                            const char *format)
{
    sercat_output *json = sercat_output_to_memory(context);
    const sercat_storage *storage = sercat_storage_of(attribute);
    size_t nproblems = context->nproblems;
    size_t nbytes;
    bool ok = json_write_as_python(context, attribute,
                                   context_printf(context, "JSON in %s", format), json);

    path_prefix_problems_with(context, nproblems, storage ? storage->path : NULL);
    sercat_write(json, "", 1);
    return ok ? (const char *)sercat_output_bytes(json, &nbytes) : NULL;
}

void json_write_plain(const sercat_node *view, const struct settings *settings,
                      sercat_output *output)
{
    const struct json_dialect dialect = {
        .numbers = NUMBER_PYTHON,
        .escapes = ESCAPE_PLAIN,
        .indent = settings->compact ? 0 : PLAIN_INDENT,
        .is_tight = settings->compact,
        .quotes_non_finite = true,
        .quotes_big = settings->quote_big,
        .has_colour = settings->colour,
    };

    json_write(view, &dialect, output);
}

static bool print_view(sercat_context *context, const sercat_node *view,
                       enum sercat_problem bad_text, sercat_output *output)
{
    if (!check_text(context, view, bad_text, "bytes that are not UTF-8 are shown as U+FFFD"))
        return false;
    json_write_plain(view, &context->settings, output);
    output_byte(output, '\n');
    return true;
}

bool json_print(sercat_context *context, const sercat_node *view, sercat_output *output)
{
    return print_view(context, view, SERCAT_WARNING, output);
}

/* A conversion must keep every value, which printing need not. */
static bool write_plain(sercat_context *context, const sercat_node *view, sercat_output *output)
{
    return print_view(context, view, SERCAT_LOSS, output);
}

const void *json_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "JSON: cereal and Shogun archives, Binsparse as text, or any other",
        .extensions = ".json",
        .model = SERCAT_MODEL_ARCHIVE,
        .flags = SERCAT_TEXT,
        .bid = json_bid,
        .read_with = json_read_with,
        .write = write_cereal,
    };

    return &encoding;
}

const void *json_plain_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "the plain view, as cat prints it",
        .extensions = "",
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_TEXT,
        .write = write_plain,
    };

    return &encoding;
}
