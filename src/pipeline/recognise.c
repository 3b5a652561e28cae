/* Finding the one layout of a library that a tree from text or from a container fits. */
#include "pipeline/files.h"
#include "pipeline/load.h"

struct recognition {
    struct archive *archive;
    struct catalogue_entry *fit; /* the last layout that fits */
    size_t nfits;
    struct buffer names; /* of the layouts that fit */

    const struct catalogue_entry *closest; /* the misfit that came furthest */
    uint64_t progress;
    const char *misfit; /* what was wrong with that, and where */
};

static uint64_t depth_of(const char *path)
{
    uint64_t depth = 0;

    for (; path && *path; path++)
        depth += *path == '.' || *path == '[';
    return depth;
}

static void note_misfit(struct recognition *search, const struct archive *trial)
{
    const struct problem *error = context_first_error(trial->context);
    uint64_t progress = 1 + depth_of(error->path);

    if (progress <= search->progress)
        return;
    search->closest = trial->reading.entry;
    search->progress = progress;
    search->misfit = context_printf(search->archive->context, "%s (at %s)", error->message,
                                    error->path ? error->path : ".");
}

/* A declaration changes the tree that it is applied to, so each is tried on a copy. */
static void try_entry(struct recognition *search, struct catalogue_entry *entry)
{
    struct archive trial = *search->archive;

    trial.reading.entry = entry;
    trial.reading.declaration = catalogue_declaration(trial.context, entry);
    if (!trial.reading.declaration)
        return;
    trial.context = context_new(&trial.context->settings, trial.context->file);
    trial.context->settings.validating = false;
    trial.reading.settings.validating = false;
    trial.reading.will_save = trial.reading.keep_stored = false;
    trial.reading.sample = NULL;
    trial.stored = node_copy_tree(trial.context, trial.stored);
    if (load_apply_types(&trial)) {
        search->fit = entry;
        buffer_printf(&search->names, "%s%s", search->nfits++ > 0 ? ", " : "", entry->name);
    } else {
        note_misfit(search, &trial);
    }
    context_free(trial.context);
}

/* Whether exactly one layout fits. Several are an error. */
static bool search_tree(struct recognition *search, struct catalogue_entry *const *entries,
                        size_t nentries)
{
    struct archive *archive = search->archive;
    sercat_context *context = archive->context;
    size_t nproblems = context->nproblems;

    do {
        search->progress = 0;
        for (size_t i = 0; i < nentries && !context_first_error(context); i++)
            try_entry(search, entries[i]);
    } while (search->nfits == 0 && load_read_whole(archive, nproblems));
    const char *names = context_take(context, &search->names);
    if (search->nfits == 0 || context_first_error(context))
        return false;
    if (search->nfits > 1)
        return refusal_report_layouts(context, names);
    archive->reading.entry = search->fit;
    archive->reading.declaration = catalogue_declaration(context, search->fit);
    return true;
}

bool recognise_tree(struct archive *archive)
{
    const struct library *library = archive->reading.library;
    struct recognition search = {.archive = archive};

    if (search_tree(&search, library->entries, library->nentries))
        return true;
    return !context_first_error(archive->context) &&
           sercat_report(archive->context, SERCAT_INVALID, NULL, NULL,
                         "no layout of %s fits; the closest is %s: %s", library->name,
                         search.closest->name, search.misfit);
}

static bool may_read_like(const struct archive *archive, const struct archive *other)
{
    const struct reading *reading = &archive->reading;

    return other->reading.entry && !reading->declaration && !reading->sample && !reading->schema &&
           !reading->many;
}

void archive_read_like(struct archive *archive, const struct archive *other)
{
    struct recognition search = {.archive = archive};
    struct reading *reading = &archive->reading;

    if (!may_read_like(archive, other) ||
        archive->encoding->operations->model != SERCAT_MODEL_ARCHIVE)
        return;
    /* A plain view takes its class versions from the other's stored tree, if that is kept. */
    if (search_tree(&search, &other->reading.entry, 1) && other->reading.keep_stored)
        reading->sample = other;
}

bool archive_load_pair(struct archive *first, struct archive *second)
{
    if (!archive_read(first))
        return false;
    second->expects_types |= may_read_like(second, first);
    if (!archive_read(second))
        return false;
    files_pair(first, second);
    archive_read_like(first, second);
    archive_read_like(second, first);
    return archive_check(first) && archive_check(second);
}
