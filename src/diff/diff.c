/* The walk over two views. Arrays, tensors, references and bookkeeping have files of their own. */
#include "diff/comparison.h"
#include "tree/equal.h"
#include "tree/names.h"

#include <stdlib.h>

void comparison_fail(struct comparison *comparison)
{
    comparison->has_failed = true;
    comparison->is_over = true;
}

static const char *type_name_of(const sercat_node *node)
{
    if (node_type(node) != SERCAT_TYPE_NONE)
        return element_type_name(node_type(node));
    return node_kind(node) == SERCAT_INTEGER ? "integer" : "float";
}

static bool is_surely_number(const sercat_node *node)
{
    return node_is_number(node) && !node_has(node, NODE_GUESSED);
}

bool compare_types(const sercat_node *old_value, const sercat_node *new_value,
                   struct finding *finding)
{
    bool differ = node_type(old_value) != node_type(new_value);

    if (node_type(old_value) == SERCAT_TYPE_NONE || node_type(new_value) == SERCAT_TYPE_NONE)
        differ = is_surely_number(old_value) && is_surely_number(new_value) &&
                 node_kind(old_value) != node_kind(new_value);
    if (differ) {
        finding->kind = FINDING_TYPE;
        finding->old_type = type_name_of(old_value);
        finding->new_type = type_name_of(new_value);
    }
    return differ;
}

/* Untyped XML text may be a string, whatever it looks like. */
static bool are_of_one_kind(const sercat_node *old_value, const sercat_node *new_value)
{
    struct text text;

    return node_kind(old_value) == node_kind(new_value) ||
           (node_get_string(old_value, &text) && node_get_string(new_value, &text));
}

bool compare_spellings(const struct comparison *comparison, sercat_node *old_value,
                       sercat_node *new_value)
{
    struct text old_text;
    struct text new_text;

    if (!comparison->rules->strict || !node_has(old_value, NODE_GUESSED) ||
        !node_has(new_value, NODE_GUESSED) || !node_get_string(old_value, &old_text) ||
        !node_get_string(new_value, &new_text) || text_same(old_text, new_text) ||
        !equal_values(old_value, new_value))
        return false;
    *old_value = node_string(old_text);
    *new_value = node_string(new_text);
    return true;
}

/* At most one of the values is a list or record. */
static void compare_scalars(struct comparison *comparison, const struct location *location,
                            sercat_node old_value, sercat_node new_value)
{
    struct finding finding = {.old_value = &old_value, .new_value = &new_value};
    struct change change = {0};
    struct distance distance;

    if (compare_spellings(comparison, &old_value, &new_value)) {
        location_report(comparison, location, finding);
    } else if (distance_of_values(&comparison->rules->tolerance, &old_value, &new_value,
                                  &distance)) {
        bool are_numbers = distance.absolute != DISTANCE_NONE;
        distance_add_change(&change, &old_value, &new_value, true);
        finding.kind =
            are_numbers || are_of_one_kind(&old_value, &new_value) ? FINDING_CHANGED : FINDING_TYPE;
        finding.change = are_numbers && comparison->rules->measures ? &change : NULL;
        location_report(comparison, location, finding);
        finding.change = NULL;
    }
    if (comparison->rules->strict && !node_is_container(&old_value) &&
        !node_is_container(&new_value) && compare_types(&old_value, &new_value, &finding))
        location_report(comparison, location, finding);
}

void compare_pair(struct comparison *comparison, const struct location *location,
                  const struct pairing *pairing, uint64_t nitems)
{
    const sercat_node *item = pairing->new_item ? pairing->new_item : pairing->old_item;
    struct location child;

    comparison->is_out_of_step |= pairing->is_out_of_step;
    if (!location_enter(comparison, location, pairing->label, pairing->index, nitems, &child)) {
        comparison->has_matched = true;
        return;
    }
    references_follow(comparison, pairing, &child);
    if (pairing->rule == PAIR_BY_KEY)
        child.map_entry = item;
    location_label(comparison, &child, item);
    if (location->is_match)
        compare_values(comparison, &child, pairing->old_item, pairing->new_item);
    else
        compare_selected(comparison, &child, pairing->old_item, pairing->new_item);
}

void compare_children(struct comparison *comparison, const struct location *location,
                      enum pairing_rule rule, const sercat_node *old_value,
                      const sercat_node *new_value)
{
    uint64_t nold = node_count(old_value);
    uint64_t nnew = node_count(new_value);
    struct location parent = *location;
    struct pairing pairing;

    parent.lacks_names |= rule == PAIR_BY_POSITION && node_kind(old_value) == SERCAT_RECORD &&
                          node_kind(new_value) == SERCAT_RECORD &&
                          pairing_lacks_names(old_value) != pairing_lacks_names(new_value);
    location_open(comparison, &parent, old_value, new_value);
    pairing_start(&pairing, comparison->new_archive->context, rule, old_value, new_value);
    while (!comparison->is_over && pairing_next(&pairing))
        compare_pair(comparison, &parent, &pairing, pairing.new_item ? nnew : nold);
    pairing_end(&pairing);
}

/* Members that all lack names are a list in a view, where the other side may have a record. */
bool compare_can_pair(const struct location *location, const sercat_node *old_value,
                      const sercat_node *new_value)
{
    if (!node_is_container(old_value) || !node_is_container(new_value))
        return false;
    return node_kind(old_value) == node_kind(new_value) || location->lacks_names ||
           pairing_lacks_names(node_kind(old_value) == SERCAT_RECORD ? old_value : new_value);
}

/* An empty XML element beside a list or record is an empty one. */
static const sercat_node *fill_in_blank(const sercat_node *node, const sercat_node *other)
{
    if (!node_is_container(other) || !equal_is_blank(node))
        return node;
    return node_kind(other) == SERCAT_LIST ? &node_empty_list : &node_empty_record;
}

static void report_unpaired(struct comparison *comparison, const struct location *location,
                            const sercat_node *old_value, const sercat_node *new_value)
{
    location_report(comparison, location,
                    (struct finding){
                        .kind = new_value ? FINDING_ADDED : FINDING_REMOVED,
                        .old_value = old_value,
                        .new_value = new_value,
                    });
}

void compare_values(struct comparison *comparison, const struct location *location,
                    const sercat_node *old_value, const sercat_node *new_value)
{
    if (!compare_storages(comparison, location, old_value, new_value))
        return;
    if (!old_value || !new_value) {
        report_unpaired(comparison, location, old_value, new_value);
        return;
    }
    if (compare_references(comparison, location, old_value, new_value) ||
        compare_tensors(comparison, location, old_value, new_value))
        return;
    old_value = fill_in_blank(old_value, new_value);
    new_value = fill_in_blank(new_value, old_value);
    if (!compare_can_pair(location, old_value, new_value))
        compare_scalars(comparison, location, *old_value, *new_value);
    else if (!references_have_visited(comparison, location, old_value, new_value) &&
             !compare_long_lists(comparison, location, old_value, new_value) &&
             !compare_arrays(comparison, location, old_value, new_value) &&
             !blocks_are_identical(comparison, old_value, new_value))
        compare_children(comparison, location, pairing_choose(old_value, new_value), old_value,
                         new_value);
}

static bool lacks_file(const struct comparison *comparison)
{
    return !comparison->old_archive->schema || !comparison->new_archive->schema;
}

/* old_view may be NULL, which makes every match an added value. */
static void compare_views(struct comparison *comparison)
{
    const struct selector *selector = comparison->rules->selector;
    const sercat_node *new_view = comparison->new_archive->view;
    const struct path *path;
    struct location root;

    if (!location_start(comparison, NULL, &root))
        return;
    root.old_address = root.new_address = references_address(NULL);
    root.selector = selector ? *selector : (struct selector){0};
    root.is_one_of_many = !comparison->old_view || lacks_file(comparison);
    compare_selected(comparison, &root, comparison->old_view, new_view);
    hash_table_free(&comparison->visited);
    if (selector && !comparison->has_matched && !comparison->has_failed &&
        !lacks_file(comparison) &&
        !selector_apply(comparison->new_archive->context, selector, new_view, &path))
        comparison_fail(comparison);
}

static bool ignore_finding(const struct finding *finding, void *state)
{
    (void)finding;
    (void)state;
    return true;
}

/* A reference may lead to a part that is left out, so all is walked once to see what has moved. */
static void learn_moves(struct comparison *comparison)
{
    static const struct diff_rules everything = {.skips_unread = true};
    struct comparison silent = *comparison;

    silent.rules = &everything;
    silent.seeks_nonfinite = false;
    silent.listener = ignore_finding;
    compare_views(&silent);
    comparison->origins = silent.origins;
    comparison->moves = silent.moves;
    comparison->targets = silent.targets;
    comparison->is_out_of_step = silent.is_out_of_step;
    if (silent.has_failed)
        comparison_fail(comparison);
}

static bool has_names(const sercat_node *view)
{
    return node_kind(view) != SERCAT_RECORD || !pairing_lacks_names(view);
}

/* Where a format joins names, the old view takes the form of the new. */
static const sercat_node *align_names(const struct archive *old_archive,
                                      const struct archive *new_archive,
                                      const struct diff_rules *rules)
{
    sercat_node *view = node_keep(old_archive->context, old_archive->view);

    if ((old_archive->encoding->operations->separator ||
         new_archive->encoding->operations->separator) &&
        !(rules->strict && old_archive->encoding == new_archive->encoding) && has_names(view) &&
        has_names(new_archive->view))
        names_align(old_archive->context, view, new_archive->view);
    return view;
}

bool diff_archives(struct archive *old_archive, struct archive *new_archive,
                   const struct diff_rules *rules, diff_listener *listener, void *state)
{
    struct comparison comparison = {
        .old_archive = old_archive,
        .new_archive = new_archive,
        .old_view = align_names(old_archive, new_archive, rules),
        .rules = rules,
        .listener = listener,
        .state = state,
        .seeks_nonfinite = rules->seeks_nonfinite,
        .nold_references = references_count(old_archive->view),
        .nnew_references = references_count(new_archive->view),
    };

    if (comparison_has_references(&comparison) && (rules->selector || rules->nignored > 0))
        learn_moves(&comparison);
    compare_views(&comparison);
    if (rules->strict && !comparison.is_over && !lacks_file(&comparison))
        compare_bookkeeping(&comparison);
    free(comparison.ignored);
    buffer_free(&comparison.selected);
    hash_table_free(&comparison.origins);
    hash_table_free(&comparison.moves);
    hash_table_free(&comparison.targets);
    return !comparison.has_failed;
}

static bool take_nonfinite(const struct finding *finding, void *state)
{
    if (finding->nonfinite)
        *(struct nonfinite *)state = *finding->nonfinite;
    return !finding->nonfinite;
}

bool diff_find_nonfinite(struct archive *archive, const struct diff_rules *rules,
                         struct nonfinite *found)
{
    struct comparison comparison = {
        .old_archive = archive,
        .new_archive = archive,
        .rules = rules,
        .listener = take_nonfinite,
        .state = found,
        .seeks_nonfinite = true,
    };

    compare_views(&comparison);
    free(comparison.ignored);
    buffer_free(&comparison.selected);
    return !comparison.seeks_nonfinite;
}
