/*
 * Paths are matched in the view. The values go into a copy of the view if that can be turned back
 * into an archive, and otherwise into a copy of the stored tree.
 */
#include "set/set.h"

#include "pipeline/files.h"
#include "pipeline/tied.h"

/* Each assignment sees the result of those before it. */
static bool set_in_view(struct archive *archive, struct assignments assignments)
{
    sercat_context *context = archive->context;
    struct editor editor = {context, .keeps_types = !archive->is_declared};
    const struct sink sink = {editor_put, &editor, .divides_lists = false};
    const sercat_node *view = archive_view(archive);

    for (size_t i = 0; view && i < assignments.nitems; i++) {
        editor.tree = node_copy_tree(context, view);
        bool ok = assignment_apply(context, assignments.items[i], view, &sink);
        if (ok)
            tied_follow_edit(context, archive->view, view, editor.tree);
        links_refresh(context, editor.tree);
        view = ok ? editor.tree : NULL;
    }
    hash_table_free(&editor.nedits);
    return view && archive_take_view(archive, view);
}

static bool set_in_stored(struct archive *archive, struct assignments assignments)
{
    sercat_context *context = archive->context;
    struct editor editor = {context, .explain = archive->hooks.explain, .keeps_types = true};
    const struct sink sink = {editor_put, &editor, .divides_lists = true};

    for (size_t i = 0; i < assignments.nitems; i++) {
        editor.tree = node_copy_tree(context, archive->stored);
        if (!archive_view(archive) ||
            !assignment_apply(context, assignments.items[i], archive->view, &sink))
            return false;
        archive->stored = editor.tree;
        archive->view = NULL;
    }
    /* The schema's rules must still hold, and the pointers must still resolve. */
    return archive_check(archive) && archive_view(archive);
}

bool set_values(struct archive *archive, struct assignments assignments, struct saving *saving)
{
    for (size_t i = 0; i < assignments.nitems; i++) {
        if (files_would_reach(archive, *assignments.items[i].selector))
            return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                                 "to change one of the " FILES_MEMBER ", name that file itself");
    }
    archive->context->settings.big_endian = archive_is_big_endian(archive);
    bool keeps_format = archive_keeps_format(archive, saving);
    archive->context->settings.keeps_shards =
        keeps_format && archive->context->settings.shard_size == 0;
    if (keeps_format && patch_binary(archive, assignments, saving))
        return true;
    if (context_first_error(archive->context))
        return false;
    return archive->is_declared || archive->hooks.lower || archive_is_saved_as_view(archive) ||
                   !archive->hooks.explain
               ? set_in_view(archive, assignments)
               : set_in_stored(archive, assignments);
}
