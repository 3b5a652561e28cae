#include "pipeline/edits.h"

#include "container/container.h"
#include "pipeline/files.h"
#include "tree/excerpt.h"

bool edits_exist(const struct archive *archive)
{
    const struct edits *edits = &archive->reading.edits;

    return archive->reading.selector || edits->renames.nrules > 0 || edits->nignored > 0 ||
           edits->dtype != SERCAT_TYPE_NONE;
}

/* ---- --rename ---- */

static void warn_if_unused(sercat_context *context, struct renames renames, const bool *is_used)
{
    for (size_t i = 0; i < renames.nrules; i++) {
        if (!is_used[i])
            sercat_report(context, SERCAT_WARNING, NULL, NULL, "--rename '%s' matches no name",
                          renames.rules[i].text);
    }
}

bool edits_rename_pair(struct archive *old_archive, struct archive *new_archive,
                       struct renames renames)
{
    if (renames.nrules == 0)
        return true;
    sercat_context *context = new_archive->context;
    size_t nproblems = context->nproblems;
    bool *is_used = sercat_allocate(context, renames.nrules * sizeof *is_used);
    const sercat_node *old_view =
        rename_view(old_archive->context, renames, old_archive->view, is_used);
    const sercat_node *new_view = rename_view(context, renames, new_archive->view, is_used);
    const sercat_node *choices[][2] = {
        {old_view, new_archive->view}, {old_archive->view, new_view}, {old_view, new_view}};
    size_t most = 0;

    /* A rule that is meant for the old view may well clash in the new one. */
    if (!old_view || (!new_view && old_view == old_archive->view))
        return false;
    context_forget(context, nproblems);
    for (size_t i = 0; i < (new_view ? COUNT_OF(choices) : 1); i++) {
        size_t npairs = rename_count_pairs(context, choices[i][0], choices[i][1]);
        if (i > 0 && npairs <= most)
            continue;
        most = npairs;
        old_archive->view = choices[i][0];
        new_archive->view = choices[i][1];
    }
    old_archive->reading.edits.renames = renames;
    warn_if_unused(old_archive->context, renames, is_used);
    return true;
}

/* ---- --ignore ---- */

static bool are_one_step(const struct selector_step *left, const struct selector_step *right)
{
    return left->kind == right->kind && left->name == right->name &&
           (left->kind == SELECTOR_MEMBER ||
            (left->kind == SELECTOR_INDEX && left->first.distance == right->first.distance &&
             left->first.is_from_end == right->first.is_from_end));
}

struct selector edits_ignored_in(const struct selector *part, struct selector ignored)
{
    if (!part || part->nsteps >= ignored.nsteps)
        return ignored;
    for (size_t i = 0; i < part->nsteps; i++) {
        if (!are_one_step(&part->steps[i], &ignored.steps[i]))
            return ignored;
    }
    return (struct selector){ignored.steps + part->nsteps, ignored.nsteps - part->nsteps};
}

/* A mistyped path would leave in what was meant to stay out. */
static void warn_if_idle(sercat_context *context, const struct selector *ignored,
                         const sercat_node *view)
{
    size_t nproblems = context->nproblems;

    if (selector_matches(context, ignored, view))
        return;
    struct problem miss = *context_first_error(context);
    context_forget(context, nproblems);
    sercat_report(context, SERCAT_WARNING, NULL, miss.path, "--ignore matches nothing: %s",
                  miss.message);
}

static const sercat_node *leave_out(struct archive *archive, const sercat_node *view)
{
    sercat_context *context = archive->context;
    const struct edits *edits = &archive->reading.edits;
    struct selector *ignored = sercat_allocate(context, edits->nignored * sizeof *ignored);
    struct references references = {context, .root = view};

    for (size_t i = 0; i < edits->nignored; i++) {
        ignored[i] = edits_ignored_in(archive->reading.selector, edits->ignored[i]);
        if (ignored[i].nsteps == 0 ||
            (ignored[i].nsteps == 1 && ignored[i].steps->kind == SELECTOR_DESCENT)) {
            sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL, "--ignore leaves nothing");
            return NULL;
        }
        if (!files_would_reach(archive, edits->ignored[i]))
            warn_if_idle(context, &ignored[i], view);
    }
    const sercat_node *rest =
        excerpt_without((struct excerpt){&references, .spares_containers = archive->keeps_storage},
                        ignored, edits->nignored);
    references_free(&references);
    if (rest)
        archive->parted_details |= container_follow_details(context, &rest, view, NULL);
    return rest;
}

/* ---- The stage ---- */

static const sercat_node *select_part(struct archive *archive, const sercat_node *view)
{
    const struct selector *selector = archive->reading.selector;
    const sercat_node *part =
        archive->wants_array ? selector_take_block(archive->context, selector, view, &archive->path)
                             : NULL;

    if (!part)
        part = selector_apply(archive->context, selector, view, archive->keeps_storage,
                              &archive->path);
    if (part)
        archive->parted_details |=
            container_follow_details(archive->context, &part, view, archive->path);
    return part;
}

const sercat_node *edits_apply(struct archive *archive, const sercat_node *view)
{
    const struct selector *selector = archive->reading.selector;
    const struct edits *edits = &archive->reading.edits;

    if (selector)
        view = select_part(archive, view);
    const sercat_node *part = view;
    bool *is_used = sercat_allocate(archive->context, edits->renames.nrules * sizeof *is_used);
    if (view && edits->renames.nrules > 0)
        view = rename_view(archive->context, edits->renames, view, is_used);
    if (view)
        warn_if_unused(archive->context, edits->renames, is_used);
    if (view && edits->nignored > 0)
        view = leave_out(archive, view);
    if (view && archive->keeps_storage && (selector || view != part))
        view = container_follow_edits(archive->context, view, view != part ? part : NULL);
    if (view && edits->dtype != SERCAT_TYPE_NONE)
        view = dtype_apply(archive, view);
    return view;
}
