#include "tree/selector.h"

#include "base/text.h"

#include <inttypes.h>

/* How many of a record's names a message lists. */
#define MAX_LISTED_NAMES 8

static bool take(struct text *rest, const char *prefix)
{
    if (!text_starts_with(*rest, prefix))
        return false;
    *rest = text_skip(*rest, strlen(prefix));
    return true;
}

static bool take_quoted_character(struct text *rest, struct buffer *name)
{
    char bytes[4];
    uint32_t character;

    if (rest->nbytes == 0)
        return false;
    if (rest->bytes[0] != '\\') {
        buffer_append(name, rest->bytes, 1);
        *rest = text_skip(*rest, 1);
        return true;
    }
    if (!escape_read(rest, &character))
        return false;
    buffer_append(name, bytes, utf8_encode(character, bytes));
    return true;
}

/* After the opening quote. */
static bool take_quoted_name(struct text *rest, struct selector_step *step)
{
    struct buffer name = {0};
    bool ok = true;

    while (ok && !take(rest, "\""))
        ok = take_quoted_character(rest, &name);
    step->kind = SELECTOR_MEMBER;
    step->name = name_intern((struct text){buffer_string(&name), name.nbytes});
    buffer_free(&name);
    return ok;
}

static struct text take_until(struct text *rest, const char *stops)
{
    struct text word = {rest->bytes, strcspn(rest->bytes, stops)};

    *rest = text_skip(*rest, word.nbytes);
    return word;
}

/* After the opening bracket. */
static bool take_bracket(struct text *rest, struct selector_step *step)
{
    if (take(rest, "]")) {
        step->kind = SELECTOR_EVERY;
        return true;
    }
    if (take(rest, "\""))
        return take_quoted_name(rest, step) && take(rest, "]");
    struct number number = number_parse(take_until(rest, "]"));
    if (number.kind != NUMBER_INTEGER)
        return false;
    step->kind = number.negative ? SELECTOR_INDEX_FROM_END : SELECTOR_INDEX;
    step->index = number.magnitude;
    return take(rest, "]");
}

static bool take_step(struct text *rest, struct selector_step *step, bool is_first)
{
    bool has_dot = take(rest, ".");

    if (take(rest, "["))
        return take_bracket(rest, step);
    if (!has_dot && !is_first)
        return false;
    if (take(rest, "\""))
        return take_quoted_name(rest, step);
    struct text name = take_until(rest, ".[]|\"");
    step->kind = SELECTOR_MEMBER;
    step->name = name_intern(name);
    return name.nbytes > 0;
}

const struct selector *selector_parse(sercat_context *context, const char *text)
{
    struct text rest = text_of(text);
    struct selector *selector = sercat_allocate(context, sizeof *selector);
    struct selector_step *steps = sercat_allocate(context, (rest.nbytes + 1) * sizeof *steps);

    selector->steps = steps;
    if (text_equals(rest, "."))
        return selector;
    do {
        if (!take_step(&rest, &steps[selector->nsteps], selector->nsteps == 0)) {
            sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                          "'%s' is not a path such as .model.layers[0] or .[\"two words\"]", text);
            return NULL;
        }
        selector->nsteps++;
    } while (rest.nbytes > 0);
    return selector;
}

static void report_no_member(sercat_context *context, const sercat_node *record, name_id name,
                             const struct path *path)
{
    struct buffer names = {0};

    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (cursor.index == MAX_LISTED_NAMES) {
            buffer_append_string(&names, ", ...");
            break;
        }
        buffer_printf(&names, "%s%s", cursor.index ? ", " : ", only ", NAME_STRING(cursor.label));
    }
    path_report(context, SERCAT_UNSUPPORTED, NULL, path, "there is no member \"%s\"%s",
                NAME_STRING(name), buffer_string(&names));
    buffer_free(&names);
}

/* These fill in path, whose parent is the container's. */
static const sercat_node *select_member(sercat_context *context, const sercat_node *record,
                                        name_id name, struct path *path)
{
    path->name = name;
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        if (cursor.label == name)
            return node_keep(context, cursor.item);
    }
    report_no_member(context, record, name, path->parent);
    return NULL;
}

static const sercat_node *select_item(sercat_context *context, const sercat_node *list,
                                      const struct selector_step *step, struct path *path)
{
    bool from_end = step->kind == SELECTOR_INDEX_FROM_END;
    uint64_t count = node_count(list);

    path->index = from_end ? count - step->index : step->index;
    if (path->index >= count) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path->parent,
                    "there is no item %s%" PRIu64 " in a list of %" PRIu64, from_end ? "-" : "",
                    step->index, count);
        return NULL;
    }
    struct cursor cursor = cursor_start_spelled(list, path->index);
    cursor_next(&cursor);
    return node_keep(context, cursor.item);
}

static const sercat_node *select_child(sercat_context *context, const sercat_node *node,
                                       const struct selector_step *step, struct path *path)
{
    bool by_name = step->kind == SELECTOR_MEMBER;

    if (step->kind == SELECTOR_EVERY) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path->parent,
                    "a path names one value, so it cannot hold []; pipe cat to jq for that");
        return NULL;
    }
    if (node_kind(node) != (by_name ? SERCAT_RECORD : SERCAT_LIST)) {
        path_report(context, SERCAT_UNSUPPORTED, NULL, path->parent, "%s has no %s%s",
                    node_kind_phrase(node), by_name ? "member " : "items", NAME_STRING(step->name));
        return NULL;
    }
    return by_name ? select_member(context, node, step->name, path)
                   : select_item(context, node, step, path);
}

const sercat_node *selector_apply(sercat_context *context, const struct selector *selector,
                                  const sercat_node *view, const struct path **path)
{
    *path = NULL;
    for (size_t i = 0; view && i < selector->nsteps; i++) {
        struct path *step = sercat_allocate(context, sizeof *step);
        step->parent = *path;
        *path = step;
        view = select_child(context, view, &selector->steps[i], step);
    }
    return view;
}
