/* Where the comparison is, and which paths it ignores. */
#include "diff/comparison.h"

#include "base/memory.h"

static bool step_matches(const struct selector_step *step, name_id label, uint64_t index,
                         uint64_t nitems)
{
    if (step->kind == SELECTOR_EVERY)
        return true;
    if (step->kind == SELECTOR_MEMBER)
        return step->name == label;
    if (label != NAME_NONE)
        return false;
    if (step->kind == SELECTOR_INDEX)
        return step->index == index;
    return step->index <= nitems && nitems - step->index == index;
}

/* Adds the unmatched steps of an ignored path. False if there are none: the location is ignored. */
static bool push_ignored(struct comparison *comparison, struct location *location,
                         struct selector rest)
{
    size_t end = location->first_ignored + location->nignored;

    comparison->ignored =
        memory_reserve(comparison->ignored, &comparison->ignored_capacity, end + 1, sizeof rest);
    comparison->ignored[end] = rest;
    location->nignored++;
    return rest.nsteps > 0;
}

/* Replaces a location's ignored paths by what is left of them one step further down. */
static bool narrow_ignored(struct comparison *comparison, struct location *location, name_id label,
                           uint64_t index, uint64_t nitems)
{
    size_t first = location->first_ignored;

    location->first_ignored += location->nignored;
    location->nignored = 0;
    for (size_t i = first; i < location->first_ignored; i++) {
        struct selector path = comparison->ignored[i];
        if (step_matches(path.steps, label, index, nitems) &&
            !push_ignored(comparison, location, (struct selector){path.steps + 1, path.nsteps - 1}))
            return false;
    }
    return true;
}

bool location_start(struct comparison *comparison, const struct path *path,
                    struct location *location)
{
    const struct diff_rules *rules = comparison->rules;
    sercat_context *context = comparison->new_archive->context;

    *location = (struct location){.path = path};
    for (size_t i = 0; i < rules->nignored; i++) {
        if (!push_ignored(comparison, location, rules->ignored[i]))
            return false;
    }
    if (rules->nignored == 0)
        return true;
    /* The steps into a stored tree are not the view's, but they print as those. */
    const struct selector *printed = selector_parse(context, path_string(context, path));
    for (size_t i = 0; printed && i < printed->nsteps; i++) {
        if (!narrow_ignored(comparison, location, printed->steps[i].name, printed->steps[i].index,
                            0))
            return false;
    }
    return true;
}

bool location_enter(struct comparison *comparison, const struct location *parent, name_id label,
                    uint64_t index, uint64_t nitems, struct location *child)
{
    *child = *parent;
    child->step = (struct path){.parent = parent->path, .name = label, .index = index};
    child->path = &child->step;
    child->depth++;
    return narrow_ignored(comparison, child, label, index, nitems);
}

void location_report(struct comparison *comparison, const struct location *location,
                     struct finding finding)
{
    struct cursor key;

    if (comparison->is_over)
        return;
    finding.path = location->path;
    finding.key = location->map_entry ? pairing_key(location->map_entry, &key) : NULL;
    finding.node_name = location->node_name;
    if (location->is_storage && finding.kind == FINDING_CHANGED && !finding.tally)
        finding.kind = FINDING_TYPE;
    if (!comparison->listener(&finding, comparison->state) || comparison->rules->stops_at_first)
        comparison->is_over = true;
}
