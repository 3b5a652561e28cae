/* Telling a declaration from an ordinary JSON document that has a member called "root". */
#include "declaration/parser.h"

#include <ctype.h>

/* The TYPE of a member that is written "TYPE" or ["NAME", "TYPE"]. */
static bool get_member_type(const sercat_node *member, struct text *type)
{
    struct cursor cursor = cursor_start(member);

    if (node_kind(member) != SERCAT_LIST)
        return node_get_string(member, type);
    return node_count(member) == 2 && cursor_next(&cursor) &&
           node_kind(cursor.item) == SERCAT_STRING && cursor_next(&cursor) &&
           node_get_string(cursor.item, type);
}

static bool is_list_of_members(const sercat_node *list)
{
    struct text type;

    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        if (!get_member_type(cursor.item, &type))
            return false;
    }
    return node_kind(list) == SERCAT_LIST;
}

/* Whether a type begins with a built-in name, or is like Mat[T]. */
static bool is_plainly_type(struct text type, bool needs_bracket)
{
    struct text name = text_before(type, "[");
    bool has_bracket = text_starts_with(text_skip(type, name.nbytes), "[");

    if (builtin_named(name))
        return has_bracket || !needs_bracket;
    return has_bracket && isupper((uint8_t)type.bytes[0]);
}

/* With includes, the type of a named member may be any name. */
static bool is_plainly_member(const sercat_node *member, bool has_includes)
{
    struct text type;

    if (get_member_type(member, &type))
        return is_plainly_type(type, false) || (has_includes && node_kind(member) == SERCAT_LIST);
    if (node_member(member, "label") && node_get_string(node_member(member, "type"), &type))
        return is_plainly_type(type, false) || has_includes;
    return (node_member(member, "loop") && node_member(member, "label")) ||
           (node_member(member, "if") && node_member(member, "then")) ||
           (node_member(member, "switch") && node_member(member, "cases"));
}

static bool is_plainly_root(const sercat_node *root, bool has_includes)
{
    struct text type;

    if (node_get_string(root, &type))
        return is_plainly_type(type, true);
    if (node_kind(root) == SERCAT_RECORD)
        root = node_member(root, "members");
    if (!root || node_kind(root) != SERCAT_LIST)
        return false;
    for (struct cursor cursor = cursor_start(root); cursor_next(&cursor);) {
        if (is_plainly_member(cursor.item, has_includes))
            return true;
    }
    return false;
}

/* Only the keys of a declaration, and a root that other documents would hardly have. */
static bool is_plainly_declaration(const sercat_node *document)
{
    const sercat_node *root = node_member(document, "root");
    const sercat_node *roots = node_member(document, "roots");
    bool has_includes = node_member(document, "include") != NULL;
    uint64_t nknown = 0;

    for (const char *const *key = declaration_keys; *key; key++)
        nknown += node_member(document, *key) != NULL;
    if (nknown < node_count(document))
        return false;
    for (struct cursor cursor = cursor_start(roots); roots && cursor_next(&cursor);) {
        if (node_kind(roots) == SERCAT_RECORD && is_plainly_root(cursor.item, has_includes))
            return true;
    }
    return root && is_plainly_root(root, has_includes);
}

/* Whether all that stands beside the root is one member that may be a misspelt custom_types. */
static bool has_misspelt_types(const sercat_node *document)
{
    for (struct cursor cursor = cursor_start(document); cursor_next(&cursor);) {
        if (strcasestr(NAME_STRING(cursor.label), "type"))
            return node_count(document) == 2;
    }
    return false;
}

bool declaration_recognise(const sercat_node *document)
{
    const sercat_node *root = node_member(document, "root");

    if (node_member(document, "custom_types"))
        return root || node_member(document, "roots") || node_member(document, "include") ||
               node_count(document) <= 2;
    if (root && is_list_of_members(root) &&
        (node_count(document) == 1 || has_misspelt_types(document)))
        return true;
    return is_plainly_declaration(document);
}
