/* Where the walk is, and whether --path and --ignore let it go there. */
#include "diff/comparison.h"

/* The lengths of lists are not known here, so no index counts from their end. */
static struct match match_along(struct matcher *matcher, struct match root, const struct path *path)
{
    struct match parent = path ? match_along(matcher, root, path->parent) : root;

    return !path || parent.is_complete
               ? parent
               : matcher_step(matcher, &parent, path->name, path->index, UINT64_MAX);
}

bool location_start(struct comparison *comparison, const struct path *path,
                    struct location *location)
{
    const struct diff_rules *rules = comparison->rules;
    struct match root = matcher_start(&comparison->ignored, rules->ignored, rules->nignored);

    *location = (struct location){.path = path,
                                  .selected.is_complete = true,
                                  .ignored = match_along(&comparison->ignored, root, path)};
    return !location->ignored.is_complete;
}

void location_open(struct comparison *comparison, struct location *location,
                   const sercat_node *old_value, const sercat_node *new_value)
{
    matcher_open(&comparison->ignored, &location->ignored, old_value);
    matcher_open(&comparison->ignored, &location->ignored, new_value);
    if (location->selected.is_complete)
        return;
    matcher_open(&comparison->selected, &location->selected, old_value);
    matcher_open(&comparison->selected, &location->selected, new_value);
}

void location_narrow(struct comparison *comparison, struct location *location,
                     const sercat_node *old_value, const sercat_node *new_value)
{
    if ((old_value && !matcher_finds_no_names(old_value)) ||
        (new_value && !matcher_finds_no_names(new_value)))
        return;
    matcher_drop_names(&comparison->selected, &location->selected);
    matcher_drop_names(&comparison->ignored, &location->ignored);
}

bool location_enter(struct comparison *comparison, const struct location *parent, name_id label,
                    uint64_t index, uint64_t nitems, struct location *child)
{
    *child = *parent;
    child->step = (struct path){.parent = parent->path, .name = label, .index = index};
    child->path = &child->step;
    child->depth++;
    if (!parent->selected.is_complete)
        child->selected =
            matcher_step(&comparison->selected, &parent->selected, label, index, nitems);
    if (!child->selected.is_complete && child->selected.nrests == 0)
        return false;
    if (parent->step.is_slice) {
        index += parent->step.index;
        nitems = parent->nitems_around_slice;
    }
    child->ignored = matcher_step(&comparison->ignored, &parent->ignored, label, index, nitems);
    comparison->has_matched |= child->ignored.is_complete;
    return !child->ignored.is_complete;
}

void location_label(const struct comparison *comparison, struct location *location,
                    const sercat_node *value)
{
    sercat_label label;

    if ((archive_label(comparison->new_archive, value, &label) ||
         archive_label(comparison->old_archive, value, &label)) &&
        node_get_string(label.name, &location->node_name))
        location->is_logarithmic = label.is_logarithmic;
}

/* Whether --norm-rtol accepts a change. A float with a stored type counts as an array. */
static bool is_small_change(const struct diff_rules *rules, const struct finding *finding)
{
    if (!rules->has_norm_rtol || finding->kind != FINDING_CHANGED || !finding->change ||
        change_relative_norm(finding->change) > rules->norm_rtol)
        return false;
    if (!finding->tally)
        return element_is_float(node_type(finding->old_value)) &&
               element_is_float(node_type(finding->new_value)) &&
               isfinite(node_as_double(finding->old_value) - node_as_double(finding->new_value));
    double gap = finding->tally->most_absolute.distance.absolute;
    return isfinite(gap) && gap != DISTANCE_NONE;
}

void location_report(struct comparison *comparison, const struct location *location,
                     struct finding finding)
{
    struct nonfinite nonfinite;

    if (comparison->is_over || is_small_change(comparison->rules, &finding))
        return;
    finding.path = location->path;
    finding.key = location->key;
    finding.node_name = location->node_name;
    if (finding.kind == FINDING_CHANGED && !(finding.old_value && finding.new_value))
        finding.kind = finding.new_value ? FINDING_ADDED : FINDING_REMOVED;
    if (location->is_storage && finding.kind == FINDING_CHANGED && !finding.tally)
        finding.kind = FINDING_TYPE;
    while (
        comparison->seeks_nonfinite && finding.new_value &&
        nonfinite_search(comparison, location, finding.old_value, finding.new_value, &nonfinite)) {
        finding.nonfinite = &nonfinite;
        comparison->seeks_nonfinite = !isnan(nonfinite.value);
        comparison->has_nonfinite = true;
    }
    if (!comparison->listener(&finding, comparison->state) || comparison->rules->stops_at_first)
        comparison->is_over = true;
}
