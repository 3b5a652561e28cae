/* Finding the one layout, of the catalogue or of a library, that an archive fits. */
#include "pipeline/load.h"
#include "tree/pieces.h"

#include <inttypes.h>
#include <sys/param.h>

/* A layout that fits to within this many bytes of the closest is as likely. So many are named. */
#define RIVAL_NBYTES 64
#define MAX_RIVALS 5

struct recognition {
    struct archive *archive;
    struct archive fit; /* the archive as the first layout that fits left it */
    size_t nfits;
    struct buffer names; /* of the layouts that fit */

    const struct catalogue_entry *closest; /* the misfit that came furthest */
    uint64_t progress;
    const char *misfit; /* what was wrong with that, and where */
};

static void note_fit(struct recognition *search, const struct archive *trial)
{
    const struct catalogue_entry *entry = trial->reading.entry;

    if (search->nfits++ == 0)
        search->fit = *trial;
    else if (entry == search->fit.reading.entry)
        buffer_printf(&search->names, " (--from %s or --from %s)", search->fit.encoding->name,
                      trial->encoding->name);
    if (search->nfits == 1 || entry != search->fit.reading.entry)
        buffer_printf(&search->names, "%s%s", search->nfits > 1 ? ", " : "", entry->name);
}

static void note_misfit(struct recognition *search, const struct archive *trial, uint64_t progress)
{
    const struct problem *error = context_first_error(trial->context);
    struct buffer text = {0};

    if (progress <= search->progress)
        return;
    if (error->has_offset && error->line == 0)
        buffer_printf(&text, "offset %" PRIu64 ": ", error->offset);
    buffer_printf(&text, "%s (at %s)", error->message, error->path ? error->path : ".");
    search->closest = trial->reading.entry;
    search->progress = progress;
    search->misfit = context_take(search->archive->context, &text);
}

/* Makes trial the archive as an entry would have it read. */
static bool start_trial(const struct recognition *search, struct catalogue_entry *entry,
                        struct archive *trial)
{
    *trial = *search->archive;
    trial->reading.entry = entry;
    trial->reading.declaration = catalogue_declaration(trial->context, entry);
    return trial->reading.declaration != NULL;
}

/* Whether exactly one layout fits. Several are an error. */
static bool end_search(struct recognition *search)
{
    sercat_context *context = search->archive->context;
    const char *names = context_take(context, &search->names);

    if (search->nfits > 1 && !context_first_error(context))
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "this fits more than one layout; choose with --types: %s", names);
    return search->nfits == 1 && !context_first_error(context);
}

/* ---- Binaries ---- */

static bool is_all_zeros(struct text content)
{
    return content.nbytes == 0 || (content.bytes[0] == 0 && memcmp(content.bytes, content.bytes + 1,
                                                                   content.nbytes - 1) == 0);
}

/*
 * Zeros and small numbers fit the start of many classes by chance. A matrix or a string, whose
 * length is stored before it, seldom does.
 */
static bool has_counted_data(const sercat_node *node, const char *fault)
{
    name_id previous = NAME_NONE;

    if (node_kind(node) == SERCAT_STRING)
        return node_text(node).nbytes > 1 && node_source(node) < fault;
    if (node_has(node, NODE_RUN))
        return node_width(node) > 1;
    if (node_is_deferred(node))
        return true;
    for (sercat_node *part = NULL; node_next_part(node, &part); previous = node_name(part)) {
        if ((previous != NAME_NONE && node_name(part) == previous) || has_counted_data(part, fault))
            return true;
    }
    return false;
}

static bool may_read(const struct archive *trial, const struct encoding *encoding)
{
    const char *from = trial->reading.from;
    const char *only = from ? from : trial->reading.entry->encoding;

    return declared_is_binary(encoding->operations) && (!only || strcmp(only, encoding->name) == 0);
}

/* Returns the offset of a misfit that is worth a mention, or 0. */
static uint64_t try_binary(struct recognition *search, struct archive *trial)
{
    sercat_context *context = trial->context;
    size_t nproblems = context->nproblems;
    uint64_t progress = 0;

    for (const struct offer *offer = loader_offers(); offer; offer = offer->next) {
        if (!may_read(trial, &offer->encoding))
            continue;
        const struct problem *error =
            decode_with(trial, &offer->encoding) ? NULL : context_first_error(context);
        if (!error) {
            note_fit(search, trial);
        } else if (trial->outcome.partial &&
                   has_counted_data(trial->outcome.partial,
                                    trial->input->content.bytes + error->offset)) {
            note_misfit(search, trial, error->offset);
            progress = MAX(progress, error->offset);
        }
        context_forget(context, nproblems);
    }
    return progress;
}

/* Many classes begin alike, and the one that fits furthest need not be the file's. */
static const char *describe_near_miss(const struct recognition *search,
                                      const struct library *library, const uint64_t *progress)
{
    struct buffer text = {0};
    size_t nrivals = 0;

    buffer_printf(&text, "it starts like %s, but does not fit: %s", search->closest->name,
                  search->misfit);
    for (size_t i = 0; i < library->nentries; i++) {
        if (library->entries[i] != search->closest && progress[i] > 0 &&
            progress[i] + RIVAL_NBYTES >= search->progress && nrivals++ < MAX_RIVALS)
            buffer_printf(&text, "%s%s", nrivals == 1 ? "; it also starts like " : ", ",
                          library->entries[i]->name);
    }
    buffer_append_string(&text, nrivals > MAX_RIVALS ? " and others; " : "; ");
    return context_take(search->archive->context, &text);
}

bool recognise_binary(struct archive *archive, const char **near_miss)
{
    sercat_context *context = archive->context;
    const struct library *library = archive->reading.library;
    bool is_validating = context->settings.validating;
    struct recognition search = {.archive = archive};
    struct archive trial;

    *near_miss = "";
    if (is_all_zeros(archive->input->content) || (!library && !(library = catalogue_all(context))))
        return false;
    uint64_t *progress = sercat_allocate(context, library->nentries * sizeof *progress);
    context->settings.validating = false;
    for (size_t i = 0; i < library->nentries && !context_first_error(context); i++) {
        if (catalogue_is_candidate(library->entries[i], archive->input->content) &&
            start_trial(&search, library->entries[i], &trial))
            progress[i] = try_binary(&search, &trial);
    }
    context->settings.validating = is_validating;
    if (search.closest)
        *near_miss = describe_near_miss(&search, library, progress);
    if (!end_search(&search))
        return false;
    *archive = search.fit;
    return !is_validating || decode_with(archive, archive->encoding);
}

/* ---- Trees from text or from a container ---- */

static uint64_t depth_of(const char *path)
{
    uint64_t depth = 0;

    for (; path && *path; path++)
        depth += *path == '.' || *path == '[';
    return depth;
}

/* A declaration changes the tree that it is applied to, so each is tried on a copy. */
static void try_tree(struct recognition *search, struct archive *trial)
{
    trial->context = context_new(&trial->context->settings, trial->context->file);
    trial->context->settings.validating = false;
    trial->reading.settings.validating = false;
    trial->reading.will_save = trial->reading.keep_stored = false;
    trial->reading.sample = NULL;
    trial->stored = node_copy_tree(trial->context, trial->stored);
    if (load_apply_types(trial))
        note_fit(search, trial);
    else
        note_misfit(search, trial, 1 + depth_of(context_first_error(trial->context)->path));
    context_free(trial->context);
}

static bool search_tree(struct recognition *search, struct catalogue_entry *const *entries,
                        size_t nentries)
{
    struct archive *archive = search->archive;
    size_t nproblems = archive->context->nproblems;
    struct archive trial;

    do {
        search->progress = 0;
        for (size_t i = 0; i < nentries && start_trial(search, entries[i], &trial); i++)
            try_tree(search, &trial);
    } while (search->nfits == 0 && load_read_whole(archive, nproblems));
    if (!end_search(search))
        return false;
    archive->reading.entry = search->fit.reading.entry;
    archive->reading.declaration = search->fit.reading.declaration;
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
    archive_read_like(first, second);
    archive_read_like(second, first);
    return archive_check(first) && archive_check(second);
}
