/*
 * Paths are matched in the view. The values go into a copy of the view if that can be turned back
 * into an archive, and otherwise into a copy of the stored tree.
 */
#include "set/set.h"

#include "tree/collection.h"
#include "tree/equal.h"

#include <inttypes.h>

struct setting {
    struct editor editor;
    sercat_node *tree;
    const sercat_node *value;
    name_id new_member; /* which each match gets; NAME_NONE if the match itself gets the value */
    bool ok;
};

static bool set_value(struct setting *setting, const sercat_node *old, const struct path *path,
                      const sercat_node *value);

/* Whether a value has the same members as another, or as many items. */
static bool has_same_children(const sercat_node *value, const sercat_node *old)
{
    struct cursor there = cursor_start(old);

    if (!node_is_container(old) || node_kind(value) != node_kind(old) ||
        node_count(value) != node_count(old))
        return false;
    for (struct cursor here = cursor_start(value); cursor_next(&here) && cursor_next(&there);) {
        if (here.label != there.label)
            return false;
    }
    return true;
}

static bool set_children(struct setting *setting, const sercat_node *old, const struct path *path,
                         const sercat_node *value)
{
    struct cursor there = cursor_start(old);

    for (struct cursor here = cursor_start(value); cursor_next(&here) && cursor_next(&there);) {
        struct path step = path_item(path, &there);
        if (!equal_values(here.item, there.item) &&
            !set_value(setting, there.item, &step, here.item))
            return false;
    }
    return true;
}

/* In a stored tree, going member by member keeps the bookkeeping between the members. */
static bool set_value(struct setting *setting, const sercat_node *old, const struct path *path,
                      const sercat_node *value)
{
    bool is_slice = path && path->is_slice;

    if ((is_slice || setting->editor.explain) && has_same_children(value, old))
        return set_children(setting, old, path, value);
    if (is_slice)
        return path_report(setting->editor.context, SERCAT_INVALID, NULL, path,
                           "this slice needs a list of %" PRIu64 " items", node_count(old));
    return editor_replace(&setting->editor, setting->tree, path, value);
}

static bool visit_match(const sercat_node *match, const struct path *path, void *state)
{
    struct setting *setting = state;
    struct path member = path_member(path, setting->new_member);

    if (setting->new_member == NAME_NONE)
        setting->ok = set_value(setting, match, path, setting->value);
    else if (node_kind(match) == SERCAT_RECORD)
        setting->ok = editor_replace(&setting->editor, setting->tree, &member, setting->value);
    else
        setting->ok =
            path_report(setting->editor.context, SERCAT_INVALID, NULL, &member,
                        "only a record can get a member, and this is %s", node_kind_phrase(match));
    return setting->ok;
}

/* If a path matches nothing, the names at its end are those of new members. */
static bool assign(struct setting *setting, const sercat_node *view, struct assignment assignment)
{
    sercat_context *context = setting->editor.context;
    struct selector selector = *assignment.selector;
    size_t nproblems = context->nproblems;

    setting->value = assignment.value;
    setting->new_member = NAME_NONE;
    while (!selector_each(context, &selector, view, visit_match, setting)) {
        if (!setting->ok || selector.nsteps == 0 ||
            selector.steps[selector.nsteps - 1].kind != SELECTOR_MEMBER)
            return false;
        context_forget(context, nproblems);
        if (setting->new_member != NAME_NONE) {
            struct collection record = {.context = context};
            collection_add(&record, setting->new_member, *setting->value);
            sercat_node value = collection_record(&record);
            setting->value = node_keep(context, &value);
        }
        setting->new_member = selector.steps[--selector.nsteps].name;
    }
    return setting->ok;
}

/* Each assignment sees the result of those before it. */
static bool set_in_view(struct archive *archive, struct assignments assignments)
{
    sercat_context *context = archive->context;
    struct setting setting = {{context, .keeps_types = !archive->is_declared}, .ok = true};
    const sercat_node *view = archive_view(archive);

    for (size_t i = 0; view && i < assignments.nitems; i++) {
        setting.tree = node_copy_tree(context, view);
        view = assign(&setting, view, assignments.items[i]) ? setting.tree : NULL;
    }
    hash_table_free(&setting.editor.nedits);
    return view && archive_take_view(archive, view);
}

static bool set_in_stored(struct archive *archive, struct assignments assignments)
{
    sercat_context *context = archive->context;
    struct setting setting = {{context, archive->hooks.explain, .keeps_types = true}, .ok = true};

    for (size_t i = 0; i < assignments.nitems; i++) {
        setting.tree = node_copy_tree(context, archive->stored);
        if (!archive_view(archive) || !assign(&setting, archive->view, assignments.items[i]))
            return false;
        archive->stored = setting.tree;
        archive->view = NULL;
    }
    /* The schema's rules must still hold, and the pointers must still resolve. */
    return archive_check(archive) && archive_view(archive);
}

bool set_values(struct archive *archive, struct assignments assignments, struct saving *saving)
{
    archive->context->settings.big_endian = archive_is_big_endian(archive);
    if (archive_keeps_format(archive, saving) && patch_binary(archive, assignments, saving))
        return true;
    if (context_first_error(archive->context))
        return false;
    return archive->is_declared || archive->hooks.lower || archive_is_saved_as_view(archive) ||
                   !archive->hooks.explain
               ? set_in_view(archive, assignments)
               : set_in_stored(archive, assignments);
}
