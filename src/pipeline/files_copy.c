/* Taking the files that accompany an archive along into another directory, of files.h. */
#include "io/destination.h"
#include "io/output.h"
#include "pipeline/files.h"

#include <sys/param.h>

#define SLICE_NBYTES ((size_t)2 << 20)
#define MAX_LISTED_NAMES 12

/* ---- A model's config.json must stay true to the weights that are written beside it ---- */

/* If text begins with a key whose value is a string: that string, without its quotes. */
static bool get_string(struct text text, const char *quoted_key, struct text *value)
{
    if (!text_take_prefix(&text, quoted_key))
        return false;
    while (text.nbytes > 0 && strchr(": \t\r\n", text.bytes[0]))
        text = text_skip(text, 1);

    const char *end =
        text_starts_with(text, "\"") ? memchr(text.bytes + 1, '"', text.nbytes - 1) : NULL;
    if (end)
        *value = (struct text){text.bytes + 1, (size_t)(end - text.bytes - 1)};
    return end != NULL;
}

static bool get_float_name(struct text text, struct text *name)
{
    if (!get_string(text, "\"dtype\"", name) && !get_string(text, "\"torch_dtype\"", name))
        return false;

    const sercat_element *element = sercat_element_named(name->bytes, name->nbytes);
    return element && element_is_float(element->type);
}

/*
 * Writes it with the type of --dtype, which may be SERCAT_TYPE_NONE, and without the name of the
 * old weights, which would hide the new ones. All other bytes stay.
 */
static void write_config(sercat_output *output, struct text config, enum sercat_type dtype)
{
    /* No model computes in float8, so its weights are widened when they are loaded. */
    bool changes_type = dtype != SERCAT_TYPE_NONE && element_traits[dtype].element.nbytes > 1;
    struct text value;

    while (config.nbytes > 0) {
        size_t nbytes = 1;

        if (changes_type && get_float_name(config, &value)) {
            sercat_write(output, config.bytes, (size_t)(value.bytes - config.bytes));
            output_printf(output, "%s\"", element_python_name(dtype));
            nbytes = (size_t)(value.bytes - config.bytes) + value.nbytes + 1;
        } else if (get_string(config, "\"transformers_weights\"", &value)) {
            output_string(output, "\"transformers_weights\": null");
            nbytes = (size_t)(value.bytes - config.bytes) + value.nbytes + 1;
        } else {
            output_byte(output, config.bytes[0]);
        }
        config = text_skip(config, nbytes);
    }
}

/* ---- Copying ---- */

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

void files_write_bytes(sercat_output *output, struct text bytes)
{
    while (bytes.nbytes > 0) {
        size_t nbytes = MIN(bytes.nbytes, SLICE_NBYTES);

        sercat_write(output, bytes.bytes, nbytes);
        input_pass(bytes.bytes, nbytes);
        bytes = text_skip(bytes, nbytes);
    }
}

static bool copy_file(const struct copying *copying, const sercat_input *file, const char *name)
{
    if (!destination_begin_file(copying->output, name))
        return false;
    if (strcmp(name, "config.json") == 0 && !copying->context->settings.keeps_shards)
        write_config(copying->output, file->content, copying->archive->reading.edits.dtype);
    else
        files_write_bytes(copying->output, file->content);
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
