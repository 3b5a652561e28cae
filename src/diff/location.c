/* Where the comparison is, and which paths it ignores. */
#include "base/memory.h"
#include "diff/comparison.h"

/* Adds the unmatched steps of an ignored path. False if there are none: the location is ignored. */
static bool push_ignored(struct comparison *comparison, struct location *location,
                         struct selector rest)
{
    size_t end = location->first_ignored + location->nignored;

    comparison->ignored = memory_reserve(comparison->ignored, &comparison->ignored_capacity,
                                         end + 1, sizeof *comparison->ignored);
    comparison->ignored[end] = (struct ignored_path){.rest = rest};
    location->nignored++;
    return rest.nsteps > 0;
}

bool location_selects(const struct location *location, const struct selection *selection,
                      name_id label, uint64_t index)
{
    struct name_buffer scratch;

    if (selection_has(selection, label, index))
        return true;
    if (!location->is_group || selection->rest.nsteps > 0)
        return false;
    struct text name = name_text(label, &scratch);
    for (const char *at = name.bytes; (at = strchr(at, '@')); at++) {
        if (selection_has_name(selection, (struct text){name.bytes, (size_t)(at - name.bytes)}))
            return true;
    }
    return false;
}

/* Replaces a location's ignored paths by what is left of them one step further down. */
static bool narrow_ignored(struct comparison *comparison, struct location *location, name_id label,
                           uint64_t index, uint64_t nitems)
{
    enum sercat_kind kind = label == NAME_NONE ? SERCAT_LIST : SERCAT_RECORD;
    size_t first = location->first_ignored;

    location->first_ignored += location->nignored;
    location->nignored = 0;
    for (size_t i = first; i < location->first_ignored; i++) {
        struct selection selection = selection_make(comparison->ignored[i].rest, kind, nitems);
        if (comparison->ignored[i].is_exact && selection.kind == SELECTION_EACH)
            selection.kind = SELECTION_ONE;
        if (location_selects(location, &selection, label, index) &&
            !push_ignored(comparison, location, selection.rest))
            return false;
    }
    return true;
}

/* The lengths of lists are not known here, so no index counts from their end. */
static bool narrow_along(struct comparison *comparison, struct location *location,
                         const struct path *path)
{
    return !path || (narrow_along(comparison, location, path->parent) &&
                     narrow_ignored(comparison, location, path->name, path->index, UINT64_MAX));
}

bool location_start(struct comparison *comparison, const struct path *path,
                    struct location *location)
{
    const struct diff_rules *rules = comparison->rules;

    *location = (struct location){.path = path};
    for (size_t i = 0; i < rules->nignored; i++) {
        if (!push_ignored(comparison, location, rules->ignored[i]))
            return false;
    }
    return narrow_along(comparison, location, path);
}

static bool has_exact_name(struct selector selector, const sercat_node *record)
{
    struct selection selection = selection_make(selector, SERCAT_RECORD, 0);

    selection_prefer_exact(&selection, record);
    return selector.steps->kind == SELECTOR_PATTERN && selection.kind == SELECTION_ONE;
}

void location_open(struct comparison *comparison, struct location *location,
                   const sercat_node *old_value, const sercat_node *new_value)
{
    location->is_group = node_has(old_value, NODE_GROUP) || node_has(new_value, NODE_GROUP);
    for (size_t i = 0; i < location->nignored; i++) {
        struct ignored_path *path = &comparison->ignored[location->first_ignored + i];
        path->is_exact =
            has_exact_name(path->rest, old_value) || has_exact_name(path->rest, new_value);
    }
}

bool location_enter(struct comparison *comparison, const struct location *parent, name_id label,
                    uint64_t index, uint64_t nitems, struct location *child)
{
    *child = *parent;
    child->step = (struct path){.parent = parent->path, .name = label, .index = index};
    child->path = &child->step;
    child->depth++;
    if (parent->step.is_slice)
        return narrow_ignored(comparison, child, label, parent->step.index + index,
                              parent->nitems_around_slice);
    return narrow_ignored(comparison, child, label, index, nitems);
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

void location_report(struct comparison *comparison, const struct location *location,
                     struct finding finding)
{
    struct nonfinite nonfinite;
    struct cursor key;

    if (comparison->is_over)
        return;
    finding.path = location->path;
    finding.key = location->map_entry ? pairing_key(location->map_entry, &key) : NULL;
    finding.node_name = location->node_name;
    if (location->is_storage && finding.kind == FINDING_CHANGED && !finding.tally)
        finding.kind = FINDING_TYPE;
    if (comparison->seeks_nonfinite && finding.new_value &&
        nonfinite_search(comparison, location, finding.old_value, finding.new_value, &nonfinite)) {
        finding.nonfinite = &nonfinite;
        comparison->seeks_nonfinite = false;
    }
    if (!comparison->listener(&finding, comparison->state) || comparison->rules->stops_at_first)
        comparison->is_over = true;
}
