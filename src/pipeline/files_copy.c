/* Taking the files that accompany an archive along into another directory, of files.h. */
#include "io/destination.h"
#include "pipeline/files.h"

#include <sys/param.h>

#define STEP_NBYTES ((size_t)4 << 20)
#define MAX_LISTED_NAMES 12

struct copying {
    sercat_context *context;
    const struct archive *archive;
    const sercat_encoding *target;
    sercat_output *output; /* NULL if the target takes no files */
    struct buffer left;    /* the names of those that stay behind */
    size_t nleft;
    bool *is_used; /* for each path of --ignore */
};

static bool copy_leftovers(struct copying *copying, const struct leftovers *leftovers,
                           const char *prefix, const struct path *parent);

static size_t depth_of(const struct path *path)
{
    return path ? 1 + depth_of(path->parent) : 0;
}

/* Whether each step of a path matches the step of a selector that has the same number. */
static bool fits(const struct selector_step *steps, const struct path *path)
{
    struct name_buffer scratch[2];

    if (!path)
        return true;
    const struct selector_step *step = &steps[depth_of(path) - 1];
    return (step->kind == SELECTOR_EVERY ||
            (step->name != NAME_NONE && text_matches(name_text(path->name, &scratch[0]),
                                                     name_text(step->name, &scratch[1])))) &&
           fits(steps, path->parent);
}

static bool is_ignored(const struct copying *copying, const struct path *path)
{
    const struct edits *edits = &copying->archive->reading.edits;
    bool is_found = false;

    for (size_t i = 0; i < edits->nignored; i++) {
        struct selector ignored = edits->ignored[i];

        if (files_would_reach(copying->archive, ignored) && ignored.nsteps == depth_of(path) &&
            fits(ignored.steps, path))
            is_found = copying->is_used[i] = true;
    }
    return is_found;
}

static void warn_of_idle_paths(const struct copying *copying)
{
    const struct edits *edits = &copying->archive->reading.edits;

    for (size_t i = 0; copying->output && i < edits->nignored; i++) {
        struct selector ignored = edits->ignored[i];

        if (files_would_reach(copying->archive, ignored) && !copying->is_used[i])
            sercat_report(copying->context, SERCAT_WARNING, NULL, NULL,
                          "--ignore matches none of the " FILES_MEMBER ", which are copied whole");
    }
}

static void leave(struct copying *copying, const char *name)
{
    if (copying->nleft++ < MAX_LISTED_NAMES)
        buffer_printf(&copying->left, "%s%s", copying->nleft > 1 ? ", " : "", name);
}

static bool copy_file(const struct copying *copying, const sercat_input *file, const char *name)
{
    if (!destination_begin_file(copying->output, name))
        return false;
    if (strcmp(name, "config.json") == 0 && !copying->context->settings.keeps_shards) {
        files_write_config(copying->output, file->content, copying->archive->reading.edits.dtype);
        return destination_end_file(copying->output);
    }
    for (struct text rest = file->content; rest.nbytes > 0;) {
        size_t nbytes = MIN(rest.nbytes, STEP_NBYTES);

        sercat_write(copying->output, rest.bytes, nbytes);
        input_pass(rest.bytes, nbytes);
        rest = text_skip(rest, nbytes);
    }
    return destination_end_file(copying->output);
}

static bool report_not_copied(sercat_context *context, const struct path *path, const char *reason)
{
    return path_report(context, SERCAT_LOSS, NULL, path, "this cannot be copied: %s", reason);
}

static bool copy_leftover(struct copying *copying, const sercat_input *folder,
                          const struct leftover *leftover, const char *name,
                          const struct path *path)
{
    sercat_context *context = copying->context;
    size_t nproblems = context->nproblems;
    struct leftovers inner = leftover->inner;

    if (leftover->unread)
        return report_not_copied(context, path, leftover->unread);
    /* A ZIP archive may have these, which on disk would lead to another file. */
    if (strcmp(leftover->name, ".") == 0 || strcmp(leftover->name, "..") == 0)
        return report_not_copied(context, path, "no directory could have this name");
    if (inner.count == 0) {
        const sercat_input *input = folder_open_archive(context, folder, leftover->name);

        if (input && input->content.bytes)
            return copy_file(copying, input, name);
        if (!input || !folder_find_leftovers(context, input, &inner)) {
            const char *reason = context_first_error(context)->message;

            context_forget(context, nproblems);
            return report_not_copied(context, path, reason);
        }
    }
    return copy_leftovers(copying, &inner, context_printf(context, "%s/", name), path);
}

static bool copy_leftovers(struct copying *copying, const struct leftovers *leftovers,
                           const char *prefix, const struct path *parent)
{
    for (size_t i = 0; i < leftovers->count; i++) {
        const struct leftover *leftover = &leftovers->items[i];
        const char *name = context_printf(copying->context, "%s%s", prefix, leftover->name);
        struct path path = path_member(parent, name_of(leftover->name));

        if (is_ignored(copying, &path))
            continue;
        /* A file that the target would take for one of its own must not stand beside them. */
        if (!copying->output || leftover->comment.bytes ||
            (copying->target->owns && copying->target->owns(leftovers->folder, name)))
            leave(copying, name);
        else if (!copy_leftover(copying, leftovers->folder, leftover, name, &path))
            return false;
    }
    return true;
}

bool files_copy(const struct archive *archive, const sercat_encoding *target, sercat_output *output)
{
    struct copying copying = {archive->context, archive, target,
                              .output =
                                  target->leftovers == SERCAT_LEFTOVERS_APART ? output : NULL};
    struct path path = path_member(NULL, name_of(FILES_MEMBER));

    if (!files_are_left_out(archive))
        return true;
    copying.is_used = sercat_allocate(archive->context, archive->reading.edits.nignored);
    if (is_ignored(&copying, &path))
        return true;
    bool ok = copy_leftovers(&copying, &archive->leftovers, "", &path);
    warn_of_idle_paths(&copying);
    if (copying.nleft > MAX_LISTED_NAMES)
        buffer_printf(&copying.left, " and %zu more", copying.nleft - MAX_LISTED_NAMES);
    if (ok && copying.nleft > 0)
        sercat_report(archive->context, SERCAT_WARNING, NULL, NULL,
                      "these files are not in the output: %s%s", buffer_string(&copying.left),
                      copying.output ? "" : "; --to shards writes a directory with them");
    buffer_free(&copying.left);
    return ok;
}
